from playwright.async_api import expect

from tests.support.audits import (
    APPROVE,
    BEYOND,
    MENDS_EMPTY,
    NARROW,
    PYTEST,
    VETO,
    WRITES_A_TEST,
    WRITES_AN_OLD_DEFECT,
)
from tests.support.scripts import FIX, raw_report, report_text, say, script, write
from tests.support.scripts import expect as told


async def audited(admin, repo, turns, audits):
    await admin.post("agents", name="worker", command=script(*turns))
    await admin.post("agents", name="auditor", command=script(*audits))
    project = await admin.project_in(repo)
    options = {"goal": "Average the pair", "agent": "worker", "auditor": "auditor", "checks": PYTEST}
    return project, await admin.at_rest(await admin.post("runs", project_id=project["id"], **options))


async def test_a_person_overrules_the_auditor_with_its_test_and_the_change_in_view(admin, panel, repo):
    disputes = raw_report(report_text() + "## Disputes\nOnly neighbours occur.")
    audits = WRITES_A_TEST + say(VETO + "## Advice\nTake the mean."), say(APPROVE)
    _, run = await audited(admin, repo, [write("stats.py", NARROW), disputes], audits)
    await panel.visit(f"/runs/{run['id']}")
    await panel.press("Review the findings")
    shown = (
        "Overrule the auditor?",
        "Only neighbours occur.",
        "median([1, 9]) == 5",
        "ordered[middle] - 0.5",
    )
    for fact in (*shown, "it fails on the base too", "Send back"):
        await expect(panel.front).to_contain_text(fact)
    for for_the_agent in ("Make it pass", "Disputes", "Approve"):
        await expect(panel.front).not_to_contain_text(for_the_agent)
    assert not await panel.violations()
    await panel.submit("Overrule")
    await panel.sees("Overruled")
    assert (await admin.at_rest(run))["phase"] == "done"


async def test_a_defect_beyond_the_goal_becomes_a_plan_item_or_a_follow_up_with_one_click(admin, panel, repo):
    turns = FIX, told("assert median([]) is None") + MENDS_EMPTY
    project, run = await audited(admin, repo, turns, [WRITES_AN_OLD_DEFECT + say(APPROVE + BEYOND)])
    await panel.visit(f"/runs/{run['id']}")
    await panel.sees("an empty list crashes")
    assert not await panel.violations()
    await panel.press("Add to the plan")
    await panel.sees("It is in the plan.")
    [item] = await admin.items(f"projects/{project['id']}/plan")
    assert item["title"] == "Mend: an empty list crashes"
    await panel.press("Mend it in a follow-up")
    await panel.sees("The agent will mend it.")
    run = await admin.at_rest(run)
    assert (run["phase"], run["iteration"], run["verdict"]["findings"]) == ("done", 2, [])
