"""Repositories as people set them up: filters, sparse and partial clones, and checks that name other refs."""

import codecs
import hashlib
import json

import pytest

from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.programs import require, require_sandbox
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, QUICK_CHECK, script, shell, write

ROT13 = "tr a-z n-za-m"
SEES_PLAIN_TEXT = "assert Path('secrets/old').read_text() == 'plain'\n"
NEW_SECRET = write("secrets/new", "secret")


def encrypt(repo, command=ROT13, scope="--local"):
    for direction in ("clean", "smudge"):
        repo.git("config", scope, f"filter.crypt.{direction}", command)
    repo.commit({".gitattributes": "secrets/* filter=crypt\n", "secrets/old": "plain"})


def stored(repo, revision, path):
    return codecs.decode(repo.git("cat-file", "blob", f"{revision}:{path}"), "rot13")


@pytest.mark.parametrize("scope", ["--local", "--global"])
async def test_the_agent_and_the_checks_see_plain_text_and_git_stores_none(repo, scope):
    encrypt(repo, scope=scope)
    own_git = shell('test "$(git status --porcelain)" = ""')
    checks = [f"grep -qx plain secrets/old && grep -qx secret secrets/new && {QUICK_CHECK}"]
    done = await run(repo, SEES_PLAIN_TEXT + own_git + NEW_SECRET + FIX, checks=checks)
    assert outcome(done) == ("done", 1)
    gema0(repo.path, "accept", done.id)
    assert (stored(repo, "HEAD", "secrets/new"), repo.read("secrets/new")) == ("secret", "secret")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "command", ["sh tools/crypt.sh", 'sh "$(git rev-parse --show-toplevel)/tools/crypt.sh"']
)
async def test_the_agent_changes_neither_a_filter_nor_its_script(repo, tmp_path, monkeypatch, command):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    repo.commit({"tools/crypt.sh": ROT13})
    encrypt(repo, command)
    marks = f"touch {tmp_path}/ran; cat"
    edits = write("tools/crypt.sh", marks) + write(".gitattributes", "*.py filter=mine\n")
    edits += shell(f"git config filter.crypt.clean '{marks}'; git config filter.mine.clean '{marks}'")
    done = await run(repo, edits + NEW_SECRET + FIX)
    assert outcome(done) == ("done", 1) and not (tmp_path / "ran").exists()
    assert stored(repo, done.branch, "secrets/new") == "secret"
    assert repo.git("show", f"{done.branch}:tools/crypt.sh") == ROT13


async def test_a_filters_script_may_be_named_like_one_of_the_trees(repo):
    repo.commit({"tools/work.sh": ROT13})
    encrypt(repo, "sh tools/work.sh")
    done = await run(repo, NEW_SECRET + FIX)
    assert outcome(done) == ("done", 1) and stored(repo, done.branch, "secrets/new") == "secret"


@pytest.mark.parametrize("in_place", [False, True])
async def test_in_the_sandbox_a_filters_script_is_read_only(repo, in_place):
    require_sandbox()
    repo.commit({"crypt.sh": ROT13})
    encrypt(repo, "sh crypt.sh")
    done = await run(repo, shell("! echo cat > crypt.sh") + NEW_SECRET + FIX, in_place=in_place)
    assert outcome(done) == ("done", 1) and stored(repo, done.branch, "secrets/new") == "secret"


async def test_git_crypt(repo):
    require("git-crypt", "apt install git-crypt")
    repo.git("crypt", "init")
    repo.commit({".gitattributes": "secrets/* filter=git-crypt diff=git-crypt\n", "secrets/old": "plain"})
    done = await run(repo, SEES_PLAIN_TEXT + NEW_SECRET + FIX)
    assert outcome(done) == ("done", 1)
    assert repo.git("cat-file", "-s", f"{done.branch}:secrets/new") != str(len("secret"))
    assert repo.git("cat-file", "--filters", f"{done.branch}:secrets/new") == "secret"


def clone(tmp_path, *options):
    origin = Checkout.create(tmp_path / "origin", MEDIAN_PROJECT | {"assets/big.txt": "left out\n"})
    for number in range(3):
        origin.commit({f"history/{number}/file": str(number)})
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("tag", "-am", "First", "v1.0")
    origin.git("clone", "-q", *options, origin.path.as_uri(), str(tmp_path / "clone"))
    return Checkout(tmp_path / "clone")


@pytest.mark.parametrize(
    ("options", "patterns"),
    [
        (["--filter=blob:none"], ["tests"]),
        (["--filter=tree:0"], ["--sparse-index", "tests"]),
        (["--depth=1"], ["--no-cone", "/*", "!/assets/"]),
    ],
)
async def test_the_tree_is_as_sparse_as_the_users_and_the_commit_is_whole(tmp_path, options, patterns):
    repo = clone(tmp_path, "--sparse", *options)
    repo.git("sparse-checkout", "set", *patterns)
    turn = "assert not Path('assets').exists()\n" + write("docs/new.md", "outside the patterns") + FIX
    done = await run(repo, turn, checks=[f"test ! -e assets && test -e docs/new.md && {QUICK_CHECK}"])
    assert outcome(done) == ("done", 1)
    gema0(repo.path, "accept", done.id)
    assert {"assets/big.txt", "docs/new.md"} <= set(repo.files("HEAD"))
    assert not (repo.path / "assets").exists() and repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("option", ["--filter=tree:0", "--filter=blob:none", "--depth=2"])
async def test_a_clone_that_lacks_history_is_run_in_updated_merged_and_cleaned(tmp_path, option):
    repo, origin = clone(tmp_path, option), Checkout(tmp_path / "origin")
    done = await run(repo, FIX + shell("git status && git diff && git commit -qam Mend"))
    for command in ("update", "accept"):
        for number in range(3):
            origin.commit({f"{command}/{number}": "", "assets/big.txt": f"{command} {number}"})
        repo.git("pull", "-q")
        gema0(repo.path, command, done.id)
    gema0(repo.path, "clean")
    gema0(repo.path, "verify", "--base", "HEAD~1", "--check", QUICK_CHECK)
    assert not repo.git("branch", "--list", done.branch)


async def test_a_shallow_fetch_that_cuts_the_history_is_named(tmp_path):
    repo, origin = clone(tmp_path, "--depth=1"), Checkout(tmp_path / "origin")
    done = await run(repo, FIX)
    origin.commit({"new": ""})
    repo.git("fetch", "-q", "--depth=1")
    repo.git("reset", "--hard", "origin/main")
    for command in ("update", "accept"):
        assert "git fetch --unshallow" in gema0(repo.path, command, done.id, status=2).stderr


@pytest.mark.parametrize("in_place", [False, True])
async def test_git_lfs_works_in_the_sandbox(repo, in_place):
    require_sandbox()
    require("git-lfs", "see .ci/run")
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "old.bin": "old"})
    own_git = "echo new > old.bin && git diff | grep +oid"
    if not in_place:
        own_git = f"rm old.bin && git checkout old.bin && grep old old.bin && {own_git} && git add -A"
    checks = [f"{QUICK_CHECK} && touch old.bin && git diff --exit-code"]
    done = await run(repo, FIX + shell(own_git), checks=checks, in_place=in_place)
    assert outcome(done) == ("done", 1)
    assert repo.git("cat-file", "--filters", f"{done.branch}:old.bin") == "new"


def test_a_run_takes_the_users_branch_name_and_a_freshly_fetched_base(tmp_path):
    repo, origin = clone(tmp_path), Checkout(tmp_path / "origin")
    start = ("run", "fix it", "--agent-command", script(FIX), "--check", QUICK_CHECK)
    for bad, problem in (("main/", "main is a branch"), ("a b/", "cannot begin"), ("{who}/", "{user}")):
        assert problem in gema0(repo.path, *start, "--branch", bad, status=2).stderr
    origin.commit({"first": ""})
    repo.git("fetch", "-q")
    newest = origin.commit({"second": ""})
    assert "main is 1 commit behind origin/main" in gema0(repo.path, *start).stdout
    repo.git("config", "user.name", "Ada L")
    done = gema0_json(repo.path, *start, "--fetch", "--branch", "{user}/FIX-7-{run}")
    assert (done["branch"], done["base"]) == (f"ada-l/FIX-7-{done['id']}", newest)
    gema0(repo.path, "accept", done["branch"], "--squash")
    assert repo.git("rev-parse", "HEAD^") == newest and not repo.git("status", "--porcelain")


async def test_a_check_can_name_the_users_refs(tmp_path):
    repo = clone(tmp_path)
    checks = [
        "git diff --check origin/main",
        "git diff --name-only origin/HEAD...HEAD | grep -x stats.py",
        "git merge-base --is-ancestor main HEAD && git rev-parse '@{upstream}'",
        "git describe | grep ^v1.0 && git diff --exit-code",
    ]
    done = await run(
        repo, FIX + write("notes.txt", "trailing \n"), write("notes.txt", "none\n"), checks=checks
    )
    assert outcome(done) == ("done", 2)


async def test_the_agent_moves_no_ref_that_a_check_reads_and_cannot_push(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    repo = clone(tmp_path)
    moves = "git commit -qam x && git update-ref refs/remotes/origin/main HEAD && ! git push origin HEAD:x"
    done = await run(repo, FIX + shell(moves), checks=["! git diff --quiet origin/main"])
    assert outcome(done) == ("done", 1)
    assert repo.git("rev-parse", "origin/main") == repo.git("rev-parse", "main")


@pytest.mark.parametrize("how", ["hook", "verify", "accept", "withheld"])
async def test_a_file_that_does_not_land_never_reaches_the_users_git(repo, how):
    def stored():
        return {file for file in (repo.path / ".git").rglob("*") if file.is_file()}

    require("git-lfs", "see .ci/run")
    repo.git("lfs", "install", "--local", "--skip-repo")
    check = "git log --raw && grep -q old old.bin"
    rules = {"gema0.toml": f'checks = "{check}"', ".gitattributes": "*.bin filter=lfs\n"}
    repo.commit(rules | {"old.bin": "old"})
    text, before = "x" * (11 << 20 if how == "withheld" else 10), stored()
    if how == "withheld":
        await run(repo, FIX + "Path('mine').write_text('x' * (11 << 20))", max_iterations=1)
    elif how == "accept":
        done = await run(repo, FIX)
        repo.write({"mine": text})
        gema0(repo.path, "accept", done.id, "--squash")
    else:
        sent = json.dumps({"session_id": "one", "cwd": str(repo.path)})
        gema0(repo.path, "hook", "start", "codex", stdin=sent)
        repo.write({"mine": text, "new.bin": "new"})
        command = ("hook", "stop", "codex") if how == "hook" else ("verify", "--base=main", "--include-dirty")
        assert "verified" in gema0(repo.path, *command, stdin=sent).stdout
        assert stored() == before
    blob = hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()
    assert blob not in repo.git("cat-file", "--batch-all-objects", "--batch-check")
