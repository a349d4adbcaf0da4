import re
from pathlib import Path

from playwright.async_api import expect

from bench.proof.projects import PYTEST
from tests.support.checkout import MEDIAN_TESTS, Checkout
from tests.support.plans import agent
from tests.support.ports import free_port
from tests.support.scripts import CHURN, FIX, QUICK_CHECK, raw_report, script, shell, write
from tests.support.scripts import expect as told
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.showcase import CHANGES_A_TEST

# A headless browser has no desktop to show them on, and its page always has the focus.
NOTES_NOTIFICATIONS = """
document.hasFocus = () => false;
window.notified = [];
window.Notification = class extends Notification {
  constructor(title, options) { super(title, options); notified.push([title, options.body]); }
};"""

REMEMBER = "Remember this as a rule for every later run"


async def test_a_decision_is_about_the_change_that_was_shown_and_is_signed(admin, panel, panel_of, repo):
    reason = "## Status\ndone\n## Summary\nDone.\n## Test changes\n"
    deletes = write("tests/test_median.py", MEDIAN_TESTS.partition("\n\ndef test_even")[0])
    turns = (
        CHANGES_A_TEST + raw_report(f"{reason}The upper value is wanted."),
        told("Keep 2.5") + deletes + raw_report(f"{reason}It is obsolete."),
    )
    await admin.post("agents", name="rewriter", command=script(*turns))
    ann, project = await admin.user("ann"), await admin.project_in(repo)
    await admin.put(f"projects/{project['id']}/members/ann", role="edit")
    await panel.visit("/")
    await panel.press("New run")
    await panel.field("Agent").select_option("rewriter")
    await panel.submit("Start run", Goal="Take the upper value", Checks="pytest")
    await panel.link("tests/test_median.py:8").click()
    await expect(panel.page.locator(".diff-row:has-text('def test_even') + .diff-remark")).to_contain_text(
        "Test weakened"
    )
    await expect(panel.page).to_have_title(re.compile(r"^\(1\) Take the upper"))
    await panel.press("Review the test changes")
    for fact in ("The upper value is wanted.", "Test weakened", "+    assert median([4, 1, 3, 2]) == 3"):
        await expect(panel.front).to_contain_text(fact)
    assert not await panel.violations()

    anns = await panel_of(ann)
    await anns.visit("/")
    await anns.press("Review the test changes")
    await anns.press("Send back")
    await expect(anns.field("Reason")).to_have_attribute("required", "")
    await anns.field(REMEMBER).check()
    await anns.submit("Send back", Reason="Keep 2.5")
    assert (await admin.items("projects"))[0]["invariants"] == ["Keep 2.5"]
    await anns.sees("It is obsolete.")

    await panel.press("Approve")
    await panel.sees("has changed since you looked")
    panel.forgive("409")
    [run] = await admin.items("runs")
    assert not any(finding["approved"] for finding in run["verdict"]["findings"])
    await panel.submit("Cancel")

    await anns.press("Review the test changes")
    await expect(anns.front).to_contain_text("-def test_even_length")
    await anns.submit("Approve")
    await anns.sees("Nothing is waiting for you")
    await expect(anns.page.locator("main")).to_be_focused()
    await anns.page.close()
    await panel.link("Receipt").click()
    await panel.sees(re.compile(r"test_even_length: approved by ann, \d{4}-\d\d-\d\d \d\d:\d\d UTC"))
    await expect(panel.page).to_have_title(re.compile("^Take the upper"))

    await panel.page.get_by_role("switch", name="Autonomy").click()
    await panel.sees("Autonomy is off")
    assert await admin.get("autonomy") == {"enabled": False}


async def test_a_day_of_steering_reviewing_updating_accepting_and_discarding(admin, panel, repo):
    waits = "print('10%\\r20%', flush=True)\nwhile not (notes / 'go').exists(): time.sleep(0.05)\n"
    comments = told("stats.py:3") + told("Name it half") + told("README:1") + told("Say more")
    comments += told("Address the review of stats.py and README.")
    turns = (waits + FIX, told("Add a README") + write("README", "Median\n"), comments + CHURN)
    await admin.post("agents", name="a", command=script(*turns))
    await admin.project_in(repo)
    repo.write({"scratch": "Not committed"})
    await panel.page.add_init_script(NOTES_NOTIFICATIONS)
    await panel.page.context.grant_permissions(["notifications"])
    await panel.visit("/")
    await panel.choose("admin", "Notify me")
    await panel.press("New run")
    await panel.field("Goal").fill("Fix the median")
    await panel.field("Checks").fill(QUICK_CHECK)
    await panel.field("Agent").select_option("a")
    await panel.button("Start run").dblclick()
    await expect(panel.page.get_by_role("log").get_by_text("20%", exact=True)).to_be_visible()
    await expect(panel.page.get_by_role("log")).to_contain_text("without your uncommitted changes")
    await expect(panel.page.get_by_role("log")).not_to_contain_text("--include-dirty")
    repo.write({"scratch": None})
    [run] = await admin.items("runs")
    await expect(panel.page.locator("main")).to_be_focused()

    await panel.press("Steer")
    await panel.field(REMEMBER).check()
    await panel.submit("Send", **{"Message to the agent": "Add a README"})
    await panel.sees("Waiting for the agent's next turn")
    Path(run["notes_dir"], "go").touch()
    await expect(panel.button("Accept")).to_be_visible()
    await panel.page.wait_for_function("() => window.notified.length")
    assert await panel.page.evaluate("notified") == [["Done, and nothing broke", "Fix the median"]]

    await panel.link("Changes").click()
    for path, line, text in (("stats.py", 3, "Name it half"), ("README", 1, "Say more")):
        await panel.page.locator(".diff", has_text=path).get_by_label(f"Comment on line {line}").click()
        await panel.field(REMEMBER).set_checked(path == "README")
        await panel.submit("Add comment", Comment=text)
    await panel.page.reload()
    await panel.sees("2 comments not sent yet")
    assert not await panel.violations()
    await panel.press("Send as a follow-up")
    await panel.sees("churn.txt")
    assert (await admin.items("projects"))[0]["invariants"] == ["Add a README", "Say more"]
    await expect(panel.button("Accept")).to_be_visible()

    await panel.choose("More actions", "Discard")
    await panel.submit("Discard")
    await panel.link("Home").click()
    await panel.page.get_by_text("Discarded runs").click()
    await panel.link("Fix the median").click()
    await panel.press("Bring it back")

    # The work goes on while the dialog is open, so what it showed is no longer what would land.
    await panel.press("Accept")
    await panel.sees("3 files changed")
    await expect(panel.field("Into")).to_have_attribute("placeholder", "main")
    repo.commit({"mine.txt": "1"})
    await admin.post(f"runs/{run['id']}/update")
    await admin.at_rest(run)
    await panel.press("Accept")
    await panel.sees("has gone on since you looked")
    panel.forgive("409")
    await panel.submit("Cancel")

    mine = repo.commit({"mine.txt": "2"})
    await panel.choose("More actions", "Bring in main")
    await panel.sees(f"{mine[:7]}..")
    await panel.press("Accept")
    await panel.field("Squash: one commit for each run").check()
    await panel.submit("Accept", **{"Commit message": "Take the mean of the middle two"})
    await panel.sees("Accepted into main")
    assert repo.git("log", "--format=%s", f"{mine}..") == "Take the mean of the middle two"

    repo.path.rename(repo.path.with_name("moved"))
    await panel.link("Changes").click()
    await panel.sees("has been moved or deleted")


async def test_accept_shows_what_it_will_do_before_it_does_it(admin, panel, repo):
    await admin.post("agents", name="a", command=script(FIX))
    project, start = await admin.project_in(repo), repo.git("rev-parse", "HEAD")
    run = await admin.post(
        "runs", project_id=project["id"], goal="## Fix it", agent="a", checks=[QUICK_CHECK]
    )
    await admin.at_rest(run)
    await panel.visit(f"/runs/{run['id']}")
    await expect(panel.page.get_by_role("heading", level=1)).to_have_text("Fix it")
    assert not (await admin.get(f"runs/{run['id']}/accept"))["needs_proof"]

    repo.commit({"stats.py": "def median(values):\n    return 0\n"})
    await panel.press("Accept")
    await panel.sees("conflicts with main in stats.py")
    await expect(panel.button("Update it with the agent")).to_be_visible()
    await panel.submit("Cancel")

    repo.git("switch", "-q", "--detach", start)
    await panel.press("Accept")
    await panel.sees("HEAD is detached")
    await panel.submit("Cancel")

    repo.git("switch", "-qc", "release")
    repo.commit({"mine.txt": "1"})
    await panel.press("Accept")
    await panel.sees("release has moved")
    await panel.field("Squash: one commit for each run").check()
    assert not await panel.violations()
    message = await panel.field("Commit message").get_attribute("placeholder")
    async with panel.holding("**/accept"):
        await panel.press("Accept")
        await panel.sees("Running the checks on the merge")
    await panel.sees("Accepted into release")
    assert repo.git("log", "-1", "--format=%B") == message.strip()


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
            await panel.sees("Done, and nothing broke")
            await expect(panel.button("Accept")).to_be_visible()
            await expect(panel.page.get_by_text("Reconnecting")).to_be_hidden()
            history = await admin.items(f"events/history?run_id={run['id']}")
        stored = "".join(
            stream_event["data"]["text"] for stream_event in history if stream_event["kind"] == "run.output"
        )
        shown = await panel.page.get_by_role("log").inner_text()
        assert re.findall(r"^(?:before \d+|after)$", shown, re.MULTILINE) == stored.splitlines()
        assert stored.endswith("after\n")
        assert re.search(r"before \d+\n.* died, so the turn begins again.\nafter", shown)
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


async def test_a_plan_says_where_the_work_of_each_item_is(admin, panel, repo):
    await admin.post("agents", name="worker", command=agent())
    await admin.post("agents", name="other", command="true")
    plan = f"projects/{(await admin.project_in(repo))['id']}/plan"
    done = panel.page.get_by_role("region", name="Done")
    await panel.visit(f"/{plan}")
    await panel.press("Add item")
    await panel.submit("Save", Title="first", Checks="test -f first")
    await panel.sees("To do")
    await panel.press("Add item")
    await panel.field("first").check()
    assert not await panel.violations()
    await panel.submit("Save", Title="second", Checks="test -f second")
    await panel.sees("After first")
    await admin.post(plan, title="stuck", status="blocked")

    await panel.choose("Actions for second", "Run it alone")
    await panel.sees("first: To do")
    await panel.field("Run it without that work").check()
    await panel.press("Start run")
    await expect(panel.field("Agent")).to_have_accessible_description(re.compile(r"several agents.* one\.$"))
    panel.forgive("422")
    await panel.field("Agent").select_option("worker")
    await panel.submit("Start run")
    await expect(done).to_contain_text("Done, not merged")

    await panel.press("Run the plan")
    await panel.field("Agent").select_option("worker")
    await panel.submit("Run")
    await expect(done).to_contain_text("Done, on the plan's branch")
    await panel.choose("Actions for first", "Delete")
    await panel.submit("Delete")
    await expect(done).not_to_contain_text("first")
    await panel.press("Changes")
    await expect(panel.front).to_contain_text("+first")
    await panel.submit("Close")

    await panel.page.get_by_role("link", name="Home").click()
    await panel.press("Accept what is done")
    await expect(panel.field("Into")).to_have_attribute("placeholder", "main")
    await panel.submit("Accept")
    await panel.sees("Partly accepted")
    await panel.sees("It ran alone, and is not merged")
    assert {"first", "second"} & {*repo.files("main")} == {"first"}
    await panel.link("The plan of App").click()
    await panel.choose("Actions for stuck", "Move to Done")
    await expect(done).to_contain_text("Marked by hand, not verified")


async def test_the_diff_shows_a_rename_and_the_lines_that_no_check_ran(admin, panel, repo):
    work = (
        FIX
        + write("cli.py", "# Unused.\nimport sys\n")
        + shell("mv tests/test_median.py tests/test_stats.py")
    )
    await admin.post("agents", name="mover", command=script(work))
    await admin.project_in(repo)
    await panel.visit("/")
    await panel.press("New run")
    await panel.field("Agent").select_option("mover")
    await panel.submit("Start run", Goal="Fix the median", Checks=PYTEST)
    await panel.sees("files changed")
    await panel.visit(f"/runs/{(await admin.items('runs'))[0]['id']}/changes")
    await panel.sees("tests/test_median.py → tests/test_stats.py")
    await expect(panel.page.locator(".diff-row.not-run code")).to_have_text(["+import sys"])
