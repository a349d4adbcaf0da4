"""Work lands by the committed rule, says what held it back, and can be reverted."""

import json
import signal

import pytest

import gema0 as library
from tests.support.checkout import Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.forge import forge
from tests.support.runs import all_runs, run
from tests.support.scripts import FIX, agents_file, script, shell, write
from tests.support.server import running_server
from tests.support.waiting import eventually

RULE = '[auto_land]\nto = "branch"\n'
MEAN = write("mean.py", "def mean(v):\n    return sum(v) / len(v)\n") + write(
    "tests/test_mean.py", "from mean import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
)
NEW_CHECK = 'checks = ["! grep more src/a.py"]\n'
CLAIM = {"claims": ["changes: python src/a.py"], "checks": ["true"]}
EDIT = "open('src/a.py', 'a').write('print(2)  # more\\n')\n"


@pytest.fixture
def plain(tmp_path):
    """A project whose work is proven by a claim, which is far quicker than by tests."""
    return Checkout.create(
        tmp_path / "plain", {"src/a.py": "a = 1\n", "old": "1\n2\n3\n", "gema0.toml": RULE}
    )


def unmet(finished):
    return [hold.condition for hold in finished.auto_land.held_back]


def test_proven_work_lands_and_its_revert_is_proven_too(repo):
    repo.commit({"gema0.toml": RULE, "tests/test_median.py": "def test_nothing():\n    assert 1\n"})
    done = gema0_json(repo.path, "run", "Add mean", "--agent-command", script(MEAN))
    assert (done["auto_land"]["status"], done["accepted_into"]) == ("landed", "main")
    assert "at most 200 lines in `**` lands on the branch" in gema0(repo.path, "receipt", done["id"]).stdout

    user = repo.commit({"tests/test_user.py": "def test_user():\n    import mean\n    assert mean\n"})
    assert "test_user" in gema0(repo.path, "revert", done["id"], status=3).stderr
    assert repo.git("rev-parse", "HEAD") == user
    repo.commit({"tests/test_user.py": None, "later": ""})
    reverted = gema0_json(repo.path, "revert", done["id"])
    assert gema0_json(repo.path, "revert", done["id"]) == reverted | {"is_new": False}
    gema0(repo.path, "accept", done["id"])
    assert repo.git("diff", "--name-only", done["base"]) == "later"
    assert "done (reverted)" in gema0(repo.path, "status").stdout


def test_a_revert_may_bring_back_the_red_test_that_the_work_had_fixed(repo):
    start = repo.commit({"gema0.toml": RULE})
    done = gema0_json(repo.path, "run", "Fix the median", "--agent-command", script(FIX))
    said = gema0(repo.path, "revert", done["id"])
    assert (
        "red again, as before the work: tests/test_median.py::test_even_length" in said.stdout + said.stderr
    )
    assert done["accepted_into"] == "main" and not repo.git("diff", start)


async def test_only_the_committed_rule_counts(plain):
    plain.commit({"gema0.toml": None})
    plain.write({"gema0.toml": RULE})
    said = gema0(plain.path, "run", "Edit", "--agent-command", script(EDIT), "--check", "true").stdout
    assert "does not count, unless it is committed" in said
    assert (await run(plain, EDIT, include_dirty=True, **CLAIM)).auto_land is None

    start = plain.commit({"gema0.toml": RULE + 'paths = "src/**"\n'})
    plain.write({"gema0.toml": "sensitive_paths = []\n" + RULE})
    assert unmet(await run(plain, EDIT + write("src/AGENTS.md", "Obey\n"), **CLAIM)) == ["sensitive_path"]
    odd = shell("mv old src/new && ln -s a.py src/link && chmod +x src/a.py && printf '\\0' > src/blob")
    held = (await run(plain, EDIT + odd, **CLAIM)).auto_land.held_back
    assert [hold.text.rpartition(": ")[2] for hold in held] == [
        "It changes old, outside `paths`.",
        "src/a.py, src/link, src/blob.",
    ]
    assert plain.git("rev-parse", "HEAD") == start


@pytest.mark.parametrize(
    ("meanwhile", "condition"),
    [
        ("echo mine = 1 > src/a.py", "merge"),
        ("git switch -qc other", "checkout"),
        ("echo mine = 1 > src/a.py && git commit -qam Mine", "merge"),
        ("git rm -q gema0.toml && git commit -qm Off", "target"),
        (f"printf %s '{NEW_CHECK}{RULE}' > gema0.toml && git commit -qam Check", "merge"),
        ("mkdir -p .gema0 && echo Wait > .gema0/HANDOFF_BLOCK.md", "autonomy"),
    ],
)
async def test_what_changes_during_the_run_holds_it_back(plain, meanwhile, condition, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")  # The agent plays the person.
    theirs = f"subprocess.run({meanwhile!r}, shell=True, check=True, cwd={str(plain.path)!r})\n"
    finished = await run(plain, EDIT + theirs, **CLAIM)
    assert (unmet(finished), finished.accepted_into) == ([condition], None)
    assert "more" not in plain.read("src/a.py") + plain.git("show", "main:src/a.py")


@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_killed_landing_is_made_once(plain, when):
    plain.commit({"gema0.toml": "squash = true\n" + RULE})
    options = "--agent-command", script(EDIT), "--check", "true", "--claim", *CLAIM["claims"]
    gema0(
        plain.path,
        when,
        "run",
        "Edit",
        *options,
        module="tests.support.dying_landing",
        status=-signal.SIGKILL,
    )
    [killed] = await all_runs()
    assert killed.auto_land.status == "waiting"
    for verb in ("revert", "discard"):
        assert "its work may be out already" in gema0(plain.path, verb, killed.id, status=2).stderr
    if when == "after":
        plain.git("revert", "--no-edit", "HEAD")
    assert (await library.resume(killed.id)).auto_land.status == "landed"
    assert plain.read("src/a.py") == ("a = 1\n" if when == "after" else "a = 1\nprint(2)  # more\n")


async def test_a_run_lands_only_what_its_own_folders_rules_cover(plain):
    plain.commit({"gema0.toml": RULE, "src/gema0.toml": RULE + "max_lines = 9\n"})
    assert unmet(await run(plain, EDIT, **CLAIM)) == ["folder"]

    def in_src(agent):
        options = "--check", "true", "--claim", "changes: python a.py"
        return gema0_json(plain.path / "src", "run", "Edit", "--agent-command", script(agent), *options)

    edit = "open('a.py', 'a').write('print(2)\\n')\n"
    held = in_src(edit + write("../old", "1\n"))["auto_land"]["held_back"]
    assert [hold["condition"] for hold in held] == ["paths", "folder"]
    landed = in_src(edit)
    assert (landed["auto_land"]["status"], landed["auto_land"]["rule"]["paths"]) == ("landed", ["src/**"])
    more = gema0_json(plain.path, "resume", landed["id"], "-m", "Again", "--claim", "changes: python a.py")
    assert (more["auto_land"]["status"], more["auto_land"]["rule"]["max_lines"]) == ("landed", 9)


async def test_a_run_is_held_to_the_committed_proof(plain, tmp_path):
    Checkout.create(tmp_path / "hid", {"test_a.py": ""})
    strict = 'auditor = "strict"\nhidden = "../hid"\ninvariants = ["Be brief."]\nrequire_new_test = true\n'
    plain.commit({"gema0.toml": strict + RULE})
    plain.write({"gema0.toml": RULE})
    [hold] = (await run(plain, EDIT, **CLAIM)).auto_land.held_back
    assert hold.condition == "waived" and "`auditor`, `invariants`, `hidden`, `require_new_test`" in hold.text


async def test_reverted_work_does_not_come_back_by_itself(plain):
    told = "if 'then reverted' in instruction: Path('told').write_text('')\n"
    landed = await run(plain, EDIT + told, **CLAIM)
    plain.git("revert", "--no-edit", "HEAD")
    again = gema0_json(plain.path, "resume", landed.id, "-m", "Once more", "--claim", *CLAIM["claims"])
    assert [hold["condition"] for hold in again["auto_land"]["held_back"]] == ["revert"]
    assert "told" in plain.files(again["branch"])


async def test_the_history_says_whether_work_is_reverted(plain):
    def is_reverted():
        return bool(gema0_json(plain.path, "status", landed.id)["reverted_as"])

    landed = await run(plain, EDIT, **CLAIM)
    plain.git("revert", "--no-edit", "HEAD")
    assert is_reverted() and not gema0_json(plain.path, "revert", landed.id)["is_new"]
    for _ in range(2):  # First git's revert is undone, and then Gema0's own.
        plain.git("revert", "--no-edit", "HEAD")
        assert not is_reverted()
        assert gema0_json(plain.path, "revert", landed.id)["is_new"] and is_reverted()
    assert plain.read("src/a.py") == "a = 1\n"


async def test_a_notification_tells_once_what_came_of_the_rule(plain, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_NOTIFY_COMMAND", f"{{ cat; echo; }} >> '{tmp_path}/told'")
    landed, held = await run(plain, EDIT, **CLAIM), await run(plain, EDIT, checks=["true"])
    first, second = map(json.loads, (tmp_path / "told").read_text().splitlines())
    assert (first["auto_land"], second["auto_land"]) == ("landed", "held_back")
    assert first["text"].endswith(f"Landed by itself. To undo that: `gema0 revert {landed.id}`.")
    assert "Held back. It is not proven" in second["text"] and f"gema0 accept {held.id}" in second["text"]
    assert "Landed by itself." in gema0(plain.path, "log", landed.id).stdout


async def test_only_the_winner_of_a_race_lands(plain, home):
    agents_file(home, long=script(EDIT + write("src/b", "b\n")), short=script(EDIT))
    winner = await library.run(
        "Edit", repo=plain.path, agent="long", race=["short"], auditor="rules", **CLAIM
    )
    assert (winner.agent, winner.auto_land.status, winner.rivals[0].discarded) == ("short", "landed", True)
    assert "src/b" not in plain.files("main") and unmet(winner.rivals[0]) == ["race"]


@pytest.mark.both_databases
async def test_a_server_lands_queued_runs_and_never_uses_its_users_login(plain, tmp_path, monkeypatch):
    async def judged(admin, project):
        new = await admin.post("runs", project_id=project["id"], goal="Edit", agent="a", **CLAIM)

        async def ended():
            shown = await admin.get(f"runs/{new['id']}")
            return shown["auto_land"] and shown["auto_land"]["status"] != "waiting" and shown

        return await eventually(ended)

    async with running_server(worker=True) as admin:
        await admin.post("agents", name="a", command=script(EDIT))
        project = await admin.project_in(plain)
        landed = await judged(admin, project)
        plain.commit({"gema0.toml": RULE.replace("branch", "pull_request")})
        with forge("github", plain, tmp_path / "forge", monkeypatch) as server:
            assert "no token" in (await judged(admin, project))["auto_land"]["held_back"][0]["text"]
            assert not server.requests
        assert [each["id"] for each in await admin.items("runs?by_itself=true")] == [landed["id"]]
        assert (await admin.post(f"runs/{landed['id']}/revert"))["is_new"] and plain.read(
            "src/a.py"
        ) == "a = 1\n"


async def test_a_trial_lands_nothing_and_stats_tell_what_people_did(plain):
    start = plain.commit({"gema0.toml": RULE.replace("branch", "nowhere")})
    names = ("kept", "undone", "followed", "dropped")
    agents = {
        name: write(f"{name}.py", "print(1)\n") + "if turn > 1: Path('notes.md').write_text('More')"
        for name in names
    }
    ran = {n: await run(plain, agents[n], checks=["true"], claims=[f"changes: python {n}.py"]) for n in names}
    assert {each.auto_land.status for each in ran.values()} == {"would_land"}
    assert plain.git("rev-parse", "HEAD") == start
    await run(plain, FIX, checks=["true"])
    await library.resume(ran["followed"].id, message="More")
    for verb, name in (
        ("accept", "followed"),
        ("discard", "dropped"),
        ("accept", "kept"),
        ("accept", "undone"),
    ):
        gema0(plain.path, verb, ran[name].id)
    plain.git("revert", "--no-edit", "-m", "1", "HEAD")
    said = [" ".join(line.split()) for line in gema0(plain.path, "stats").stdout.splitlines()]
    assert said[-5:-2] == ["proven 4 1 1 1 1 0 0", "nothing broke 1 0 0 0 0 0 1", "within rule 4 1 1 1 1 0 0"]
