"""A run outlasts what the machine and the user's git do meanwhile."""

import asyncio
import io
import json
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

import gema0
from gema0.cli.live import View
from gema0.service.installation import open_installation
from gema0.service.runs import submit
from gema0.service.runs.launch import RunRequest
from gema0.service.scheduler import foreground
from tests.support.checkout import Checkout
from tests.support.command_line import gema0 as command
from tests.support.command_line import in_background
from tests.support.runs import GOAL, outcome, run
from tests.support.scripts import CHURN, FIX, QUICK_CHECK, report, script, write
from tests.support.waiting import eventually


def prune(repo):
    return f"git -C '{repo.path}' gc -q --prune=now"


async def test_git_gc_during_the_baseline_of_uncommitted_changes(repo, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    repo.write({"draft.txt": "uncommitted\n"})
    finished = await run(repo, FIX + report(), checks=[f"{prune(repo)}; {QUICK_CHECK}"], include_dirty=True)
    assert outcome(finished) == ("done", 1)
    assert repo.git("show", f"{finished.branch}:draft.txt") == "uncommitted"
    assert repo.git("for-each-ref", "refs/gema0") == ""


async def test_git_gc_all_through_a_run(repo):
    repo.write({"draft.txt": "uncommitted\n"})
    stop = repo.path.with_name("stop")
    pruning = subprocess.Popen(f"until test -e {stop}; do {prune(repo)} 2>&-; done", shell=True)
    try:
        finished = await run(repo, *[CHURN + report("partial")] * 2, FIX + report(), include_dirty=True)
    finally:
        stop.touch()
        pruning.wait()
    assert outcome(finished) == ("done", 3)
    repo.git("fsck", "--connectivity-only")


async def test_a_deleted_and_pruned_branch_is_made_again(repo):
    stopped = await run(repo, CHURN + report("blocked", blockers="Which?"), FIX + report())
    repo.git("branch", "-D", stopped.branch)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    finished = await gema0.resume(stopped.id)
    assert finished.phase == "done" and "churn.txt" in repo.files(finished.branch)


async def test_suspension_counts_toward_no_timeout_and_no_time_limit(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    began, woke = tmp_path / "began", tmp_path / "woke"
    turn = f"Path('{began}').touch()\nwhile not Path('{woke}').exists(): time.sleep(0.05)\n" + FIX + report()
    options = ["--check", QUICK_CHECK, "--max-time", "20s", "--turn-timeout", "15s", "--json"]
    process = in_background(repo.path, "run", GOAL, "--agent-command", script(turn), *options)
    await eventually(began.exists)
    tree = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for number, pause in ((signal.SIGSTOP, 21), (signal.SIGCONT, 0.5)):
        for each in tree:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)
        await asyncio.sleep(pause)
    woke.touch()
    finished = json.loads(process.communicate()[0])
    assert (finished["phase"], finished["iteration"]) == ("done", 1) and finished["seconds"] < 20


@pytest.mark.parametrize(("turn", "status"), [(FIX, 0), (report("blocked", blockers="Which?"), 3)])
def test_a_reader_that_leaves_changes_no_exit_status(repo, turn, status):
    process = in_background(repo.path, "run", GOAL, "--agent-command", script(turn), "--check", QUICK_CHECK)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", status)


async def test_a_reader_that_pauses_holds_up_no_run(repo):
    class Stalled(io.StringIO):
        def write(self, text):
            reading.wait()
            return super().write(text)

    reading = threading.Event()
    with View(stream := Stalled()) as view:
        try:
            async with open_installation() as app:
                request = RunRequest(GOAL, repo.path, {"checks": [QUICK_CHECK]}, script(FIX))
                [created] = await submit.create(app, request, view.echo)
                assert (await foreground.start(app, created.id, view.observe)).phase == "done"
        finally:
            reading.set()
    assert "Iteration 1" in stream.getvalue()


def test_a_process_that_is_suspended_in_a_write_is_named(repo, home):
    command(repo.path, "status")
    holds = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1])\n"
    holds += "db.execute('BEGIN IMMEDIATE'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holds, home / "gema0.db"], **pipes) as holder:
        holder.stdout.readline()
        holder.send_signal(signal.SIGSTOP)
        waiting = in_background(repo.path, "autonomy", "off")
        warning = waiting.stderr.readline()
        holder.kill()
    waiting.communicate()
    assert f"kill -CONT {holder.pid}" in warning and waiting.returncode == 0


async def test_a_run_follows_its_repository_to_a_new_place(repo, tmp_path):
    asked = await run(repo, CHURN + report("blocked", blockers="Which?"), FIX + report())
    done = await run(repo, write("other", "1"), checks=["test -e other"])
    moved = Checkout(repo.path.rename(tmp_path / "moved"))
    assert "--repo DIR" in command(tmp_path, "resume", asked.id, status=2).stderr
    command(tmp_path, "stop", asked.id)
    command(tmp_path, "resume", asked.id, "--repo", moved.path)
    command(moved.path, "accept", done.id)
    assert {"churn.txt"} <= set(moved.files(asked.branch)) and moved.read("other") == "1"


async def test_clean_removes_the_folders_of_a_deleted_repository(repo, tmp_path, home):
    await run(repo, FIX)
    await run(repo, report("blocked", blockers="Which?"))
    shutil.rmtree(repo.path)
    command(tmp_path, "clean", "--blocked")
    assert list((home / "runs").iterdir()) == []
