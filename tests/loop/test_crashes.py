"""Nothing is ever lost: the real program is killed, interrupted and starved, and then resumed."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

import gema0
from gema0.workspace import orphans
from tests.support.command_line import COMMAND, gema0_json, in_background, processes_with
from tests.support.command_line import gema0 as cli
from tests.support.programs import require, require_sandbox
from tests.support.runs import GOAL, all_runs, outcome, run
from tests.support.scripts import CHURN, FIX, HANG, QUICK_CHECK, report, script, write
from tests.support.waiting import eventually

# Taking over and preparing; four for each of two iterations; sealing.
STEPS = 2 + 2 * 4 + 1
COUNT = "open('turns.txt', 'a').write(f'{turn} ')\n"


def arguments(*turns):
    return ["run", GOAL, "--agent-command", script(*turns), "--check", QUICK_CHECK, "--json"]


@pytest.mark.parametrize("step", range(1, STEPS + 1))
@pytest.mark.parametrize("when", ["before", "after"])
async def test_killed_at_any_step_a_run_ends_the_same(repo, when, step):
    turns = COUNT + report(), COUNT + FIX + report()
    cli(repo.path, when, step, *arguments(*turns), module="tests.support.dying", status=-signal.SIGKILL)
    [crashed] = await all_runs()
    if step == STEPS:
        assert crashed.phase == ("done" if when == "after" else "review")
    saved = repo.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{crashed.branch}")
    done = await gema0.resume(crashed.id)
    assert outcome(done) == ("done", 2)
    assert repo.git("show", f"{done.branch}:turns.txt") == "1 2"
    assert repo.git("rev-list", "--count", f"main..{done.branch}") == "2"
    assert not saved or repo.git("merge-base", saved, done.head) == saved
    assert Path(done.notes_dir, "40_session_log.md").read_text().count(", iteration ") == 2


async def at_work(repo, home, env=None):
    """A run whose agent has made an edit, has started a child in another session, and hangs; only once."""
    marker = uuid.uuid4().hex
    # Backwards, so that only the child's own command line holds the marker.
    code = f"'import time; time.sleep(600) # ' + {marker[::-1]!r}[::-1]"
    child = f"subprocess.Popen([sys.executable, '-c', {code}], start_new_session=True)\n"
    first_time = (
        "if not Path('half.txt').exists():\n    " + child + "    " + write("half.txt", "half") + "    " + HANG
    )
    process = in_background(repo.path, *arguments(first_time + FIX), env=env)
    await eventually(lambda: list(home.glob("runs/*/work/half.txt")) and processes_with(marker))
    return process, (await all_runs())[0], marker


@pytest.mark.parametrize("sandbox", ["on", "off"])
async def test_after_kill_9_no_process_is_left_and_no_edit_is_lost(repo, home, sandbox):
    if sandbox == "on":
        require_sandbox()
    process, started, marker = await at_work(repo, home, {"GEMA0_SANDBOX": sandbox})
    process.kill()
    process.communicate()
    await eventually(lambda: not processes_with(marker))
    assert "gema0 resume" in cli(repo.path, "status", started.id).stdout
    done = await gema0.resume(started.id)
    assert outcome(done) == ("done", 1) and "half.txt" in repo.files(done.branch)


async def test_a_resume_ends_what_an_earlier_holder_left_running(repo):
    stopped = await run(repo, CHURN, FIX, max_iterations=1)
    stray = subprocess.Popen(["sleep", "600"], env=os.environ | {orphans.TAG: f"gone/{stopped.id}/0"})
    await gema0.resume(stopped.id)
    assert stray.wait(timeout=30) == -signal.SIGKILL


@pytest.mark.parametrize(("how", "status"), [("ctrl-c", 130), ("sigterm", 130), ("stop", 3)])
async def test_an_interrupted_run_saves_its_work_and_resumes(repo, home, how, status):
    process, started, marker = await at_work(repo, home)
    if how == "stop":
        assert gema0_json(repo.path, "stop", started.id)["reason"] == "stopped"
    else:
        process.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGTERM)
    printed = json.loads(process.communicate()[0])
    assert (process.returncode, printed["reason"], printed["iteration"]) == (status, "stopped", 0)
    assert "half.txt" in repo.files(started.branch)
    await eventually(lambda: not processes_with(marker))
    assert outcome(await gema0.resume(started.id)) == ("done", 1)


async def test_of_two_processes_that_resume_one_run_one_is_refused(repo):
    guard = "while not (notes / 'go').exists(): time.sleep(0.02)\n"
    stopped = await run(repo, COUNT, COUNT + guard + FIX, max_iterations=1)
    both = [in_background(repo.path, "resume", stopped.id) for _ in range(2)]
    await eventually(lambda: any(process.poll() for process in both))
    Path(stopped.notes_dir, "go").touch()
    errors = "".join(process.communicate()[1] for process in both)
    assert sorted(process.returncode for process in both) == [0, 2], errors
    assert "is at work" in errors
    assert repo.git("show", f"{stopped.branch}:turns.txt") == "1 2"


@pytest.mark.parametrize("damage", ["work tree", "run folder", "branch", "locks"])
async def test_a_resume_mends(repo, home, damage):
    stopped = await run(repo, CHURN, "assert Path('churn.txt').exists()\n" + FIX, max_iterations=1)
    folder = home / "runs" / stopped.id
    if damage == "branch":
        repo.git("branch", "-D", stopped.branch)
    elif damage == "locks":
        locks = [
            repo.path / ".git/index",
            repo.path / ".git/refs/heads" / stopped.branch,
            *folder.glob("ledger/*.index"),
        ]
        for lock in locks:
            Path(f"{lock}.lock").touch()
    else:
        shutil.rmtree(folder / "work" if damage == "work tree" else folder)
    done = await gema0.resume(stopped.id)
    assert outcome(done) == ("done", 2) and repo.git("rev-parse", f"{done.branch}^") == stopped.head


def test_a_full_disk_stops_the_run_and_loses_nothing(repo, home):
    unshare = [require("unshare", "apt install util-linux"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        require("a mount namespace", "sysctl kernel.apparmor_restrict_unprivileged_userns=0")
    folder = shlex.quote(str(home))
    fill = f"subprocess.run({f'head -c 32M /dev/zero > {folder}/filler'!r}, shell=True, stderr=subprocess.DEVNULL)\n"
    first_time = (
        "if not Path('half.txt').exists():\n    "
        + write("half.txt", "half")
        + "    "
        + fill
        + "    sys.exit()\n"
    )
    program = shlex.join(COMMAND)
    story = f"""
        mount -t tmpfs -o size=16m tmpfs {folder} || exit
        {program} {shlex.join(arguments(first_time + FIX))} >/dev/null; echo "status $?" >&2
        rm {folder}/filler
        {program} resume fix --json"""
    env = os.environ | {"GEMA0_SANDBOX": "off"}
    told = subprocess.run(
        [*unshare, "sh", "-c", story], cwd=repo.path, env=env, capture_output=True, text=True
    )
    assert "status 1" in told.stderr and "gema0 resume" in told.stderr and "Traceback" not in told.stderr, (
        told.stderr
    )
    done = json.loads(told.stdout)
    assert done["phase"] == "done" and "half.txt" in repo.files(done["branch"])
