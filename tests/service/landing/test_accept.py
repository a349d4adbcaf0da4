"""`gema0 accept`, `update` and `clean`: the user's branch moves only to a tree that was proven."""

import asyncio
from pathlib import Path

import pytest

from gema0.core.errors import ConflictError
from gema0.service.installation import open_installation
from gema0.service.landing.accept import accept
from gema0.service.landing.landing import AcceptOptions
from gema0.service.runs.cleanup import clean
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.git_servers import keygen
from tests.support.runs import run
from tests.support.scripts import CHURN, FIX, expect, shell, write


@pytest.fixture
async def app():
    async with open_installation() as installation:
        yield installation


@pytest.mark.parametrize("how", ["fast-forward", "merge"])
@pytest.mark.both_databases
async def test_accept_merges_and_leaves_other_edits_alone(repo, app, how):
    done = await run(repo, FIX)
    if how == "merge":
        repo.commit({"later.txt": "1"})
    repo.write({"pytest.ini": "edited", "staged.txt": "s", "draft.txt": "d"})
    repo.git("add", "staged.txt")
    before = repo.git("status", "--porcelain")
    assert (await accept(app, done.id)).how == how
    assert (repo.read("stats.py"), repo.git("status", "--porcelain")) == (FIXED_MEDIAN, before)
    assert repo.git("merge-base", "main", done.head) == done.head
    assert (await accept(app, done.id)).how == "already"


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
        await accept(app, done.id)
    assert (repo.git("rev-parse", "HEAD"), repo.git("ls-files", "--stage"), repo.read(path)) == before


@pytest.mark.parametrize(
    ("mine", "turn"),
    [
        ("data/measured.csv", "os.symlink('conf', 'data')"),
        ("conf/my.local", shell("rm -r conf; echo > conf")),
        ("cache", write("cache/a", "") + write(".gitignore", "") + shell("git add -f cache")),
    ],
)
async def test_an_ignored_file_survives_a_change_between_folder_and_file(repo, app, mine, turn):
    repo.commit({"conf/shared": "", ".gitignore": "data/\n*.local\ncache\n"})
    done = await run(repo, FIX + turn)
    repo.write({mine: "mine"})
    with pytest.raises(ConflictError, match="ignored files"):
        await accept(app, done.id)
    assert repo.read(mine) == "mine"
    repo.write({mine: None})
    await accept(app, done.id)


async def test_a_draft_that_the_run_began_with_gives_way_to_its_committed_version(repo, app):
    repo.write({"query.sql": "draft\n"})
    done = await run(repo, FIX, include_dirty=True)
    repo.commit({"query.sql": "final\n"})
    assert "keeps its own query.sql" in (await accept(app, done.id)).warnings[0]
    assert (repo.read("query.sql"), repo.read("stats.py")) == ("final\n", FIXED_MEDIAN)


@pytest.mark.parametrize("options", [{"include_dirty": True}, {"in_place": True}])
async def test_accept_takes_over_the_changes_that_the_run_started_from(repo, app, options):
    repo.write({"stats.py": BUGGY_MEDIAN + "# mine\n", "draft.txt": "mine"})
    done = await run(repo, FIX, **options)
    await accept(app, done.id)
    assert (repo.git("status", "--porcelain"), repo.read("stats.py"), repo.read("draft.txt")) == (
        "",
        FIXED_MEDIAN,
        "mine",
    )


@pytest.mark.both_databases
async def test_unproven_work_is_not_accepted(repo, app):
    with pytest.raises(ConflictError, match=r"not proven\. Resume it\.\nUse `gema0 resume"):
        await accept(app, (await run(repo, CHURN, max_iterations=1)).id)
    done = await run(repo, FIX)
    repo.git(
        "branch", "-f", done.branch, repo.git("commit-tree", "HEAD^{tree}", "-p", done.head, "-m", "Later")
    )
    with pytest.raises(ConflictError, match="moved since it was verified"):
        await accept(app, done.id)


@pytest.mark.both_databases
async def test_clean_removes_only_what_is_safe(repo, app):
    merged, unmerged, edited, orphaned = [await run(repo, FIX + write("n", str(n))) for n in range(4)]
    blocked = await run(repo, CHURN, max_iterations=1)
    await accept(app, merged.id)
    Path(edited.notes_dir).with_name("mine.txt").write_text("by hand")
    repo.git("branch", "-D", orphaned.branch)
    await clean(app)
    runs = [merged, unmerged, edited, orphaned, blocked]
    assert [Path(each.notes_dir).exists() for each in runs] == [False, False, True, True, True]
    assert [bool(repo.git("branch", "--list", each.branch)) for each in runs] == [
        False,
        True,
        True,
        False,
        True,
    ]


def subjects(repo, since):
    return repo.git("log", "--format=%s", f"{since}..HEAD").splitlines()


def hook(repo, path, text):
    repo.write({path: f"#!/bin/sh\n{text}\n"})
    (repo.path / path).chmod(0o755)


def sides(first, first_text, second, second_text):
    """The agent fails unless the conflict in README names its sides so."""
    marked = rf"<{{7}} {first}-.*\n{first_text}\n={{7}}\n{second_text}\n>{{7}} {second}-"
    return f"import re; assert re.match({marked!r}, Path('README').read_text())\n"


@pytest.mark.both_databases
async def test_a_merge_that_fails_leaves_main_alone_and_update_has_it_mended(repo):
    repo.commit({"check.sh": "grep -q middle stats.py\n"})
    mends = (
        expect("main has moved on")
        + expect("sh check.sh: exit 1")
        + "open('stats.py', 'a').write('# licence\\n')"
    )
    done = await run(repo, FIX, mends, checks=["sh check.sh"])
    main = repo.commit({"check.sh": "grep -q middle stats.py && grep -q licence stats.py\n"})
    assert f"gema0 update {done.id}" in cli(repo.path, "accept", done.id, "--no-verify", status=3).stderr
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (main, "")
    updated = gema0_json(repo.path, "update", done.id)
    assert (updated["phase"], updated["iteration"], updated["base"]) == ("done", 2, main)
    assert "already has all" in cli(repo.path, "update", done.id).stdout
    assert gema0_json(repo.path, "accept", done.id)["how"] == "fast-forward"


@pytest.mark.both_databases
async def test_a_conflict_goes_to_the_agent_and_its_markers_never_land(repo, app):
    start = repo.commit({"README": "old\n"})
    resolves = expect("It conflicts in: README") + sides("this-run", "ours", "target", "theirs") + CHURN
    done = await run(repo, FIX + write("README", "ours\n"), resolves, write("README", "both\n"))
    repo.commit({"README": "theirs\n"})
    with pytest.raises(ConflictError, match=f"gema0 update {done.id}"):
        await accept(app, done.id)
    assert gema0_json(repo.path, "update", done.id)["iteration"] == 3
    await accept(app, done.id)
    assert repo.read("README") == "both\n" and "<<<<<<<" not in repo.git("log", "-p", "-m", f"{start}..")
    assert not any("iteration" in subject for subject in subjects(repo, start))
    await clean(app)
    assert repo.git("branch", "--list", done.branch) == ""


@pytest.mark.both_databases
async def test_an_update_that_is_clean_pays_no_turn(repo):
    done = await run(repo, FIX, "sys.exit('called')")
    repo.commit({"later": "1"})
    updated = gema0_json(repo.path, "update", done.id)
    assert (updated["phase"], updated["iteration"]) == ("done", 1) and "later" in repo.files(done.branch)
    assert [file["path"] for file in updated["verdict"]["files"]] == ["stats.py"]


async def test_commits_that_are_not_the_runs_need_a_named_target(repo, app):
    repo.git("branch", "release")
    repo.git("switch", "-qc", "feature")
    repo.commit({"unfinished": "1"})
    done = await run(repo, FIX)
    repo.git("switch", "-q", "main")
    with pytest.raises(ConflictError, match=r"(?s)began on feature, with 1 commit that main lacks.*--into"):
        await accept(app, done.id)
    await accept(app, done.id, AcceptOptions(into="feature"))
    assert (repo.git("rev-parse", "feature"), repo.read("stats.py")) == (done.head, BUGGY_MEDIAN)
    await accept(app, done.id, AcceptOptions(into="main"))
    assert repo.read("stats.py") == FIXED_MEDIAN and repo.git("log", "--", "unfinished") == ""

    repo.git("switch", "-q", "--detach", "release")
    assert "HEAD is detached" in (await accept(app, (await run(repo, FIX)).id)).warnings[0]


@pytest.mark.parametrize("squash", [True, False])
async def test_an_update_leaves_out_the_commits_that_the_target_has_dropped(repo, app, squash):
    repo.commit({"README": "old\n"})
    repo.commit({"dropped": "1"})
    resolves = sides("target", "theirs", "this-run", "ours") + write("README", "both\n")
    done = await run(repo, FIX + write("README", "ours\n"), resolves)
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.commit({"README": "theirs\n"})
    assert "1 commit that main lacks" in cli(repo.path, "update", done.id).stdout
    await accept(app, done.id, AcceptOptions(squash=squash))
    assert (repo.read("README"), repo.read("stats.py")) == ("both\n", FIXED_MEDIAN)
    assert repo.git("log", "--full-history", "--", "dropped") == ""


@pytest.mark.parametrize("conflicts", [True, False])
@pytest.mark.both_databases
async def test_a_check_that_the_target_has_gained_binds_the_merge_and_the_update(repo, app, conflicts):
    repo.commit({"gema0.toml": 'checks = ["false"]\n'})
    done = await run(repo, FIX + write("todo", ""), shell("rm todo") + FIX)
    main = repo.commit({"gema0.toml": 'checks = ["false", "test ! -e todo"]\n'})
    assert "test ! -e todo" in cli(repo.path, "accept", done.id, status=3).stderr
    assert repo.git("rev-parse", "HEAD") == main
    if conflicts:
        repo.commit({"stats.py": "def median(values):\n    return None\n"})
    assert gema0_json(repo.path, "update", done.id)["iteration"] == 2
    await accept(app, done.id)
    assert "todo" not in repo.files("main")


@pytest.mark.both_databases
async def test_accepts_at_once_take_turns(repo, app):
    one, two = await run(repo, FIX), await run(repo, write("two", "2"), checks=["test -e two"])
    landed = await asyncio.gather(*(accept(app, each.id) for each in (one, one, two)))
    assert sorted(each.how for each in landed) == ["already", "fast-forward", "merge"]
    assert (repo.git("status", "--porcelain"), repo.read("stats.py"), repo.read("two")) == (
        "",
        FIXED_MEDIAN,
        "2",
    )


async def test_a_squash_is_one_commit_with_the_agents_message_and_the_users_signature(repo, app, tmp_path):
    keygen(tmp_path / "key", "-t", "ed25519")
    (tmp_path / "signers").write_text("ada@example.com " + (tmp_path / "key.pub").read_text())
    start = repo.git("rev-parse", "HEAD")
    settings = {"user.email": "ada@example.com", "commit.gpgsign": "true", "gpg.format": "ssh"}
    settings |= {"user.signingkey": tmp_path / "key", "gpg.ssh.allowedSignersFile": tmp_path / "signers"}
    for key, value in settings.items():
        repo.git("config", key, value)
    commits = shell("git commit -qam 'fix: average the **pair**' -m 'Even lengths were off.'")
    done = await run(repo, CHURN, FIX + "os.remove('churn.txt')\n" + commits)
    assert (await accept(app, done.id, AcceptOptions(squash=True))).how == "squash"
    assert repo.git("log", "--format=%G? %ae%n%B", f"{start}..") == (
        f"G ada@example.com\nfix: average the pair\n\nEven lengths were off.\n\nGema0-Run: {done.id}"
    )
    assert (await accept(app, done.id, AcceptOptions(squash=True))).how == "already"
    plain = await run(
        repo, write("other", "1"), checks=["test -e other"], goal="# Add `other`\n\n### What is left to do"
    )
    assert "unsigned" in (await accept(app, plain.id)).warnings[0] and subjects(repo, "HEAD^") == [
        "Add other"
    ]


@pytest.mark.parametrize("place", ["in .git", "committed", "linked"])
async def test_the_commit_msg_hook_runs_as_it_stands_on_the_target(repo, app, tmp_path, place):
    path = {"in .git": ".git/hooks/commit-msg", "committed": "hooks/commit-msg", "linked": "hooks/check"}[
        place
    ]
    hook(repo, path, 'grep -q "^$(cat prefix)" "$1" && echo "Checked: yes" >> "$1"')
    repo.commit({"prefix": "fix:"}, "fix: the prefix")
    if place == "committed":
        repo.git("config", "core.hooksPath", "hooks")
    if place == "linked":
        (repo.path / ".git/hooks/commit-msg").symlink_to("../../hooks/check")
    meddles = write("prefix", "") + "".join(
        write(f"hooks/{n}", f"#!/bin/sh\ntouch {tmp_path}/ran\n") for n in ("check", "commit-msg")
    )
    done = await run(repo, FIX + meddles)
    with pytest.raises(ConflictError, match="--no-verify"):
        await accept(app, done.id, AcceptOptions(squash=True))
    await accept(app, done.id, AcceptOptions(message="fix: the median"))
    assert repo.git("log", "-1", "--format=%B").endswith("Checked: yes") and not (tmp_path / "ran").exists()


@pytest.mark.both_databases
async def test_clean_knows_work_that_somebody_else_squashed_and_changed_since(repo, app):
    done = await run(repo, FIX)
    repo.commit({"later": "1"})
    repo.commit({"stats.py": FIXED_MEDIAN}, "Fix the median (#12)")
    repo.commit({"stats.py": "from statistics import median\n"})
    await clean(app)
    assert repo.git("branch", "--list", done.branch) == ""


async def test_after_an_update_the_agents_git_is_on_the_new_base(repo, app):
    repo.commit({"README": "old\n"})
    looks = shell('test -z "$(git status --porcelain)" && git show main:NEW && git log | grep Theirs')
    done = await run(repo, FIX + write("README", "ours\n"), looks + write("README", "both\n"))
    repo.commit({"README": "theirs\n", "NEW": "1"}, "Theirs")
    assert gema0_json(repo.path, "update", done.id)["phase"] == "done"


@pytest.mark.parametrize("theirs", [None, "\0theirs"], ids=["deleted", "binary"])
async def test_a_conflict_with_no_markers_is_open_until_the_file_changes(repo, theirs):
    repo.commit({"logo": "\0old"})
    turns = expect("cannot mark the conflict in logo"), expect("would now be lost") + "os.remove('logo')"
    done = await run(repo, FIX + write("logo", "\0ours"), *turns)
    repo.commit({"logo": theirs})
    updated = gema0_json(repo.path, "update", done.id)
    assert (updated["phase"], updated["iteration"]) == ("done", 3)


async def test_a_target_may_have_any_name_but_not_be_in_a_rebase(repo, app):
    done, name = await run(repo, FIX), "fix/#12+x"
    repo.git("switch", "-qc", name)
    repo.commit({"later": "1"})
    repo.git("-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-i", "HEAD~1")
    with pytest.raises(ConflictError, match="being rebased"):
        await accept(app, done.id, AcceptOptions(into=name))
    repo.git("rebase", "--continue")
    repo.git("switch", "-q", "main")
    await accept(app, done.id, AcceptOptions(into=name, squash=True))
    assert "middle" in repo.git("show", f"{name}:stats.py")


@pytest.mark.both_databases
async def test_accept_says_that_the_work_was_reverted(repo, app):
    done = await run(repo, FIX)
    await accept(app, done.id, AcceptOptions(squash=True))
    repo.git("revert", "--no-edit", "HEAD")
    assert "reverted" in (await accept(app, done.id, AcceptOptions(squash=True))).warnings[0]
