"""What a plan's digest says of finished items."""

from tests.support.checkout import Checkout
from tests.support.plans import Plan, agent
from tests.support.scripts import raw_report, report, write
from tests.support.server import running_server


async def test_each_item_has_its_summary_assurance_and_size(tmp_path):
    repo = Checkout.create(tmp_path / "repo", {"greet.py": "print('Hi')\n"})
    greet = write("greet.py", "print('Hello')\n") + raw_report(
        "## Status\ndone\n## Summary\nSays hello.\n## Questions\nIn German too?"
    )
    command = agent(
        greet=greet, why=report("answered", "Since it is polite."), dodge=report("answered", "No need.")
    )
    async with running_server() as admin:
        plan = await Plan.create(admin, repo, command)
        await plan.add("why", checks=["true"])
        await plan.add("greet", "why", checks=["true"], claims=["changes: python greet.py"])
        await plan.add("dodge")
        digest = await plan.run()
        assert (await admin.items(plan.path))[0]["completion"] == "answered"
        await admin.post(f"{plan.path}/run/accept", squash=True)
    assert repo.git("log", "--format=%s").split("\n") == ["greet", "Change"]
    assert [(each.summary, each.assurance, each.size) for each in digest.done] == [
        ("Since it is polite.", None, None),
        ("Says hello.", "proven", "1 file changed, +1 -1"),
    ]
    assert "The agent's questions: In German too?\n  proven: `changes: python greet.py` holds" in digest.text
    [dodged] = digest.blocked
    assert dodged.reason == "agent_blocked" and "No need." in dodged.detail
