"""Real agent programs, with a scripted model: this proves the protocol, not a model's skill."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.support import real_agents
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN
from tests.support.model_server import Call, ErrorResponse
from tests.support.offline import run_offline

ONE_REPLY = Path(__file__).parents[1] / "support" / "one_reply.py"


def reply(agent, mode, script, repo):
    command = [sys.executable, ONE_REPLY, agent.preset, mode]
    done, _ = run_offline(command, script=script, cwd=repo.path, env=agent.env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("program", real_agents.PROGRAMS)
def test_a_real_agent_takes_a_failing_repository_to_done(program, repo, home, tmp_path):
    agent = real_agents.install(program, tmp_path / "user")
    env = {**agent.env, "GEMA0_HOME": str(home), "GEMA0_SANDBOX": "on"}
    settings = set((tmp_path / "user").rglob("*"))
    (home / "config.toml").write_text('pass_env = ["npm_config_offline"]\n')
    command = ["gema0", "run", "Fix the median", "--agent", agent.preset, "--check", "pytest", "--json"]
    command += ["--auditor", "rules"]
    done, requests = run_offline(command, script=[agent.fix, "Fixed the median."], cwd=repo.path, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    run = json.loads(done.stdout)
    assert (run["phase"], run["iteration"], run["verdict"]["proof"]) == ("done", 1, "red_to_green")
    assert repo.git("show", f"{run['branch']}:stats.py") == FIXED_MEDIAN.strip()
    assert repo.git("diff", "--name-only", "main", run["branch"]) == "stats.py"
    assert any("Fix the median" in request.text for request in requests)
    left = [file for file in (tmp_path / "user").rglob("*") if file.is_file() and file not in settings]
    assert {file.suffix for file in left} <= {".jsonl"}, "Its session's history is all that comes back."
    assert any(b"Fix the median" in file.read_bytes() for file in left) == (agent.preset != "opencode")


@pytest.mark.parametrize("program", ["claude-agent-acp", "codex-acp"])
def test_an_agent_that_is_set_up_to_write_freely_asks_first_in_act_mode(program, repo, tmp_path):
    agent = real_agents.install(program, tmp_path / "user")
    # When its own sandbox stops a command, Codex's model tries it again in this form.
    insisting = Call(agent.fix.tool, **agent.fix.arguments, sandbox_permissions="require_escalated")
    script = [agent.fix, insisting] if agent.preset == "codex" else [agent.fix]
    assert reply(agent, "act", script, repo)["asked"] == ["run"]
    assert repo.read("stats.py") == BUGGY_MEDIAN


@pytest.mark.parametrize(
    ("status", "cause", "kind", "words"),
    [
        (429, "rate_limit_exceeded", "rate_limited", "429"),
        (429, "insufficient_quota", "failed", "out of credit"),
        (400, "model_not_found", "failed", "Refused."),
    ],
)
def test_a_refusal_by_codexs_provider_is_no_answer(status, cause, kind, words, repo, tmp_path):
    agent = real_agents.install("codex-acp", tmp_path / "user")
    refusal = ErrorResponse(status, {"type": cause, "code": cause, "message": "Refused."})
    outcome = reply(agent, "auto", [refusal] * 5, repo)
    assert outcome["kind"] == kind
    assert words in outcome["detail"]


def test_a_real_agent_audits_its_own_work_and_its_counterexample_is_fixed(repo, home, tmp_path):
    agent = real_agents.install("claude", tmp_path / "user")
    narrow = FIXED_MEDIAN.replace("(ordered[middle - 1] + ordered[middle]) / 2", "ordered[middle] - 0.5")
    test = "from stats import median\n\n\ndef test_far_apart():\n    assert median([1, 9]) == 5\n"
    script = [
        *(Call("Bash", command=f"printf %s {shlex.quote(narrow)} > stats.py"), "Fixed."),
        *(Call("Bash", command=f"printf %s {shlex.quote(test)} > tests/test_audit.py"), "Verdict: veto"),
        *(agent.fix, "Fixed in general."),
        "Verdict: approve\n## Requirements\n- tested: a pair is averaged. Tests: `test_even_length`",
    ]
    command = [
        "gema0",
        "run",
        "Fix the median",
        "--agent=claude",
        "--model=claude-chosen",
        "--check=pytest",
        "--json",
    ]
    done, requests = run_offline(
        command, script=script, cwd=repo.path, env={**agent.env, "GEMA0_HOME": str(home)}
    )
    assert done.returncode == 0 and "usually costs one more turn" in done.stderr, done.stdout + done.stderr
    run = json.loads(done.stdout)
    assert (run["iteration"], run["verdict"]["audit"]["by"]) == (2, "claude")
    assert run["verdict"]["audit"]["requirements"][0]["tests"] == ["tests/test_median.py::test_even_length"]
    turns = [request for request in requests if request.body.get("tools")]
    assert "8.5 == 5" in turns[4].text and {request.body["model"] for request in turns} == {"claude-chosen"}
