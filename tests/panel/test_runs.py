import re

from playwright.async_api import expect

from tests.support.checkout import Checkout
from tests.support.git_servers import free_port
from tests.support.scripts import FIX, QUICK_CHECK, script
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.showcase import CHANGES_A_TEST


async def test_a_blocked_run_is_read_at_its_line_and_approved_from_home(admin, panel, repo):
    await admin.post("agents", name="rewriter", command=script(CHANGES_A_TEST))
    await admin.project_in(repo)
    await panel.visit("/")
    await panel.press("New run")
    await panel.field("Agent").select_option("rewriter")
    await panel.submit("Start run", Goal="Take the upper value", Checks="pytest")
    await panel.sees("Test changes need approval")
    await panel.link("tests/test_median.py:8").click()
    await expect(panel.page.locator(".diff-row:has-text('def test_even') + .diff-remark")).to_contain_text(
        "Test weakened"
    )

    await panel.page.get_by_role("link", name="Home").click()
    await panel.page.get_by_role("region", name="Needs you").get_by_text("Approve test changes").click()
    await panel.sees("Nothing is waiting for you")
    await expect(panel.page.get_by_role("region", name="Finished")).to_contain_text("Take the upper value")
    assert (await admin.items("runs"))[0]["verdict"]["findings"][0]["approved"]

    await panel.page.get_by_role("switch", name="Autonomy").click()
    await panel.sees("Autonomy is off")
    assert await admin.get("autonomy") == {"enabled": False}


async def test_output_goes_on_across_a_restart_with_no_line_lost_or_doubled(panel_of, repo, tmp_path):
    waits = "for n in range(600):\n    print('before', n, flush=True)\n    time.sleep(0.2)\n"
    turn = f"if not Path('begun').exists():\n    Path('begun').touch()\n    exec({waits!r})\nprint('after')\n"
    port = free_port()
    with server_process(tmp_path, port=port) as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            await admin.post("agents", name="a", command=script(turn + FIX))
            project = await admin.project_in(repo)
            run = await admin.post(
                "runs", project_id=project["id"], goal="Fix", agent="a", checks=[QUICK_CHECK]
            )
            panel = await panel_of(admin, viewport={"width": 1280, "height": 4000})
            await panel.visit(f"/runs/{run['id']}/output")
            await panel.sees("before 3")
            server.process.kill()
    await panel.sees("Reconnecting to the server")

    # The window stays cut off until the run has ended, so all that follows must be replayed.
    await panel.page.context.set_offline(True)
    with server_process(tmp_path, port=port) as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            await admin.at_rest(run)
            await panel.page.context.set_offline(False)
            await panel.sees("Done, and verified")
            await expect(panel.button("Accept")).to_be_visible()
            await expect(panel.page.get_by_text("Reconnecting")).to_be_hidden()
            history = await admin.items(f"events/history?run_id={run['id']}")
        stored = "".join(news["data"]["text"] for news in history if news["kind"] == "run.output")
        shown = await panel.page.get_by_role("log").inner_text()
        assert re.findall(r"^(?:before \d+|after)$", shown, re.MULTILINE) == stored.splitlines()
        assert stored.endswith("after\n")
        await panel.page.close()
    panel.forgive("net::ERR_")


async def test_a_run_and_a_plan_item_may_span_repositories(admin, panel, tmp_path):
    for name in ("api", "web"):
        Checkout.create(tmp_path / "code" / name, {"list": ""})
    await admin.post("agents", name="both", command="touch api/a web/b")
    project = f"projects/{(await admin.project_in(Checkout(tmp_path / 'code')))['id']}"
    await admin.post(f"{project}/repos/rescan")
    await panel.visit(f"/{project}/plan")
    await panel.press("Add item")
    await panel.page.get_by_role("checkbox", name="web").check()
    await panel.submit("Save", Title="Both")
    [item] = await admin.items(f"{project}/plan")
    assert (item["repo_path"], item["repo_paths"]) == ("api", ["web"])

    await panel.visit("/")
    await panel.press("New run")
    await panel.field("Agent").select_option("both")
    await panel.page.get_by_role("checkbox", name="web").check()
    await panel.submit("Start run", Goal="Both", Checks="test -f api/a -a -f web/b")
    [run] = await admin.items("runs")
    assert (await admin.at_rest(run))["phase"] == "done"


async def test_a_plan_is_written_run_and_accepted(admin, panel, repo):
    await admin.post("agents", name="fixer", command=script(FIX))
    await panel.visit(f"/projects/{(await admin.project_in(repo))['id']}/plan")
    await panel.press("Add item")
    await panel.submit("Save", Title="Fix the median", Checks=QUICK_CHECK)
    await panel.sees("To do")
    await panel.press("Add item")
    await panel.field("Fix the median").check()
    assert not await panel.violations()
    await panel.submit("Save", Title="Release it")
    await panel.sees("After Fix the median")
    await panel.choose("Actions for Release it", "Move to Blocked")

    await panel.press("Run the plan")
    await panel.field("Agent").select_option("fixer")
    await panel.submit("Run")
    await expect(panel.page.get_by_role("region", name="Done")).to_contain_text("Fix the median")
    await panel.page.get_by_role("link", name="Home").click()
    await panel.sees("The plan of App")
    await panel.press("Accept what is done")
    await panel.sees("The work is now in main")
    assert "middle" in repo.read("stats.py")
