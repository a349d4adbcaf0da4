"""What a chat shows and hands on, and what a run's page says around a stop."""

import json
import sys
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support import real_agents
from tests.support.browser import require_panel
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, Call, ModelServer
from tests.support.offline import run_offline
from tests.support.scripts import FIX, HANG, QUICK_CHECK, report, script, write
from tests.support.scripts import expect as told
from tests.support.waiting import eventually


async def test_a_run_from_a_chat_gets_its_decisions_and_its_edits(admin, panel, repo):
    repo.commit({"many.py": "old\nsame\n" * 30})
    edit = Call("edit_file", path="many.py", old="old", new="new", everywhere=True)
    with ModelServer(edit, "Renamed.", "Fine.") as model:
        await admin.post("agents", name="helper", model="scripted", base_url=f"{model.url}/v1")
        await admin.post("agents", name="worker", command=script(told("Never use floats") + FIX))
        await panel.visit("/settings/agents")
        await panel.press("Edit helper")
        await panel.submit("Save", **{"Context window": "32000"})
        assert (await admin.get("agents/helper"))["context_window"] == 32000

        session = await admin.post(
            "sessions", project_id=(await admin.project_in(repo))["id"], agent="helper"
        )
        await panel.visit(chat := f"/sessions/{session['id']}")
        await panel.field("Message").fill("Never use floats")
        await panel.press("Send")
        await expect(panel.page.locator(".question summary")).to_contain_text("+30−30")
        await panel.press("Allow")
        await admin.quiet(session)

        model.aside = "Fix the median"
        for is_included in (False, True):
            await panel.press("Start a run")
            await expect(panel.field("Goal")).to_have_value("Fix the median")
            await panel.sees("they land with its work: many.py")
            await panel.field("Start from the uncommitted changes").set_checked(is_included)
            await panel.field("Agent").select_option("worker")
            await panel.submit("Start run", Checks=QUICK_CHECK)
        await panel.sees("It started without the uncommitted changes in many.py")
        assert "Never use floats" in model.requests[-1].text
        included, without = [await admin.at_rest(run) for run in await admin.items("runs")]
        heads = [repo.git("show", f"{run['branch']}:many.py")[:3] for run in (included, without)]
        assert (included["phase"], heads) == ("done", ["new", "old"])
        assert repo.git("status", "--porcelain").strip() == "M many.py"
        await admin.post(f"runs/{included['id']}/accept")
        assert (repo.git("status", "--porcelain"), repo.read("many.py")[:3]) == ("", "new")

        await panel.visit(f"/runs/{included['id']}")
        await panel.link("Its chat").click()
        await expect(panel.page).to_have_url(admin.url + chat)
        await panel.page.locator("main").get_by_role("button", name="Actions for Never use floats").click()
        await panel.page.get_by_role("menuitem", name="Compact the dialog").click()
        await panel.sees("The agent now remembers this summary")
        await admin.ask(session, "Go on")
        assert "Never use floats" not in model.requests[-1].text


async def test_a_stopped_follow_up_is_not_shown_as_verified(admin, panel, repo, home):
    turns = (report("blocked", blockers="Which?"), FIX, write("half", "1") + HANG)
    await admin.post("agents", name="worker", command=script(*turns))
    project = await admin.project_in(repo)
    run = await admin.post("runs", project_id=project["id"], goal="Fix", agent="worker", checks=[QUICK_CHECK])
    await panel.visit(f"/runs/{run['id']}")
    await panel.press("Answer")
    await panel.field("Message to the agent").fill("  ")
    await panel.press("Resume")
    await panel.sees("This is blank")
    await panel.submit("Resume", **{"Message to the agent": "The even one"})

    await panel.press("Follow up")
    await panel.submit("Send", **{"Message to the agent": "Add more"})
    await eventually(lambda: list(home.glob("runs/*/work/half")))
    await panel.sees("Live output")
    await expect(panel.page.get_by_text("Waiting for the agent's next turn")).to_have_count(0)
    await panel.press("Stop")
    await panel.sees("No proof has run on")
    assert [each["verdict"] for each in await admin.items("runs")] == [None]
    await panel.link("Receipt").click()
    await panel.sees("This receipt is for earlier work")


def test_a_real_agents_cost_is_on_the_runs_page(repo, home, tmp_path):
    require_panel()
    agent = real_agents.install("claude", tmp_path / "user")
    done, requests = run_offline(
        [sys.executable, "-m", "tests.support.panel_run", repo.path, agent.preset, "claude-opus-4-5"],
        script=[Call("Bash", command="true"), agent.fix, "Fixed the median."],
        cwd=Path(__file__).parents[2],
        env={**agent.env, "GEMA0_HOME": str(home)},
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    list_price = len(requests) * (5 * INPUT_TOKENS + 25 * OUTPUT_TOKENS) / 1e6
    assert seen["cost_usd"] == pytest.approx(list_price)
    assert "Cost $0.02 of $2.00" in seen["page"] and "Tokens 3,300" in seen["page"]
