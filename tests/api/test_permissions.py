"""A request for permission shows all that would happen to the real file, and allows just that."""

import pytest

from tests.api.test_sessions import ACP, question_in
from tests.support.model_server import Call

MANY = "".join(f"old({number})\n" + "same\n" * 99 for number in range(30))


def counts(diff):
    marks = [line[0] for line in diff.split("\n")[2:]]
    return marks.count("+"), marks.count("-")


def acp_edit(file, old, new, **raw):
    edit = {"type": "diff", "path": str(file), "oldText": old, "newText": new}
    call = {"toolCallId": "c", "title": "Edit", "kind": "edit", "content": [edit], "rawInput": raw}
    return (
        f"update('tool_call', **{call}); ask('session/request_permission', toolCall={call}, options=OPTIONS)"
    )


@pytest.fixture
async def session(admin, repo):
    (repo.path / "latin.txt").write_bytes("café\nthé\nlait\n".encode("latin-1"))
    repo.write({"many.py": MANY})
    return await admin.post("sessions", project_id=(await admin.project_in(repo))["id"])


async def answered(admin, session, allow):
    question = await question_in(admin, session)
    await admin.post(f"sessions/{session['id']}/permissions/{question['id']}", allow=allow)
    return question


async def test_the_builtin_agent_asks_with_the_whole_real_change(admin, model, session, repo):
    long, command = (
        "".join(f"line {n}\n" for n in range(5000)),
        f"echo {'a' * 15_000}; rm x; echo {'b' * 15_000}",
    )
    model.script = [
        Call("edit_file", path="many.py", old="old(", new="new(", everywhere=True),
        Call("write_file", path="latin.txt", content="tea\x1b[8m\n"),
        Call("write_file", path="long.txt", content=long),
        Call("shell", command=command),
        Call("edit_file", path="many.py", old="new(0)", new="newer(0)"),
        ".",
    ]
    await admin.post(f"sessions/{session['id']}/prompt", text="Go")
    assert counts((await answered(admin, session, True))["diff"]) == (30, 30)
    assert (await answered(admin, session, False))["diff"].endswith(
        "-caf\\xe9\n-th\\xe9\n-lait\n+tea\\x1b[8m"
    )
    assert counts((await answered(admin, session, False))["diff"]) == (5000, 0)
    assert command in (await answered(admin, session, False))["detail"]

    await question_in(admin, session)
    assert repo.read("many.py") == MANY.replace("old(", "new(")
    repo.write({"many.py": "new(0)\nmine\n"})
    await answered(admin, session, True)
    await admin.quiet(session)
    assert repo.read("many.py") == "new(0)\nmine\n"
    assert model.requests[-1].results[-1].startswith("CONFLICT: many.py was changed")


async def test_an_acp_agents_edit_is_shown_as_it_would_change_the_file(admin, session, repo):
    await admin.post("agents", name="talker", kind="acp", command=ACP)
    await admin.patch(f"sessions/{session['id']}", agent="talker")
    calls = [
        acp_edit(repo.path / "many.py", "old(", "new(", replace_all=True),
        acp_edit(repo.path / "latin.txt", None, "tea\n"),
        acp_edit(repo.path / "many.py", "not there", "x"),
    ]
    for call, expected in zip(calls, [(30, 30), (1, 3)], strict=False):
        await admin.post(f"sessions/{session['id']}/prompt", text=call)
        assert counts((await answered(admin, session, False))["diff"]) == expected
        assert counts((await admin.quiet(session))[-2]["diff"]) == expected
    assert "does not hold the text" in (await admin.ask(session, calls[2]))[-1]["detail"]
