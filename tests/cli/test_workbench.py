import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from mcp import Client, StdioServerParameters

from gema0.workspace.ssh import PrivateKey
from tests.support.command_line import COMMAND, gema0, gema0_json
from tests.support.git_servers import ssh_server
from tests.support.model_server import Call, ModelServer
from tests.support.ports import free_port
from tests.support.scripts import FIX, QUICK_CHECK, script


def test_the_workbench_needs_no_server(repo, tmp_path, home):
    workspace = Path(gema0_json(tmp_path, "project", "create", "Shop")["workspace"])
    assert 'Did you mean "Shop"' in gema0(tmp_path, "plan", "list", "-p", "Shopp", status=2).stderr
    assert gema0_json(workspace, "repo", "clone", repo.path)["repo_path"] == repo.path.name
    gema0(workspace, "plan", "add", "Invoices", "--priority", "high")
    assert gema0(tmp_path, "key", "add", "deploy", "--agent", "a").stdout.startswith("ssh-ed25519 ")
    gema0(tmp_path, "user", "add", "ann", "--password", stdin="a long password\r\n")
    assert "ann may edit" in gema0(workspace, "project", "share", "ann", "edit").stdout

    with ModelServer(Call("write_file", path="a", content="1"), "I was not allowed.") as model:
        agent = f'[agents.a]\nkind = "builtin"\nmodel = "scripted"\nbase_url = "{model.url}/v1"'
        (home / "config.toml").write_text(agent)
        session = gema0_json(tmp_path, "session", "create", "-p", "shop")["id"][-6:]
        assert "I was not allowed." in gema0(tmp_path, "session", "prompt", session, "Write").stdout
    assert "Invoices" in model.requests[0].text
    assert not (workspace / "a").exists()


def test_the_advice_in_a_folder_with_no_project_leads_to_one_that_knows_its_repository(repo):
    advice = gema0(repo.path, "repo", "list", status=2).stderr.partition("gema0 ")[2].split()
    assert advice[-1] in gema0(repo.path, *advice[:-1], status=2).stderr
    gema0(repo.path, *advice)
    assert [each["repo_path"] for each in gema0_json(repo.path, "repo", "list")] == ["."]


def test_a_key_is_pasted(tmp_path):
    key = PrivateKey.generate(None)
    added = gema0(tmp_path, "key", "add", "deploy", "-", stdin="\ufeff" + key.text.replace("\n", "\r\n  "))
    assert added.stdout.strip() == key.public and "Imported" in added.stderr
    assert "as a file" in gema0(tmp_path, "key", "add", "b", "-", "--passphrase", status=2).stderr


def test_a_changed_host_key_is_refused_until_the_host_is_forgotten(repo, tmp_path):
    workspace = Path(gema0_json(tmp_path, "project", "create", "Shop")["workspace"])
    public, port = gema0(tmp_path, "key", "add", "deploy", "--agent", "a").stdout, free_port()
    with ssh_server(tmp_path / "first", public, port) as host:
        clone = ["repo", "clone", host + quote(str(repo.path)), "--agent", "a"]
        gema0(workspace, *clone)
    with ssh_server(tmp_path / "second", public, port):
        assert "forget-host" in gema0(workspace, *clone, "again", status=2).stderr
        assert "No key is known" in gema0(tmp_path, "key", "forget-host", "other", status=2).stderr
        gema0(tmp_path, "key", "forget-host", "127.0.0.1")
        gema0(workspace, *clone, "again")
    assert (workspace / "again" / "stats.py").exists()


async def test_an_outside_agent_plans_runs_and_verifies_over_mcp(repo, home):
    gema0(repo.path, "project", "create", "App", "--workspace", ".", "--confirm-outside-root")
    (home / "config.toml").write_text(f'[agents.a]\nkind = "command"\ncommand = {json.dumps(script(FIX))}')
    program = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=repo.path, env=dict(os.environ)
    )
    async with Client(program) as client:

        async def use(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        item = (await use("add_plan_item", title="Fix the median", checks=[QUICK_CHECK])).split()[0]
        todo = await use("add_todo", content="Tell the team", plan_item=item)
        assert "Tell the team" in todo
        await use("set_todo", todo=todo.split()[0], status="done")
        assert re.search("done.*Tell the team", await use("list_todos"))
        assert "Mend the median" in await use("change_plan_item", item=item, title="Mend the median")
        await use("add_to_work_log", text="Sorting stays.")
        assert "Sorting stays." in await use("read_work_log")
        assert json.loads(await use("verify", base="main", checks=[QUICK_CHECK]))["status"] == "failed"
        assert json.loads(await use("run", plan_item=item, agent="a"))["phase"] == "done"
        assert "[done" in await use("read_plan")
        assert "There is no todo" in await use("set_todo", todo="none", status="done")
