"""From the panel to what lies outside: a real agent's program, and a provider."""

import re
import sys
from pathlib import Path

from playwright.async_api import expect

from tests.support import real_agents
from tests.support.browser import require_panel
from tests.support.checkout import FIXED_MEDIAN
from tests.support.model_server import Call, ModelServer
from tests.support.offline import run_offline
from tests.support.programs import require
from tests.support.scripts import QUICK_CHECK


def test_a_real_acp_program_asks_in_the_chat_and_does_what_was_allowed(repo, home, tmp_path):
    require_panel()
    require("chromium", "apt install chromium")
    agent = real_agents.install("claude-agent-acp", tmp_path / "user")
    done, _ = run_offline(
        [sys.executable, "-m", "tests.support.panel_chat", repo.path, agent.preset],
        script=[agent.fix, "Fixed the median."],
        cwd=Path(__file__).parents[2],
        env={**agent.env, "GEMA0_HOME": str(home)},
    )
    assert done.returncode == 0, done.stderr
    assert re.search("Allowed.*Fixed the median", done.stdout, re.DOTALL)
    assert repo.read("stats.py") == FIXED_MEDIAN


async def test_a_stored_key_reaches_the_provider_and_a_run_shows_its_cost_and_limit(admin, panel, repo):
    await admin.project_in(repo)
    turn = [*[Call("read_file", path="stats.py")] * 3, "Not yet."]
    with ModelServer(*turn) as model:
        await panel.visit("/settings/agents")
        await panel.press("Add agent")
        await panel.field("Name").fill("gpt")
        await panel.field("Model").fill("openai:gpt-4o")
        await panel.field("Base URL").fill(f"{model.url}/v1")
        await panel.field("API key").fill("sk typed wrong")
        await panel.press("Save")
        await expect(panel.field("API key")).to_have_accessible_description(
            re.compile("^A key has no spaces")
        )
        panel.forgive("422")
        await panel.submit("Save", **{"API key": "sk-typed-in-the-panel"})

        await panel.link("Home").click()
        await panel.press("New run")
        await panel.page.get_by_text("Limits, roles and proof").click()
        await panel.field("Agent").select_option("gpt")
        await panel.field("Auditor").select_option("rules")
        await panel.field("Branch prefix or pattern").fill("feature/")
        await panel.field("Fetch first, and start from the upstream").check()
        await panel.submit("Start run", Goal="Fix it", Checks=QUICK_CHECK, **{"Cost limit in USD": "0.01"})
        await panel.sees(re.compile("feature/fix-it-"))
        await panel.sees("Cost limit reached")
        await panel.sees("$0.01 of $0.01")
        assert {request.headers["authorization"] for request in model.requests} == {
            "Bearer sk-typed-in-the-panel"
        }

        model.script = [Call("write_file", path="stats.py", content=FIXED_MEDIAN), "Fixed."]
        await panel.press("Set a limit")
        await panel.submit("Resume", **{"Cost limit in USD": "1", "Minutes in all": "90"})
        await expect(panel.button("Accept")).to_be_visible()
        await panel.sees("$0.02 of $1.00")
        await panel.sees("of 1h 30m")
