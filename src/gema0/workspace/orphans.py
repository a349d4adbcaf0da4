"""Finds and ends processes by a tag in their environment, wherever they have wandered.

A tag reads `PROCESS/OWNER/SERIAL`: the Gema0 process, the run or session, and the one command.
"""

import itertools
import secrets
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import psutil

TAG = "GEMA0_PROCESS_TAG"
_serial = itertools.count()
_KILL_SECONDS, _GIT_SECONDS = 5.0, 2.0

# The reaper sleeps on a pipe that closes however this process ends, `kill -9` included.
_REAPER = (
    "import sys; sys.stdin.read(); sys.path[:] = sys.argv[2:];"
    "from gema0.workspace.orphans import end_tagged; end_tagged(sys.argv[1])"
)


@cache
def _this_process() -> str:
    return secrets.token_hex(8)


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _REAPER, f"{_this_process()}/*", *filter(None, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def new_tag(owner: str) -> str:
    _reaper()
    return f"{_this_process()}/{owner}/{next(_serial)}"


def owners_of_parents() -> set[str]:
    """Returns the runs and sessions that the processes above this one were started for."""
    owners = set[str]()
    for parent in psutil.Process().parents():
        with suppress(psutil.Error, OSError):
            owners.update(parent.environ().get(TAG, "").split("/")[1:2])
    return owners


def end_owned_by(owner: str) -> None:
    """End what an earlier holder of this run or session left behind."""
    end_tagged(f"*/{owner}/*")


def end_tagged(pattern: str, *, skip: Collection[int] = ()) -> None:
    started = time.monotonic()
    # A process may fork between the look and the kill, so look until none is left.
    while (found := _tagged(pattern, skip)) and (waited := time.monotonic() - started) < _KILL_SECONDS:
        for process in found:
            with suppress(psutil.Error):
                if waited < _GIT_SECONDS and process.name().partition("-")[0] == "git":
                    process.terminate()  # Killed, it would leave its locks behind.
                else:
                    process.kill()
        time.sleep(0.005)


def _tagged(pattern: str, skip: Collection[int]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for pid in set(psutil.pids()).difference(skip):
        with suppress(psutil.Error, OSError):
            if not _may_be_tagged(pid):
                continue
            process = psutil.Process(pid)
            if fnmatchcase(process.environ().get(TAG, ""), pattern):
                # A child may have cleared its environment.
                found.update([process, *process.children(recursive=True)])
    return found


def _may_be_tagged(pid: int) -> bool:
    """A quick test for the tag. Each handoff looks through all processes, and parsing their variables is slow."""
    if not psutil.LINUX:
        return True
    return TAG.encode() in Path(f"/proc/{pid}/environ").read_bytes()
