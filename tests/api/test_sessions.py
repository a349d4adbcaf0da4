import shlex
import sys
from pathlib import Path

import pytest

from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import processes_with
from tests.support.model_server import Call, ErrorResponse, ModelServer
from tests.support.programs import require_sandbox
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually

pytestmark = pytest.mark.both_databases

ACP = shlex.join([sys.executable, str(Path(__file__).parents[1] / "support/acp_agent.py"), "ready"])


def said(messages, role="agent"):
    return [message["text"].strip() for message in messages if message["role"] == role]


async def question_in(admin, session):
    async def pending():
        messages = await admin.items(f"sessions/{session['id']}/messages")
        return next((message for message in messages if message["status"] == "pending"), None)

    return await eventually(pending)


@pytest.mark.parametrize("wire", ["openai", "gemini"])
async def test_the_builtin_agent_fixes_a_bug(admin, repo, wire):
    script = [
        Call("read_file", path="stats.py"),
        Call("write_file", path="stats.py", content=FIXED_MEDIAN),
        Call("shell", command="python -c 'import stats; print(stats.median([1, 4]) * 111)'"),
        "Fixed it.",
    ]
    with ModelServer(*script) as model:
        url = f"{model.url}/v1" if wire == "openai" else model.url
        await admin.post(
            "agents", name="a", model=f"{wire}:scripted", base_url=url, api_key="sk-stored-key-1"
        )
        project = await admin.project_in(repo, invariants=["No new dependencies"])
        await admin.post(f"projects/{project['id']}/log", text="Chose sorting over selection.")
        session = await admin.post("sessions", project_id=project["id"], agent="a", mode="auto")
        messages = await admin.ask(session, "Fix the median")
    assert said(messages) == ["Fixed it."]
    assert repo.read("stats.py") == FIXED_MEDIAN
    assert "+    middle = " in messages[2]["diff"]
    last = model.requests[-1]
    assert all(
        text in last.text for text in ("277.5", "No new dependencies", "Chose sorting", str(repo.path))
    )
    assert "sk-stored-key-1" in str(last.headers)


async def test_with_no_project_the_tools_are_offered_but_refused(admin, model):
    model.script = [
        Call("shell", command="true"),
        Call("read_file", path="a"),
        Call("read_plan"),
        Call("add_todo", content="Attach a project"),
        "Please attach one.",
    ]
    session = await admin.post("sessions", mode="auto")
    await admin.ask(session, "Build it")
    assert "has no project" in model.requests[0].text
    assert ["WORKSPACE_NOT_SET" in result for result in model.requests[-1].results] == [True] * 3 + [False]
    assert [todo["content"] for todo in await admin.items(f"sessions/{session['id']}/todos")] == [
        "Attach a project"
    ]


async def test_plan_mode_only_reads_and_act_mode_asks(admin, model, repo):
    session = await admin.post("sessions", project_id=(await admin.project_in(repo))["id"], mode="plan")
    here = f"sessions/{session['id']}"
    model.script = [Call("write_file", path="a", content="1"), Call("shell", command="touch a"), "."]
    await admin.ask(session, "Go")

    await admin.patch(here, mode="act")
    model.script = [Call("write_file", path=name, content="1") for name in "bc"] + ["."]
    await admin.post(f"{here}/prompt", text="Go")
    assert (await admin.refused("POST", f"{here}/prompt", text="Again")).startswith("CONFLICT")
    for allow in (False, True):
        await admin.post(f"{here}/permissions/{(await question_in(admin, session))['id']}", allow=allow)
    await admin.quiet(session)
    assert repo.git("status", "--porcelain") == "?? c"


async def test_a_move_during_a_reply_lets_no_tool_act_anywhere(admin, model):
    first, second = [await admin.post("projects", name=name) for name in ("First", "Second")]
    session = await admin.post("sessions", project_id=first["id"])
    here = f"sessions/{session['id']}"
    model.script = [Call("write_file", path="a", content="1"), "."]
    await admin.post(f"{here}/prompt", text="Go")
    question = await question_in(admin, session)
    await admin.patch(here, project_id=second["id"])
    assert (await admin.refused("POST", f"{here}/permissions/{question['id']}", allow=True)).startswith(
        "CONFLICT"
    )
    assert not any(any(Path(project["workspace"]).iterdir()) for project in (first, second))
    await admin.ask(session, "Where are we?")
    assert second["workspace"] in model.requests[-1].text


async def test_a_todos_link_reads_as_null_elsewhere_and_comes_back(admin):
    ann = await admin.user("ann")
    mine, other = await ann.post("projects", name="Mine"), await admin.post("projects", name="Other")
    item = await ann.post(f"projects/{mine['id']}/plan", title="Item")
    here = f"sessions/{(await ann.post('sessions', project_id=mine['id']))['id']}"
    await ann.post(f"{here}/todos", content="Do", plan_item_id=item["id"])

    await admin.put(f"projects/{other['id']}/members/ann", role="view")
    assert (await ann.refused("PATCH", here, project_id=other["id"])).startswith("FORBIDDEN")
    for project_id, link in ((None, None), (mine["id"], item["id"])):
        assert (await ann.patch(here, project_id=project_id))["project_id"] == project_id
        assert [todo["plan_item_id"] for todo in await ann.items(f"{here}/todos")] == [link]


async def test_abort_ends_the_command_and_a_refusal_is_shown(admin, model, repo):
    session = await admin.post("sessions", project_id=(await admin.project_in(repo))["id"], mode="auto")
    model.script = [Call("shell", command="sleep 600.125"), ErrorResponse(401, {"message": "Bad key"})]
    await admin.post(f"sessions/{session['id']}/prompt", text="Go")
    await eventually(lambda: processes_with("sleep 600.125"))
    assert not (await admin.post(f"sessions/{session['id']}/abort"))["is_replying"]
    assert not processes_with("sleep 600.125")
    assert (await admin.ask(session, "Go on"))[-1]["status"] == "failed"


async def test_an_acp_agent_streams_asks_and_never_shows_a_secret(admin, repo):
    await admin.post("agents", name="acp", kind="acp", command=ACP, api_key="sk-very-secret", api_key_env="K")
    session = await admin.post("sessions", project_id=(await admin.project_in(repo))["id"], agent="acp")
    script = "import time\nfor part in os.environ['K'].partition('y'): say(part); time.sleep(0.15)\n"
    await admin.post(f"sessions/{session['id']}/prompt", text=f"Go\n\n{script}say(permit('edit'))")
    question = await question_in(admin, session)
    await admin.post(f"sessions/{session['id']}/permissions/{question['id']}", allow=True)
    assert said(await admin.quiet(session))[-1] == "once"
    messages = await admin.ask(session, "My key is sk-very-secret\n\nsay('sk-ve' + 'ry-s' in prompt)")
    assert said(messages)[-1] == "False"
    deltas = [stream_event["data"].get("text", "") for stream_event in await admin.items("events/history")]
    assert "sk-very-secret" not in "".join(deltas) + str(messages)


async def test_an_acp_agent_may_not_write_over_an_edit_made_while_it_asked(admin, repo):
    await admin.post("agents", name="talker", kind="acp", command=ACP)
    session = await admin.post("sessions", project_id=(await admin.project_in(repo))["id"], agent="talker")
    edit = {"type": "diff", "path": str(repo.path / "stats.py"), "oldText": "", "newText": "Theirs"}
    call = {"toolCallId": "c", "title": "Write", "kind": "edit", "content": [edit]}
    asks = f"say(ask('session/request_permission', toolCall={call}, options=OPTIONS)['optionId'])"
    await admin.post(f"sessions/{session['id']}/prompt", text=f"update('tool_call', **{call}); {asks}")
    question = await question_in(admin, session)
    repo.write({"stats.py": "# Mine"})
    await admin.post(f"sessions/{session['id']}/permissions/{question['id']}", allow=True)
    messages = await admin.quiet(session)
    assert said(messages) == ["allow"]  # The id of its option that rejects.
    [tool] = [message for message in messages if message["role"] == "tool"]
    assert (tool["status"], "stats.py was changed" in tool["detail"]) == ("failed", True)


async def test_a_reply_survives_a_killed_server(tmp_path):
    with server_process(tmp_path, "--no-worker") as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            await admin.post("agents", name="acp", kind="acp", command=f"{ACP} {tmp_path}")
            session = await admin.post("sessions", agent="acp")
            messages = f"sessions/{session['id']}/messages"
            await admin.post(f"sessions/{session['id']}/prompt", text="Go\n\nsay('Half of it ' * 9); hear()")

            async def has_spoken():
                return "".join(said(await admin.items(messages)))

            await eventually(has_spoken)
            server.process.kill()
    with server_process(tmp_path, "--no-worker") as server:
        async with http_client(server.url) as http:
            messages = await Client(http, TOKEN).ask(session, "Go on\n\nsay(prompt.count('Half of' + ' it'))")
    assert (messages[1]["status"], messages[1]["text"][:10]) == ("interrupted", "Half of it")
    assert int(said(messages)[-1]) > 1
    assert not processes_with(f"ready {tmp_path}")


async def test_in_managed_mode_a_shell_sees_no_other_project(managed, admin, model):
    require_sandbox()
    mine, other = [await admin.post("projects", name=name) for name in ("Mine", "Other")]
    await admin.put(f"projects/{other['id']}/files?path=a", content="Theirs")
    model.script = [Call("shell", command=f"touch made; ls {managed}; cat {other['workspace']}/a"), "."]
    await admin.ask(await admin.post("sessions", project_id=mine["id"], mode="auto"), "Look")
    assert "Theirs" not in model.requests[-1].results[0]
    assert Path(mine["workspace"], "made").exists()


async def test_in_managed_mode_nothing_runs_without_the_sandbox(monkeypatch, server_in, repo):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    admin = await server_in("managed")
    project = await admin.post("projects", name="App")
    repo.git("clone", "-q", ".", project["workspace"])
    with ModelServer(Call("shell", command="touch made"), ".") as model:
        await admin.post("agents", name="a", model="scripted", base_url=f"{model.url}/v1")
        await admin.ask(await admin.post("sessions", project_id=project["id"], mode="auto"), "Go")
    assert "without the sandbox" in model.requests[-1].results[0]
    refusal = await admin.refused("POST", "runs", project_id=project["id"], goal="Fix", agent="a")
    assert "without the sandbox" in refusal
