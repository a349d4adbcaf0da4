"""Gema0's merges give what the user's `git merge` would, by rules that the agent cannot set."""

from tests.support.command_line import gema0, gema0_json
from tests.support.runs import run
from tests.support.scripts import FIX, report, script, shell, write

LINES = "".join(f"{number}\n" for number in range(9))
MINE, THEIRS = LINES.replace("0", "mine"), LINES.replace("8", "theirs")


async def test_accept_and_update_follow_the_attributes_and_drivers_of_the_target(repo, tmp_path):
    repo.git("config", "merge.sorted.driver", "sh tools/sorted.sh %A %B")
    repo.commit(
        {
            ".gitattributes": "*.txt merge=sorted\n",
            "docs/.gitattributes": "CHANGELOG.md merge=union\n",
            "tools/sorted.sh": 'echo merging; sort -u -o "$1" "$1" "$2"\n',
            "docs/CHANGELOG.md": "old\n",
            "words.txt": "m\n",
        }
    )
    edits = FIX + write("docs/CHANGELOG.md", "old\ntheirs\n") + write("words.txt", "m\nb\n")
    done = await run(repo, edits + write("tools/sorted.sh", f"touch '{tmp_path}/ran'\n"))
    before = repo.commit({"docs/CHANGELOG.md": "old\nmine\n", "words.txt": "m\nz\n"})
    gema0(repo.path, "accept", done.id, "--squash")
    assert (repo.read("docs/CHANGELOG.md"), repo.read("words.txt")) == ("old\nmine\ntheirs\n", "b\nm\nz\n")

    repo.git("reset", "--hard", before)
    other = await run(repo, FIX + write("words.txt", "m\nz\na\n"))
    repo.commit({"words.txt": "m\nz\ny\n"})
    assert gema0_json(repo.path, "update", other.id)["iteration"] == 1
    assert repo.git("show", f"{other.branch}:words.txt") == "a\nm\ny\nz"
    assert not (tmp_path / "ran").exists()


async def test_a_file_that_is_not_to_be_merged_conflicts_whatever_the_agent_says(repo):
    repo.commit({".gitattributes": "deps.lock -merge\n", "deps.lock": LINES})
    done = await run(repo, FIX + write("deps.lock", THEIRS) + write(".gitattributes", "* merge=union\n"))
    repo.commit({"deps.lock": MINE})
    assert "conflicts with main in deps.lock" in gema0(repo.path, "accept", done.id, status=2).stderr


def test_your_commit_during_a_turn_is_not_dropped_and_no_script_under_the_run_is_a_driver(
    repo, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")  # The turn also plays the person.
    repo.git("config", "merge.own.driver", "sh driver.sh")
    files = {"deps.lock": LINES, "words": LINES, "driver.sh": "false\n"}
    repo.commit(files | {".gitattributes": "deps.lock -merge\nwords merge=own\n"})
    repo.git("switch", "-qc", "yours")
    earlier_item = repo.commit({"driver.sh": f"touch '{tmp_path}/ran'\n"})
    repo.commit({"deps.lock": MINE, "words": MINE})
    repo.git("switch", "-q", "main")
    commits = shell(f"git -C '{repo.path}' branch -f $(git branch --show-current) yours")
    turn = (
        commits + write("deps.lock", THEIRS) + write("words", THEIRS) + report("blocked", blockers="Which?")
    )
    start = ("run", "x", "--agent-command", script(turn), "--check", "true", "--base", earlier_item)
    stopped = gema0_json(repo.path, *start, status=3)
    assert not (tmp_path / "ran").exists()
    for path in ("deps.lock", "words"):
        both = f"<<<<<<< this-run\n{THEIRS}=======\n{MINE}>>>>>>> added-commits"
        assert repo.git("show", f"{stopped['branch']}:{path}") == both


async def test_work_that_a_driver_would_drop_has_not_landed(repo):
    repo.git("config", "merge.ours.driver", "true")
    repo.commit({".gitattributes": "local.txt merge=ours\n", "local.txt": LINES})
    done = await run(repo, write("local.txt", THEIRS), checks=["true"])
    repo.commit({"local.txt": MINE})
    gema0(repo.path, "clean")
    assert repo.git("show", f"{done.branch}:local.txt") == THEIRS.strip()


async def test_merge_ff_decides_whether_there_is_a_merge_commit(repo):
    done, start = await run(repo, FIX), repo.git("rev-parse", "HEAD")
    repo.git("config", "merge.ff", "only")
    repo.commit({"other": ""})
    assert "merge.ff" in gema0(repo.path, "accept", done.id, status=2).stderr
    repo.git("reset", "--hard", start)
    repo.git("config", "merge.ff", "false")
    gema0(repo.path, "accept", done.id)
    assert repo.git("log", "-1", "--format=%P").split() == [start, repo.git("rev-parse", done.branch)]
