import tomllib
from pathlib import Path

from playwright.async_api import expect

from tests.support.checkout import Checkout
from tests.support.scripts import FIX, report, script
from tests.support.server import server_process


async def test_the_wizard_leads_from_the_login_link_to_a_verified_run(panel_of, repo, tmp_path):
    with server_process(tmp_path) as server:
        panel = await panel_of(server, logged_in=False)
        page = panel.page
        await panel.visit(server.link)
        await panel.link("Set up a first run").click()
        await panel.sees("git version")
        await panel.press("Continue")

        await panel.press("Browse")
        await panel.press("Up one folder")
        await panel.press(repo.path.name)
        await panel.sees("A git repository")
        assert not await panel.violations()
        await panel.submit("Choose this folder")
        await panel.press("Continue")
        await panel.sees("Leave the safe root?")
        await panel.submit("Use this folder")

        await panel.press("Add agent")
        await panel.field("Kind").select_option("command")
        await panel.submit("Save", Name="mine", Command=script(report(summary="All tests pass."), FIX))
        await expect(page.get_by_role("radio", name="mine")).to_be_checked()
        await panel.press("Continue")

        await expect(panel.field("Checks")).to_contain_text("pytest")
        await panel.press("Try them")
        await panel.sees("1 passed, 1 failed")
        await panel.press("Continue")
        await page.reload()
        await panel.press("Write them")
        await expect(panel.field("Written files")).to_contain_text("gema0.toml")
        assert 'agent = "mine"' in repo.read("gema0.toml")
        await panel.press("Continue")

        await panel.press("Add window")
        await panel.submit("Save", **{"Words from its title": "no such window"})
        await panel.press("Dry push")
        await panel.sees('Nothing was sent. A push would: press "ctrl+l"')
        await panel.press("Continue")

        await panel.field("Goal").fill("Fix the median")
        await panel.press("Start run")
        await panel.sees("1 test went from red to green")
        await expect(panel.field("Iteration 1: 1 failing test")).to_be_visible()
        await panel.link("Receipt").click()
        await panel.sees("The signature holds")
        await panel.press("Accept")
        await panel.submit("Accept")
        await panel.sees("Accepted into main")
        assert "middle" in repo.read("stats.py")
        await page.close()


async def test_the_wizard_keeps_nothing_of_a_mistake_and_all_that_was_typed(admin, panel, repo, tmp_path):
    await panel.visit("/install?step=repository")
    await panel.press("A URL")
    await panel.field("URL").fill(str(tmp_path / "mistyped.git"))
    await panel.press("Continue")
    await panel.sees("Check the URL")
    assert await admin.items("projects") == []
    panel.forgive("422")

    repo.commit({"gema0.toml": 'checks = ["no-such-runner"]'})
    await panel.visit(f"/install?step=checks&project={(await admin.project_in(repo))['id']}")
    await panel.sees("is not installed")
    repo.commit({".gitignore": "data.csv\n"})
    repo.write({"data.csv": ""})
    await panel.field("Checks").fill("cat data.csv")
    await expect(panel.page.get_by_text("is not installed")).to_have_count(0)
    await panel.press("Try them")
    await panel.sees("lacks the ignored path data.csv")
    await panel.press("Write it to gema0.toml, and try again")
    await panel.sees("The checks pass")
    assert 'carry = ["data.csv"]' in repo.read("gema0.toml")
    panel.forgive("422")
    await panel.field("Checks").fill("false")
    await expect(panel.page.get_by_text("The checks pass")).to_have_count(0)
    await panel.press("Back")
    await panel.page.get_by_role("radio").first.check()
    await panel.press("Continue")
    await expect(panel.field("Checks")).to_have_value("false")


async def test_the_wizard_saves_a_correction_and_no_way_back_loses_an_answer(admin, panel, repo):
    repo.write({"gema0.toml": '# Mine\nchecks = ["first"] # Why\n\n[limits]\nmax_iterations = 3\n'})
    project = await admin.project_in(repo)
    await panel.visit(f"/install?step=agent&project={project['id']}&repo=.")

    async def go(button, heading):
        await (panel.press(button) if button else panel.page.go_back())
        await expect(panel.page.get_by_role("heading", name=heading)).to_be_visible()

    await panel.page.get_by_role("radio", name="manual").check()
    await go("Continue", "Try the checks")
    await panel.field("Checks").fill("second")
    await go(None, "Choose an agent")
    await go("Back", "Choose a repository")
    await go("Continue", "Choose an agent")
    await go("Continue", "Try the checks")
    await expect(panel.field("Checks")).to_have_value("second")
    await go("Continue", "Write the templates")
    await panel.press("Write them")
    await expect(panel.field("Written files")).to_contain_text("gema0.toml")
    assert '["second"]' in repo.read("gema0.toml")

    await go("Back", "Try the checks")
    await panel.field("Checks").fill("true")
    await go("Continue", "Write the templates")
    await go("Skip", "Map an editor window")
    await go("Continue", "Start the first run")
    await panel.field("Goal").fill("My goal")
    await go("Back", "Map an editor window")
    await go("Continue", "Start the first run")
    await expect(panel.field("Goal")).to_have_value("My goal")
    saved = repo.read("gema0.toml")
    assert saved.startswith('# Mine\nchecks = ["true"] # Why\n')
    assert tomllib.loads(saved) == {"checks": ["true"], "agent": "manual", "limits": {"max_iterations": 3}}


async def test_a_repository_made_by_init_takes_a_commit_and_a_run(admin, panel):
    await admin.post("agents", name="a", command="cp a.txt b.txt")
    project = await admin.post("projects", name="New")
    checkout = Checkout(Path(project["workspace"]))
    await panel.visit(f"/projects/{project['id']}/git")
    await panel.press("Init")
    await panel.submit("Init")
    wish = {"project_id": project["id"], "goal": "Copy", "checks": ["test -f b.txt"]}
    await admin.post("agents", name="b", command="touch b.txt")
    assert (await admin.at_rest(await admin.post("runs", **wish, agent="b")))["phase"] == "done"

    checkout.write({"a.txt": "Mine"})
    await panel.choose("Actions for .", "git commit")
    await expect(panel.field("Changed files")).to_have_text("a.txt")
    await panel.submit("Commit", Message="Add a")
    run = await admin.at_rest(await admin.post("runs", **wish, agent="a"))
    await admin.post(f"runs/{run['id']}/accept")
    assert (checkout.read("b.txt"), checkout.git("status", "--short")) == ("Mine", "")
