import json
import os

from mcp import Client, StdioServerParameters

from tests.support.command_line import COMMAND, gema0_json
from tests.support.scripts import FIX, HANG, QUICK_CHECK, script
from tests.support.waiting import eventually


async def test_an_agent_starts_watches_stops_and_steers_a_run_in_a_plain_repository(repo, home, tmp_path):
    at_work = tmp_path / "at-work"
    agent = script(f"if 'average the middle' not in instruction: open({str(at_work)!r}, 'w'); {HANG}{FIX}")
    (home / "config.toml").write_text(
        f"writable = {json.dumps(str(tmp_path))}\n[agents.a]\ncommand = {json.dumps(agent)}"
    )
    program = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=repo.path, env=dict(os.environ)
    )
    async with Client(program) as client:

        async def use(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else json.loads(result.content[0].text)

        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"run", "run_status", "watch_run", "message_run", "stop_run", "verify"}
        assert "has no plan" in await use("run", plan_item="first")
        assert "There is no run" in await use("watch_run", run="none")
        assert (await use("verify", base="main", checks=[QUICK_CHECK]))["status"] == "failed"

        run = (await use("run", goal="Fix the median", agent="a", checks=[QUICK_CHECK], wait=False))["id"]
        await eventually(at_work.exists)
        assert (await use("watch_run", run=run, seconds=0.01))["phase"] == "executing"
        assert (await use("stop_run", run=run))["phase"] == "blocked"
        await use("message_run", run=run, message="average the middle two", remember=True)  # No tool has it.
        watched = await use("watch_run", run=run, seconds=300)
        assert (watched["phase"], watched["iterations"][-1]["status"]) == ("done", "verified")
    assert gema0_json(repo.path, "project", "list") == []
