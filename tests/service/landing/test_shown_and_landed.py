"""What lands or is pushed is exactly what the diff, the receipt and the request showed."""

import pytest

import gema0 as library
from gema0.proof.steps.hygiene.screening import screen
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from tests.support.checkout import Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.forge import forge
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, expect, shell, write

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lR4"
DRAFT = write("dump.txt", "private") + shell("echo '# private' >> stats.py")


async def test_a_request_holds_what_it_lists_and_nothing_under_or_between(repo, tmp_path, monkeypatch):
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        repo.git("fetch", "-q", "origin", "main:refs/remotes/origin/main")
        repo.git("config", "push.followTags", "true")
        repo.git("tag", "-am", "private", "mine")
        repo.commit({"unpushed.txt": "private"})
        repo.write({"notes.txt": "mine"})
        done = await run(repo, DRAFT, FIX + shell("rm dump.txt"), include_dirty=True)
        assert [file.path for file in done.verdict.files] == ["notes.txt", "stats.py"]
        assert "+mine" in gema0(repo.path, "diff", done.id).stdout
        assert "2 files changed" in (receipt := gema0(repo.path, "receipt", done.id).stdout)
        assert "land with it, and were not judged: notes.txt" in receipt

        assert (
            "1 commit of yours that main on origin lacks" in gema0(repo.path, "pr", done.id, status=2).stderr
        )
        assert server.remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
        gema0(repo.path, "update", done.id, "--into", "origin/main")
        gema0(repo.path, "pr", done.id)
    assert server.remote.git("diff", "--name-only", "main", done.branch).split() == ["notes.txt", "stats.py"]
    assert "2 files changed" in server.bodies[0] and "`notes.txt`: added" in server.bodies[0]
    assert "private" not in server.remote.git("log", "-p", "--all") and server.remote.git("tag") == ""


async def test_a_draft_never_lands_but_a_commit_that_the_result_keeps_does(repo):
    start = repo.git("rev-parse", "HEAD")
    done = await run(repo, write("kept", "1"), DRAFT, FIX + shell("rm dump.txt"))
    gema0(repo.path, "accept", done.id)
    assert repo.git("log", "--format=", "--name-only", f"{start}..").split() == ["stats.py", "kept"]
    assert "private" not in repo.git("log", "-p") and repo.git("diff", done.head) == ""
    assert gema0_json(repo.path, "accept", done.id)["how"] == "already"
    assert "merged branch" in gema0(repo.path, "clean").stdout


async def test_a_link_is_shown_with_its_target_and_may_not_lead_out_of_the_commit(repo):
    links = shell("ln -s ../../.aws/credentials out; ln -s tests/test_median.py in")
    done = await run(repo, FIX + links, expect("(link_outside)") + shell("rm out"))
    assert outcome(done) == ("done", 2) and "out" not in repo.files(f"{done.head}^")
    assert "`in`: added, a link to tests/test_median.py" in gema0(repo.path, "receipt", done.id).stdout
    (repo.path / "mine").symlink_to("/etc")
    with pytest.raises(library.InputError, match="mine: The file is a link to /etc"):
        await run(repo, FIX, include_dirty=True)


async def test_a_link_is_followed_as_the_system_would(repo, tmp_path):
    inside = {"a": "tests", "b": "a/test_median.py", "tests/up": "..", "c": "./tests/../stats.py", "d": "."}
    outside = {
        "e": "tests/up/..",
        "f": ".env",
        "g": ".git/config",
        "h": "h",
        "i": str(repo.path / "stats.py"),
    }
    for path, target in (inside | outside).items():
        (repo.path / path).symlink_to(target)
    head = repo.commit({".gitignore": ".env", ".env": ""})
    private_git = await PrivateGitDir.open(await Repository.open(repo.path), tmp_path / "git")
    findings = await screen(private_git, await private_git.changes(f"{head}^", head), head)
    assert [finding.path for finding in findings] == list(outside)


async def test_work_in_a_submodule_is_shown_and_screened(repo, tmp_path):
    inner = Checkout.create(tmp_path / "inner", {"value": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), "inner")
    repo.commit({})
    leaks = f"Path('inner/value').write_text({TOKEN[:9]!r} + {TOKEN[9:]!r})\n"
    done = await run(repo, FIX + leaks, expect("inner/value") + write("inner/value", "2\n"))
    assert outcome(done) == ("done", 2) and "+++ b/inner/value" in gema0(repo.path, "diff", done.id).stdout
    assert TOKEN not in repo.git("-C", "inner", "log", "-p", done.branch)
