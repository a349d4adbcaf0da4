import asyncio
import shlex
import sys
import time
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from gema0.agents import json_lines
from gema0.agents.acp import agent
from gema0.agents.dialog import DialogHistory, Utterance
from gema0.agents.kinds import open_dialog
from gema0.core.agent import AgentSpec, Finished, Usage
from tests.support.waiting import eventually

PROGRAM = Path(__file__).parents[1] / "support" / "acp_agent.py"


def acp(start_up="ready", **fields):
    return AgentSpec(kind="acp", command=shlex.join([sys.executable, str(PROGRAM), start_up]), **fields)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_work_is_streamed_and_the_answer_is_the_last_message(desk):
    script = """
say("Let me look.")
update("tool_call", toolCallId="1", title="Read stats.py")
update("a_kind_from_the_future")
for total in 0.25, 0.75: update("usage_update", used=1, size=9, cost={"amount": total, "currency": "USD"})
say("Fixed: "); say("the rate limit in api.py.")
result["usage"] = {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10}"""
    assert await desk.turn(acp(), script) == Finished(message="Fixed: the rate limit in api.py.")
    assert desk.shown("text")[0] == "Let me look."
    assert desk.shown("tool") == ["Read stats.py"]
    assert desk.spent == Usage(input_tokens=7, output_tokens=3, cost_usd=0.75)


@pytest.mark.parametrize(("read", "written"), [(100, 15), (10, 15), (10, 10)])
async def test_cached_and_thought_tokens_count_once_however_the_agent_adds_them_up(desk, read, written):
    counts = {"inputTokens": read, "outputTokens": written, "totalTokens": 115, "thoughtTokens": 5}
    await desk.turn(acp(), f"result['usage'] = dict({counts}, cachedReadTokens=80, cachedWriteTokens=10)")
    assert desk.spent == Usage(input_tokens=100, output_tokens=15)


async def test_permission_is_chosen_by_kind_and_every_request_is_answered(desk):
    script = """
say([permit("edit"), ask("cursor/ask_question")["outcome"], ask("cursor/create_plan"), ask("vendor/new")])"""
    outcome = await desk.turn(acp(), script)
    assert outcome.message == str(["once", "skipped", {"outcome": "accepted"}, -32601])


async def test_huge_lines_junk_and_a_flood_on_stderr_do_no_harm(desk):
    script = r"""
os.write(1, b'Update available!\n\xff\xfe{broken\n[1]\n{"id": 2, "log": "no message"}\n\x1b[0m')
say("x" * 20_000_000)
sys.stderr.write("noise" * 2_000_000)
say(len(prompt))"""
    prompt = "y" * 5_000_000 + "\n\n" + script.strip()
    assert (await desk.turn(acp(), prompt)).message.endswith(f"x{len(prompt)}")
    assert len(desk.shown("text")[0]) == 20_000_000


async def test_a_line_past_the_limit_is_refused(desk, monkeypatch):
    monkeypatch.setattr(json_lines, "LONGEST_LINE", 2**20)
    assert "over 1 MiB" in (await desk.turn(acp(), "say('x' * 2**21)")).detail


@pytest.mark.parametrize(
    ("error", "kind", "words"),
    [
        ({"code": 429, "message": "Later."}, "rate_limited", "Later."),
        ({"code": -32603, "message": "No.", "data": {"errorKind": "rate_limit"}}, "rate_limited", "No."),
        ({"code": 429, "message": "insufficient_quota"}, "failed", "out of credit"),
        ({"code": -32000, "message": "No."}, "failed", "Run `opencode auth login`"),
        ("Not an object.", "failed", "Not an object."),
    ],
)
async def test_protocol_errors(error, kind, words, desk):
    outcome = await desk.turn(acp(name="opencode"), f"error = {error!r}")
    assert outcome.kind == kind
    assert words in outcome.detail


@pytest.mark.parametrize(
    ("offered", "mode", "is_confined", "chosen"),
    [
        ("acceptEdits default plan", "act", False, "default"),
        ("agent read-only agent-full-access", "plan", True, "read-only"),
        ("agent read-only agent-full-access", "auto", True, "agent-full-access"),
        ("agent read-only agent-full-access", "auto", False, "agent"),
        ("build plan", "act", False, "build"),
        ("agent plan ask", "plan", False, "plan"),
        ("ask plan agent", "auto", True, "agent"),
    ],
)
async def test_an_agents_own_mode_follows_the_sessions(offered, mode, is_confined, chosen, desk):
    desk.exec_env = desk.exec_env.with_env({"MODES": offered})
    if is_confined:
        desk.confine(readable=(desk.exec_env.path,))
    async with aclosing(open_dialog(acp())) as dialog:
        assert await dialog.reply("say(mode)", desk.context(mode=mode)) == Finished(message=chosen)


async def test_logging_in_never_waits_for_a_person(desk, monkeypatch):
    assert await desk.turn(acp("cursor_login"), "say('In.')") == Finished(message="In.")
    assert "not logged in" in (await desk.turn(acp("oauth-in-a-browser"))).detail
    monkeypatch.setattr(agent, "LOGIN_TIMEOUT", 0.1)
    desk.exec_env = desk.exec_env.with_env({"WAITS_FOR_A_BROWSER": "1"})
    assert "Run `agent login`" in (await desk.turn(acp("cursor_login", name="cursor"))).detail


async def test_an_agent_that_dies_while_its_child_holds_the_pipe(desk):
    outcome = await desk.turn(acp(), "os.system('sleep 100 & echo out of memory >&2'); os._exit(9)")
    assert outcome.detail == "The agent exited with status 9 before it answered (out of memory)."


async def test_programs_that_do_not_speak_acp(desk, monkeypatch):
    assert "not found" in (await desk.turn(AgentSpec(kind="acp", command="no-such-program"))).detail
    monkeypatch.setattr(agent, "START_TIMEOUT", 0.2)
    assert "speaks ACP" in (await desk.turn(AgentSpec(kind="acp", command="sleep 100"))).detail


async def test_cancelling_ends_an_agent_that_does_not_listen(desk):
    turn = asyncio.create_task(desk.turn(acp(), "say(os.getpid()); os.system('sleep 100')"))
    (pid,) = await eventually(lambda: desk.shown("text"))
    turn.cancel()
    await asyncio.wait([turn])
    assert turn.cancelled()
    await eventually(lambda: is_gone(int(pid)))


async def test_a_dialog_outlasts_an_abort_and_a_crash(desk):
    async with aclosing(open_dialog(acp(), DialogHistory([Utterance("user", "I am Ada.")]))) as dialog:
        waits = "say(os.getpid()); assert hear()['method'] == 'session/cancel'"
        replying = asyncio.create_task(dialog.reply(waits, desk.context()))
        (pid,) = await eventually(lambda: desk.shown("text"))
        replying.cancel()
        await asyncio.wait([replying])
        assert (await dialog.reply("say(os.getpid())", desk.context())).message == pid
        assert (await dialog.reply("os._exit(1)", desk.context())).kind == "failed"
        retold = (await dialog.reply("say(prompt)", desk.context(briefing="In a project."))).message
        assert "user: I am Ada." in retold and "In a project." in retold


async def test_modes_decide_permissions(desk):
    async def ask(permission):
        return permission.effect == "write"

    script = "say([permit(kind) for kind in ('read', 'edit', 'execute')])"
    async with aclosing(open_dialog(acp())) as dialog:
        for mode, chosen in {"act": ["once", "once", "allow"], "plan": ["once", "allow", "allow"]}.items():
            assert (await dialog.reply(script, desk.context(mode=mode, ask=ask))).message == str(chosen)


async def test_plan_mode_holds_for_an_agent_that_never_asks(desk, repo):
    desk.confine(writable=(repo.path,))
    async with aclosing(open_dialog(acp())) as dialog:
        for mode in ("plan", "auto"):
            assert await dialog.reply(f"os.system('touch {mode}')", desk.context(mode=mode)) == Finished()
    assert repo.git("status", "--porcelain") == "?? auto"


async def test_an_abort_answers_an_open_request_for_permission(desk):
    asked = asyncio.Event()

    async def ask(_):
        asked.set()
        await asyncio.Future()

    async with aclosing(open_dialog(acp())) as dialog:
        waits = "say(os.getpid()); send(id=0, method='session/request_permission', params={'options': []})\n"
        waits += "assert 'cancelled' in str([hear(), hear()])"
        replying = asyncio.create_task(dialog.reply(waits, desk.context(mode="act", ask=ask)))
        await asked.wait()
        replying.cancel()
        await asyncio.wait([replying])
        [pid] = desk.shown("text")
        assert (await dialog.reply("say(os.getpid())", desk.context(mode="act"))).message == pid


async def test_an_mcp_url_goes_only_to_an_agent_that_takes_one(desk):
    spec = acp(mcp={"docs": {"url": "https://docs.example/mcp"}})
    assert "Give mcp.docs a command" in (await desk.turn(spec, "say('In.')")).detail
    desk.exec_env = desk.exec_env.with_env({"TAKES_HTTP": "1"})
    assert await desk.turn(spec, "say('In.')") == Finished(message="In.")


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("Error: RetriableError: [unavailable] PING timed out", "rate_limited", "PING timed out"),
        ("Error: NonRetriableError: Provider Error", "failed", "Provider Error"),
        ("Upgrade your plan to continue", "failed", "out of credit"),
        ("Please sign in to continue", "failed", "Run `agent login`"),
    ],
)
async def test_cursor_sends_its_failures_as_text(text, kind, words, desk):
    outcome = await desk.turn(acp(name="cursor"), f"say('Let me look.'); say('\\n\\n' + {text!r})")
    assert outcome.kind == kind and words in outcome.detail


@pytest.mark.parametrize(
    ("name", "script", "kind", "words"),
    [
        ("copilot", "say('Info: Retrying...'); say('Error: Last error: 429 No.')", "rate_limited", "429"),
        (
            "droid",
            "say('Error: 401 No.'); error = dict(code=-32603, message='Agent error')",
            "failed",
            "Run `droid`",
        ),
        ("pi", "say('pi v1.11.0')", "failed", "did not answer"),
    ],
)
async def test_a_failure_that_an_agent_passes_off_as_a_turn_is_one(name, script, kind, words, desk):
    outcome = await desk.turn(acp(name=name), script)
    assert outcome.kind == kind and words in outcome.detail


async def test_an_agent_that_never_asks_is_refused_in_act_mode(desk):
    async with aclosing(open_dialog(acp(name="pi"))) as dialog:
        assert "never asks" in (await dialog.reply("say('Done.')", desk.context(mode="act"))).detail


async def test_an_answer_that_quotes_such_a_failure_is_an_answer(desk):
    answer = 'The page now says "Please sign in to continue"'
    assert await desk.turn(acp(name="cursor"), f"say({answer!r})") == Finished(message=answer)


@pytest.mark.parametrize(
    "text", ["Selected model is at capacity.", "We're currently experiencing high demand"]
)
async def test_a_busy_codex_is_waited_for(text, desk):
    status = "update('session_info_update', _meta={'codex': {'threadStatus': {'type': 'systemError'}}})"
    for script in (f"{status}; say({text!r})", f"error = dict(code=-32603, message={text!r})"):
        assert (await desk.turn(acp(name="codex"), script)).kind == "rate_limited"


async def test_claude_reports_when_its_limit_ends(desk):
    limit = {"_claude/rateLimit": {"status": "rejected", "resetsAt": time.time() + 7200}}
    script = f"update('usage_update', _meta={limit}); error = dict(code=-32603, message='hit your limit')"
    assert (await desk.turn(acp(name="claude"), script)).retry_after == pytest.approx(7200, abs=300)
