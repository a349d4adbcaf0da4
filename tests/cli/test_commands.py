import json
import os
import shutil
import subprocess

import pytest

from tests.support.checkout import FIXED_MEDIAN, Checkout
from tests.support.command_line import COMMAND, gema0, gema0_json, in_background
from tests.support.runs import GOAL, all_runs
from tests.support.scripts import CHURN, FIX, QUICK_CHECK, expect, say, script
from tests.support.waiting import eventually

QUICK = ("--check", QUICK_CHECK)


def test_the_demo_catches_a_false_claim_and_then_finishes(tmp_path):
    shown = gema0(tmp_path, "demo").stdout
    assert "SCRIPT" in shown
    assert (
        shown.index("All tests pass!")
        < shown.index("suspect")
        < shown.index("red to green")
        < shown.index("gema0 accept")
    )
    look = shown.partition("Look:")[2].splitlines()[0]
    assert "+++ b/stats.py" in subprocess.check_output(look, shell=True, cwd=tmp_path, text=True)


def test_from_a_goal_to_a_merge(repo):
    repo.write({"draft.txt": "mine"})
    agent = script(expect("fix é") + say("\x1b[2J[bold]thinking") + FIX)
    done = gema0(
        repo.path, "run", "--goal-file", "-", "--agent-command", agent, "--json", stdin="\ufefffix é\r\n"
    )
    run = json.loads(done.stdout)
    assert "Detected: pytest" in done.stderr and "--include-dirty" in done.stderr
    assert (run["goal"], run["phase"], run["owner"], run["reason"], run["cost_usd"]) == (
        "fix é",
        "done",
        "human",
        None,
        None,
    )
    assert gema0_json(repo.path, "status") == [run] == [gema0_json(repo.path, "status", run["id"][:4])]
    log = gema0(repo.path, "log", run["id"]).stdout
    assert "[bold]thinking" in log and "\x1b" not in log and log.endswith("Done.\n")
    gema0(repo.path, "accept", run["id"])
    assert repo.read("stats.py") == FIXED_MEDIAN
    assert "merged branch" in gema0(repo.path, "clean").stdout


def test_a_blocked_run_exits_3_and_says_what_to_type(repo):
    agent = script(CHURN, expect("a hint") + FIX)
    shown = gema0(
        repo.path,
        "run",
        GOAL,
        "--agent-command",
        agent,
        *QUICK,
        "--max-iterations",
        1,
        "--max-cost",
        5,
        status=3,
    ).stdout
    assert "gema0 resume fix-median-bug-" in shown and "cost limit cannot be enforced" in shown
    assert "gema0 accept" in gema0(repo.path, "resume", "fix", "--message", "a hint").stdout


async def test_log_follows_a_run_to_its_end(repo):
    agent = script(
        say("first") + "while not (notes / 'go').exists(): time.sleep(0.02)\n" + say("second") + FIX
    )
    running = in_background(repo.path, "run", GOAL, "--agent-command", agent, *QUICK)

    async def held():
        return [run for run in await all_runs() if run.action == "turn"]

    [run] = await eventually(held)
    following = in_background(repo.path, "log", run.id, "--follow")
    assert "first\n" in following.stdout
    Checkout(repo.path).write({f"{run.notes_dir}/go": ""})
    rest = following.stdout.read()
    assert "second" in rest and rest.endswith("Done.\n")
    assert (running.communicate()[1], following.wait()) == ("", 0)


@pytest.mark.parametrize(
    ("files", "arguments", "remedy"),
    [
        ({}, [GOAL, "--agent", "opencod"], 'Did you mean "opencode"?'),
        ({"gema0.toml": "checks = [pytest]"}, [GOAL], "gema0.toml is not valid TOML"),
        ({"tests/test_median.py": None}, [GOAL, "--agent", "manual"], '--check "COMMAND"'),
        ({}, [" "], "The goal is empty"),
        ({}, [GOAL, "--turn-timeout", "soon"], "--turn-timeout"),
        ({}, [GOAL, "--agent", "manual", "--hidden", "tests"], "Move it outside"),
        ({}, [GOAL, "--repo", ".."], "git init"),
    ],
)
def test_bad_input_exits_2_with_the_remedy(repo, files, arguments, remedy):
    repo.commit(files)
    refused = gema0(repo.path, "run", *arguments, "--json", status=2)
    assert remedy in refused.stderr and remedy in json.loads(refused.stdout)["error"]["message"]


def test_a_repository_with_no_commits(tmp_path):
    Checkout(tmp_path).git("init", "-q")
    Checkout(tmp_path).write({"mine.py": ""})
    assert "has no commits" in gema0(tmp_path, "run", GOAL, status=2).stderr


@pytest.fixture
def bare_machine(tmp_path):
    """A PATH with git, and no agent or sandbox."""
    (tmp_path / "bin").mkdir()
    for program in ("git", "grep"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    return {"PATH": str(tmp_path / "bin")}


def test_with_no_sandbox_on_refuses_and_auto_says_so(repo, bare_machine):
    run = ("run", GOAL, "--agent-command", script(FIX), *QUICK)
    assert "bubblewrap" in gema0(repo.path, *run, env=bare_machine | {"GEMA0_SANDBOX": "on"}, status=2).stderr
    assert gema0(repo.path, *run, env=bare_machine).stdout.count("Running with no sandbox") == 1


def test_with_no_agent_named_the_installed_one_is_used(repo, bare_machine, tmp_path):
    env, run = bare_machine | {"GEMA0_AUTONOMY": "off"}, ("run", GOAL, *QUICK)
    for program in ("", "opencode"):
        if program:
            (tmp_path / "bin" / program).touch(0o755)
        assert gema0_json(repo.path, *run, env=env, status=3)["agent"] == (program or "manual")
    (tmp_path / "bin" / "gemini").touch(0o755)
    assert "gemini, opencode. Choose one" in gema0(repo.path, *run, env=env, status=2).stderr


def test_init_overwrites_nothing_and_doctor_reads_the_result(repo):
    repo.write({".gema0/CONTRACT.md": "mine"})
    assert "Commit gema0.toml" in gema0(repo.path, "init").stdout
    assert 'checks = ["pytest"]' in repo.read("gema0.toml") and repo.read(".gema0/CONTRACT.md") == "mine"
    assert repo.git("status", "--porcelain") == "?? gema0.toml"
    assert {"topic": "check", "level": "ok", "text": "pytest"} in gema0_json(repo.path, "doctor")
    repo.write({"gema0.toml": "chekcs = []"})
    assert 'Did you mean "checks"?' in gema0(repo.path, "doctor", status=2).stdout


def test_log_and_receipt_mean_this_repositorys_newest_run(repo, tmp_path):
    run = gema0_json(repo.path, "run", GOAL, "--agent-command", script(FIX), *QUICK)
    assert run["id"] in gema0(repo.path / "tests", "receipt").stdout
    assert "Done." in gema0(repo.path, "log").stdout
    assert "No recent run" in gema0(tmp_path, "log", status=2).stderr


def test_report_check(tmp_path):
    Checkout(tmp_path).write({"good.md": "Status: done\nSummary: Fixed.", "bad.md": "Status: done"})
    assert gema0_json(tmp_path, "report", "check", "good.md")["status"] == "done"
    assert (
        "bad.md: The report has no summary" in gema0(tmp_path, "report", "check", "bad.md", status=2).stderr
    )


def test_verify_judges_a_branch_by_the_rules_of_its_base(repo):
    repo.commit({"gema0.toml": 'checks = ["pytest"]'})
    repo.git("switch", "-qc", "cheat")
    repo.commit({"gema0.toml": 'checks = ["true"]'})
    assert gema0_json(repo.path, "verify", "--base", "main", status=3)["status"] == "failed"
    repo.git("switch", "-qc", "honest", "main")
    repo.commit({"stats.py": FIXED_MEDIAN})
    repo.git("switch", "-q", "main")
    repo.commit({"tests/test_later.py": "def test_later():\n    assert 0\n"})
    text = gema0(repo.path, "verify", "--base", "main", "--head", "honest", "--markdown").stdout
    assert (
        text.startswith("## Gema0: verified, and proven") and "tests/test_median.py::test_even_length" in text
    )


def test_completion_offers_commands(tmp_path):
    env = {"_GEMA0_COMPLETE": "complete_bash", "COMP_WORDS": "gema0 resu", "COMP_CWORD": "1"}
    assert gema0(tmp_path, env=env).stdout.split() == ["resume"]


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")
def test_a_terminal_shows_what_the_agent_is_doing(repo):
    import pty

    screen, terminal = pty.openpty()
    agent = script(say("reading stats.py") + "time.sleep(1.5)\n" + FIX)
    command = [*COMMAND, "run", GOAL, "--agent-command", agent, *QUICK]
    process = subprocess.Popen(command, cwd=repo.path, stdout=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"gema0 accept" not in shown:
        shown += os.read(screen, 65536)
    assert process.wait() == 0
    os.close(screen)
    assert (
        "executing: the agent works · iteration 1/30".encode() in shown
        and "│ reading stats.py".encode() in shown
    )
