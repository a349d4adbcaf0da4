"""A run's tree or branch is removed only once all that it holds can be brought back."""

import time
from pathlib import Path

import pytest

from gema0.service.installation import open_installation
from gema0.service.landing.accept import accept
from gema0.service.runs import cleanup, discarding, status
from tests.support.checkout import Checkout
from tests.support.command_line import gema0
from tests.support.runs import run
from tests.support.scripts import FIX, shell, write

# What a person or the agent leaves in the tree, and the command that prints it again.
LEFT = {
    "a stash": ("echo mine > pytest.ini; git stash -q -- pytest.ini", "git show stash:pytest.ini"),
    "the branch side": (
        "git switch -qc side; echo mine > s; git add s; git commit -qm s; git switch -q -",
        "git show side:s",
    ),
    "the tag v1": ("git tag -am mine v1; git pack-refs --all", "git tag -l --format='%(subject)' v1"),
    "commits": (
        "git switch -qd; echo mine > d; git add d; git commit -qm detached; git switch -q -",
        "git show $(git log -g --format=%H --grep=detached | head -1):d",
    ),
    "staged": ("echo mine > i; git add i; rm i", "git show :i"),
    "out/": ("mkdir out; echo mine > out/result", "cat out/result"),
    "local.cfg": ("echo mine > local.cfg", "cat local.cfg"),
    "nested/": (
        "git init -q nested; git -C nested commit -q --allow-empty -m mine",
        "git -C nested log --format=%s",
    ),
}


@pytest.fixture
async def app():
    async with open_installation() as installation:
        yield installation


@pytest.fixture
def repo(repo):
    repo.commit({".gitignore": "out/\nlocal.cfg\n", "local.cfg": "carried"})
    return repo


def in_tree(done, command):
    return Checkout(Path(done.notes_dir).parent).git("-c", f"alias.do=!{command}", "do")


@pytest.mark.parametrize("what", LEFT)
async def test_no_removal_takes_what_only_the_tree_holds(repo, app, what):
    done = await run(repo, FIX, carry=["local.cfg"])
    leave, read = LEFT[what]
    in_tree(done, leave)
    assert what in (await cleanup.clean(app)).kept[0]
    assert await cleanup.remove_old_trees(app, time.time() + 1) == 0
    await discarding.discard(app, done.id)
    await cleanup.clean(app)
    await discarding.undo(app, done.id)
    assert what in (await accept(app, done.id)).warnings[0]
    await cleanup.clean(app)
    repo.git("gc", "-q", "--prune=now")
    assert in_tree(done, read) == "mine"


async def test_a_tree_with_only_caches_and_saved_commits_goes(repo, app, home):
    caches = write("node_modules/a/b.js", "") + write("out/CACHEDIR.TAG", "") + write("__pycache__/a.pyc", "")
    done = await run(
        repo, FIX + shell("git commit -qam Fix") + caches, carry=["local.cfg"], setup="touch made"
    )
    assert (await accept(app, done.id)).warnings == () and not (home / "runs" / done.id).exists()


@pytest.mark.parametrize("why", ["update", "setup"])
async def test_what_a_tree_holds_outlives_its_being_made_anew(repo, why):
    done = await run(repo, FIX, write("more", "1"), carry=["local.cfg"])
    left = [each for name, each in LEFT.items() if name != "staged"]
    in_tree(done, "; ".join(leave for leave, _ in left))
    repo.commit({"later": "1"})
    gema0(
        repo.path,
        *(("update", done.id) if why == "update" else ("resume", done.id, "--setup=true", "--message=More")),
    )
    assert [in_tree(done, read) for _, read in left] == ["mine"] * len(left)


async def test_clean_keeps_the_edits_of_a_repository_that_has_moved(repo, app, tmp_path):
    edited, new, untouched = [await run(repo, FIX) for _ in range(3)]
    in_tree(edited, "echo mine > stats.py"), in_tree(new, "echo mine > new")
    repo.path.rename(tmp_path / "moved")
    assert (await cleanup.clean(app)).removed == [f"the work tree of {untouched.id}"]
    await discarding.discard(app, edited.id)
    assert Path(edited.notes_dir).with_name("stats.py").read_text() == "mine\n"


async def test_a_copy_of_the_branch_is_not_acceptance(repo, app):
    done = await run(repo, FIX)
    repo.git("update-ref", "refs/remotes/origin/try", done.head)
    repo.git("switch", "-qc", "try", done.branch)
    repo.commit({"experiment": "1"})
    await cleanup.clean(app)
    assert (await status.get_run(app, done.id)).accepted_into is None and repo.git(
        "branch", "-l", done.branch
    )
    repo.git("update-ref", "refs/remotes/origin/main", done.head)
    await cleanup.clean(app)
    assert (await status.get_run(app, done.id)).accepted_into == "origin/main"
