"""`gema0 accept` and `gema0 clean`."""

from pathlib import Path

import pytest

from gema0.core.errors import ConflictError
from gema0.service.installation import open_installation
from gema0.service.running import housekeeping
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN
from tests.support.runs import run
from tests.support.scripts import CHURN, FIX, write


@pytest.fixture
async def app():
    async with open_installation() as installation:
        yield installation


@pytest.mark.parametrize("how", ["fast-forward", "merge"])
async def test_accept_merges_and_leaves_other_edits_alone(repo, app, how):
    done = await run(repo, FIX)
    if how == "merge":
        repo.commit({"later.txt": "1"})
    repo.write({"pytest.ini": "edited", "staged.txt": "s", "draft.txt": "d"})
    repo.git("add", "staged.txt")
    before = repo.git("status", "--porcelain")
    assert (await housekeeping.accept(app, done.id)).how == how
    assert (repo.read("stats.py"), repo.git("status", "--porcelain")) == (FIXED_MEDIAN, before)
    assert repo.git("merge-base", "main", done.head) == done.head
    assert (await housekeeping.accept(app, done.id)).how == "already"


@pytest.mark.parametrize("mine", ["edited", "staged", "untracked", "ignored", "folder", "committed"])
async def test_accept_refuses_to_overwrite(repo, app, mine):
    done = await run(repo, FIX + write("new.txt", "theirs"))
    path = {"untracked": "new.txt", "ignored": "new.txt", "folder": "new.txt/x"}.get(mine, "stats.py")
    repo.write({path: "mine", ".git/info/exclude": "new.txt" * (mine == "ignored")})
    if mine == "staged":
        repo.git("add", path)
        repo.write({path: BUGGY_MEDIAN})
    if mine == "committed":
        repo.commit({})
    before = repo.git("rev-parse", "HEAD"), repo.git("ls-files", "--stage"), repo.read(path)
    with pytest.raises(ConflictError, match=path.split("/")[0]):
        await housekeeping.accept(app, done.id)
    assert (repo.git("rev-parse", "HEAD"), repo.git("ls-files", "--stage"), repo.read(path)) == before


@pytest.mark.parametrize("options", [{"include_dirty": True}, {"in_place": True}])
async def test_accept_takes_over_the_changes_that_the_run_started_from(repo, app, options):
    repo.write({"stats.py": BUGGY_MEDIAN + "# mine\n", "draft.txt": "mine"})
    done = await run(repo, FIX, **options)
    await housekeeping.accept(app, done.id)
    assert (repo.git("status", "--porcelain"), repo.read("stats.py"), repo.read("draft.txt")) == (
        "",
        FIXED_MEDIAN,
        "mine",
    )


async def test_unproven_work_is_not_accepted(repo, app):
    with pytest.raises(ConflictError, match=r"not proven\. Run `gema0 resume"):
        await housekeeping.accept(app, (await run(repo, CHURN, max_iterations=1)).id)
    done = await run(repo, FIX)
    repo.git(
        "branch", "-f", done.branch, repo.git("commit-tree", "HEAD^{tree}", "-p", done.head, "-m", "Later")
    )
    with pytest.raises(ConflictError, match="moved since it was verified"):
        await housekeeping.accept(app, done.id)


async def test_clean_removes_only_what_is_safe(repo, app):
    merged, unmerged, edited, orphaned = [await run(repo, FIX + write("n", str(n))) for n in range(4)]
    blocked = await run(repo, CHURN, max_iterations=1)
    await housekeeping.accept(app, merged.id)
    Path(edited.notes_dir).with_name("mine.txt").write_text("by hand")
    repo.git("branch", "-D", orphaned.branch)
    await housekeeping.clean(app)
    runs = [merged, unmerged, edited, orphaned, blocked]
    assert [Path(each.notes_dir).exists() for each in runs] == [False, False, True, True, True]
    assert [bool(repo.git("branch", "--list", each.branch)) for each in runs] == [
        False,
        True,
        True,
        False,
        True,
    ]
