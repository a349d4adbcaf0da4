"""`gema0 accept` is all or nothing, whatever is killed and however little room the disk has."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import COMMAND, gema0, in_background
from tests.support.programs import require_sandbox
from tests.support.runs import run
from tests.support.scripts import FIX, shell, write

MANY_KINDS = FIX + shell("rm -r conf gone; echo > conf; chmod +x stats.py") + write("gone/new/file", "1")
# git itself, but it kills processes once the branch is locked, or once it has moved.
KILLING_GIT = """\
import os, subprocess, sys
if "update-ref" not in sys.argv or "--stdin" not in sys.argv or os.path.exists({once!r}):
    os.execv({git!r}, sys.argv)
open({once!r}, "w").close()
git = subprocess.Popen([{git!r}, *sys.argv[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
for line in sys.stdin.buffer:
    if {when!r} == "before" and line == b"commit\\n":
        break
    git.stdin.write(line)
    answer = b"" if line.startswith(b"update") else git.stdout.readline()
    if answer == b"commit: ok\\n":
        break
    os.write(1, answer)
victims = {{"gema0": int(open({pid!r}).read()), "step": os.getppid(), "git": git.pid}}
for name in {victims!r}:
    os.kill(victims[name], 9)
if "step" not in {victims!r}:
    os.write(1, answer)
"""


@pytest.fixture
async def done(repo):
    repo.commit({"conf/inner/file": "1", "gone": "1"})
    return await run(repo, MANY_KINDS)


def litter(repo):
    locks = {file.name for file in (repo.path / ".git").rglob("*.lock")} - {"gema0-landing.lock"}
    return [*locks, *repo.path.rglob(".gema0-landing-*")]


def accept_and_kill(repo, done, folder, when, victims):
    names = {name: str(folder / name) for name in ("once", "pid")}
    text = KILLING_GIT.format(git=shutil.which("git"), when=when, victims=victims, **names)
    Checkout(folder).write(
        {"bin/git.py": text, "bin/git": f'#!/bin/sh\nexec "{sys.executable}" -S "$0.py" "$@"'}
    )
    (folder / "bin/git").chmod(0o755)
    process = in_background(repo.path, "accept", done.id, env={"PATH": f"{folder}/bin:{os.environ['PATH']}"})
    (folder / "pid").write_text(str(process.pid))
    process.communicate()
    return process.returncode


@pytest.mark.parametrize(
    ("when", "victims"),
    [
        ("after", ["gema0"]),
        ("before", ["step", "git"]),
        ("before", ["gema0", "step", "git"]),
        ("after", ["gema0", "step", "git"]),
    ],
)
async def test_a_killed_accept_needs_no_repair_by_hand(repo, done, tmp_path, when, victims):
    assert accept_and_kill(repo, done, tmp_path, when, victims) == (-9 if "gema0" in victims else 0)
    if "gema0" in victims:
        gema0(repo.path, "accept", done.id)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (done.head, "")
    assert litter(repo) == []


async def test_undoing_a_killed_accept_spares_what_was_edited_since(repo, done, tmp_path):
    accept_and_kill(repo, done, tmp_path, "before", ["gema0", "step", "git"])
    repo.write({"stats.py": "mine"})
    assert "stats.py" in gema0(repo.path, "accept", done.id, status=2).stderr
    assert (repo.git("status", "--porcelain"), repo.read("stats.py"), litter(repo)) == (
        "M stats.py",
        "mine",
        [],
    )


async def test_a_full_disk_leaves_the_checkout_as_it_was(repo, tmp_path):
    require_sandbox()
    done = await run(repo, FIX + write("a", "1") + "Path('large').write_text('x' * 100_000)")
    shutil.copytree(repo.path, tmp_path / "copy")
    # The same repository on a small disk, which has more room for each try.
    tries = """
        cp -a "$0/." . && cat /dev/zero > .git/filler
        for room in 0 40K 80K 400K; do
            truncate -s -$room .git/filler; "$@" 2>&1 | grep -o 'Nothing was merged\\|Merged into'
            git status --porcelain; find . -name '.gema0-landing-*' -o -name index.lock; git rev-parse HEAD
        done"""
    disk = ("--size", str(2 << 20), "--tmpfs", repo.path, "--chdir", repo.path)
    command = ["bwrap", "--dev-bind", "/", "/", *disk, "sh", "-c", tries, tmp_path / "copy"]
    said = subprocess.run([*command, *COMMAND, "accept", done.id], capture_output=True, text=True).stdout
    assert said.splitlines() == [*["Nothing was merged", done.base] * 3, "Merged into", done.head]
