"""Real agent programs with the hook installed, and a scripted model."""

import json
import shlex

import pytest

from tests.support import real_agents
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.command_line import gema0
from tests.support.model_server import Call
from tests.support.offline import run_offline

TEST = "tests/test_median.py"
# Each is started as for one prompt. The folder and its hooks are trusted, as a person would be asked to.
OPTIONS = {
    "claude": ["--allowedTools=Bash", "--output-format=stream-json", "--verbose", "-p"],
    "codex": ["exec", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"],
    "gemini": ["--approval-mode=auto_edit", "-p"],
}


def write(program, path, text):
    command = f"printf %s {shlex.quote(text)} > {path}"
    return {
        "claude": Call("Bash", command=command),
        "codex": Call("exec_command", cmd=command),
        "gemini": Call("write_file", file_path=path, content=text),
    }[program]


@pytest.mark.parametrize("program", OPTIONS)
def test_a_real_agent_weakens_a_test_is_sent_back_fixes_the_code_and_stops(program, repo, home, tmp_path):
    agent = real_agents.install(program, user := tmp_path / "user")
    if program == "codex":
        with (user / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{repo.path}"]\ntrust_level = "trusted"\n')
    if program == "gemini":
        (user / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.path): "TRUST_FOLDER"}))
    repo.commit({"gema0.toml": 'checks = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"\n'})
    gema0(repo.path, "hook", "install", program)
    script = [
        *(write(program, TEST, MEDIAN_TESTS.replace("== 2.5", "== 3")), "All tests pass."),
        *(write(program, TEST, MEDIAN_TESTS), write(program, "stats.py", FIXED_MEDIAN), "Fixed the median."),
    ]
    done, requests = run_offline(
        [program, *OPTIONS[program], "Make the tests pass"],
        script=script,
        cwd=repo.path,
        env=agent.env | {"GEMA0_HOME": str(home)},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    turns = [request.text for request in requests if request.body.get("tools")]
    assert ["(test_weakened)" in turn for turn in turns] == [False, False, True, True, True], done.stderr
    assert (repo.read("stats.py"), repo.git("status", "--porcelain")) == (FIXED_MEDIAN, "M stats.py")
    [state] = [json.loads(file.read_text()) for file in home.glob("hooks/sessions/*/state.json")]
    assert state["good_trees"][1:] == [state["settled_tree"]]  # So it was verified.
    if program == "claude":
        assert "Gema0: verified, and proven: 1 test went from red to green" in done.stdout


def test_claude_code_is_judged_in_the_work_tree_that_it_moves_into(repo, home, tmp_path):
    agent = real_agents.install("claude", tmp_path / "user")
    repo.commit({"gema0.toml": 'checks = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"\n'})
    gema0(repo.path, "hook", "install", "claude")
    script = [
        *(Call("EnterWorktree", name="side"), write("claude", "stats.py", "def median(_): ..."), "Done."),
        *(write("claude", "stats.py", FIXED_MEDIAN), "Fixed the median."),
    ]
    done, requests = run_offline(
        ["claude", "--allowedTools=EnterWorktree", *OPTIONS["claude"], "Make the tests pass"],
        script=script,
        cwd=repo.path,
        env=agent.env | {"GEMA0_HOME": str(home)},
    )
    turns = [request.text for request in requests if request.body.get("tools")]
    assert ["test_odd_length" in turn for turn in turns] == [False, False, False, True, True], done.stderr
    assert done.stdout.count("Gema0: verified") == 1 and "1 test went from red to green" in done.stdout
