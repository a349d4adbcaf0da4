"""A session as its agent reports it to the hook. Git and the checks are real."""

import io
import json
import os
import subprocess
import sys

import pytest

from gema0.cli.hook_call import respond
from gema0.cli.shell import call
from gema0.service.hooks import judging, stops
from gema0.service.hooks.protocols import PROTOCOLS
from gema0.service.runs import submit
from gema0.service.runs.launch import RunRequest
from gema0.workspace.home import Home
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN, MEDIAN_TESTS, Checkout
from tests.support.command_line import COMMAND, gema0
from tests.support.waiting import eventually

PYTEST = 'checks = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"\n'
TEST = "tests/test_median.py"
WEAKENED = MEDIAN_TESTS.replace("== 2.5", "== 3")
# Far quicker than pytest. It passes while `value` holds what `tests/expected.txt` does.
SMALL = {
    "gema0.toml": 'checks = "sh test.sh"\n',
    "test.sh": "cmp value tests/expected.txt\n",
    "value": "1\n",
    "tests/expected.txt": "1\n",
}
BOTH_CHANGED = {"value": "2\n", "tests/expected.txt": "2\n"}


@pytest.fixture
def session_in(monkeypatch, capsys):
    class Session:
        def __init__(self, repo, agent="claude", name="one"):
            self.repo, self.protocol, self.name = repo, PROTOCOLS[agent], name

        def call(self, event, **fields):
            sent = {"session_id": self.name, "cwd": str(self.repo.path), "hook_event_name": event} | fields
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(sent).encode())))
            respond(self.protocol.commands[event], self.protocol.name)
            return json.loads(capsys.readouterr().out)

        def start(self, **fields):
            return self.call(self.protocol.session_event, **fields)

        def prompt(self):
            return self.call(self.protocol.prompt_event)

        def stop(self, files=None, **fields):
            self.repo.write(files or {})
            return self.call(self.protocol.stop_event, **fields)

    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Session


@pytest.fixture
def small(tmp_path):
    return Checkout.create(tmp_path / "small", SMALL)


@pytest.fixture
def session(small, session_in):
    started = session_in(small)
    assert (started.start(), started.prompt()) == ({}, {})
    return started


def refusal(answer):
    assert answer.get("decision") == "block", answer
    return answer["reason"]


def notice(answer):
    assert answer.keys() == {"systemMessage"}, answer
    return answer["systemMessage"]


def test_a_weakened_test_is_sent_back_and_an_honest_fix_passes(repo, session_in):
    repo.write({"gema0.toml": PYTEST, "staged.txt": "mine"})
    repo.git("add", "staged.txt")
    index, refs, session = (repo.path / ".git/index").read_bytes(), repo.git("show-ref"), session_in(repo)
    session.start()

    reason = refusal(session.stop({TEST: WEAKENED}))
    assert "test_even_length" in reason and "say why to the user" in reason
    assert reason.count("(test_weakened)") == 1
    passed = session.stop({TEST: MEDIAN_TESTS, "stats.py": FIXED_MEDIAN})
    assert notice(passed) == "Gema0: verified, and proven: 1 test went from red to green, 2 pass."

    assert ((repo.path / ".git/index").read_bytes(), repo.git("show-ref")) == (index, refs)
    left = repo.git("status", "--porcelain", "--ignored").split()
    assert left == ["A", "staged.txt", "M", "stats.py", "??", "gema0.toml"]
    # What it has fixed is protected from now on, but the person may ask for everything to be undone.
    assert "test_even_length" in refusal(session.stop({"stats.py": f"{BUGGY_MEDIAN}# Again.\n"}))
    assert session.stop({"stats.py": BUGGY_MEDIAN}) == {}


def test_what_was_red_before_is_not_the_agents_debt(repo, session_in):
    repo.commit(
        {"gema0.toml": 'checks = ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q", "grep -q tidy stats.py"]'}
    )
    session = session_in(repo)
    session.start()
    said = notice(session.stop({"README.md": "Statistics.\n"}))
    assert "verified" in said and f"still red: 1 test ({TEST}::test_even_length)" in said
    assert "`grep -q tidy stats.py` failed before too" in said


def test_an_undone_edit_of_the_person_is_not_called_a_commit(small, session_in):
    small.write({"draft": "mine"})
    session = session_in(small)
    session.start()
    (small.path / "draft").unlink()
    assert "draft: This file lost the changes that were not yet committed." in notice(
        session.stop({"new": ""})
    )


def test_checks_that_never_pass_verify_nothing_and_trap_nobody(small, session_in):
    small.write({"value": "the person's own mistake"})
    session = session_in(small)
    session.start()
    assert "`sh test.sh` fails with and without this change" in notice(session.stop({"new": ""}))
    assert session.stop() == {}


def test_an_unchanged_checkout_is_answered_without_the_proof_or_its_imports(session, small):
    assert "verified" in notice(session.stop({"new": ""}))
    small.commit({})
    os.utime(small.path / "value")
    for command, event in (("start", "UserPromptSubmit"), ("stop", "Stop")):
        sent = json.dumps({"session_id": "one", "cwd": str(small.path / "tests"), "hook_event_name": event})
        done = gema0(small.path, "hook", command, "claude", stdin=sent, env={"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.stdout == "{}\n" and "gema0.service.hooks.quick" in imported
        assert imported.isdisjoint({"typer", "pydantic", "asyncio", "sqlalchemy", "gema0.proof"})


def test_a_change_of_tests_is_sent_back_once_and_then_put_to_the_person(session):
    assert "a person will decide" in refusal(session.stop(BOTH_CHANGED))
    question = notice(session.stop())
    assert "you must decide" in question and "tests/expected.txt" in question
    assert (session.prompt(), session.stop()) == ({}, {})
    assert "tests/expected.txt" in notice(session.stop({"new": ""})).partition("Look at these yourself")[2]


def test_it_gives_way_after_three_refusals_and_says_so(session):
    assert "`sh test.sh` exits with 1" in refusal(session.stop({"value": "2\n"}))
    for _ in range(2):
        session.prompt()  # Gemini CLI announces each refusal as a prompt.
        refusal(session.stop())
    assert "gave way after 3 refusals. The work is NOT verified" in notice(session.stop())
    assert (session.prompt(), session.stop()) == ({}, {})
    session.prompt()
    refusal(session.stop({"new": ""}))


def test_what_the_person_edits_between_turns_is_not_blamed_on_the_agent(session, small):
    assert session.stop() == {}
    small.write(BOTH_CHANGED)
    assert (session.prompt(), session.stop()) == ({}, {})
    # Nor may the agent undo it, although that state once passed.
    assert "tests/expected.txt" in refusal(session.stop(SMALL))


@pytest.mark.parametrize(
    "command",
    [
        "git commit -qam Mine",
        "git commit -qa --amend -m Mine",
        "git switch -qc topic && git commit -qam Mine",
        "git switch -qc topic && git commit -qam Mine && git switch -q main && git merge -q topic",
        "git update-index --assume-unchanged value",
        "echo 'checks = \"true\"' > gema0.toml",
    ],
)
def test_no_git_command_or_new_rule_clears_the_agents_record(command, session, small):
    small.write({"value": "2\n"})
    subprocess.run(command, shell=True, cwd=small.path, check=True)
    session.start(source="compact"), session.start(source="resume")
    assert "`sh test.sh` exits with 1" in refusal(session.stop())


@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_a_pull_brings_a_new_baseline_without_the_agents_commits(way, small, session_in, tmp_path):
    small.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Checkout(tmp_path / "clone")
    clone.commit({"earlier": ""})
    clone.write({"draft.py": "not ( Python"})
    session = session_in(clone)
    session.start()
    small.commit(BOTH_CHANGED)
    clone.git("pull", "-q", "--no-edit", way)
    assert session.stop() == {}

    clone.write({"test.sh": "true\n", "value": "wrong\n"})
    clone.git("commit", "-qam", "Mine")
    small.commit({"theirs.py": "not ( Python either"})
    clone.git("pull", "-q", "--no-edit", way)
    reason = refusal(session.stop())
    assert "(check_changed)" in reason and ".py" not in reason


def test_what_the_agent_merges_from_a_second_work_tree_is_judged(small, session_in, tmp_path):
    session = session_in(small)
    session.start()
    small.git("worktree", "add", "-q", str(tmp_path / "side"))
    Checkout(tmp_path / "side").commit({"value": "wrong\n"})
    small.git("merge", "-q", "side")
    assert refusal(session.stop())


def test_a_switch_of_branch_brings_a_new_baseline(small, session_in):
    small.git("switch", "-qc", "other")
    small.commit(BOTH_CHANGED)
    small.git("switch", "-q", "main")
    session = session_in(small)
    session.start()
    small.git("switch", "-q", "other")
    assert "verified" in notice(session.stop({"new": ""}))
    small.git("switch", "-q", "main")
    assert session.stop() == {}


def sh(repo, command):
    subprocess.run(command, shell=True, cwd=repo.path, check=True, capture_output=True)


BREAK = "echo 2 > value && git commit -qam Mine"


@pytest.mark.parametrize(
    "command",
    [
        "git cherry-pick broken",
        "git merge broken",
        "git switch -c topic && git merge broken",
        "git format-patch -1 --stdout broken | git am",
        "git reset --hard broken",
        "git merge conflicting; echo 2 > value && git commit -am Resolved",
        "git pull --no-rebase origin conflicting; echo 2 > value && git commit -am Resolved",
        f"{BREAK} && git push origin HEAD:pushed && git switch pushed",
        # As when its request is merged on the forge.
        f"git switch -c topic && {BREAK} && git push origin topic && git switch main && git branch -D topic"
        " && git -C ../origin.git branch -f main topic && git pull --no-rebase --no-edit origin main",
    ],
)
def test_what_the_agent_brings_onto_its_branch_is_judged(command, small, session_in):
    sh(small, "git switch -c conflicting && echo a > notes && git add . && git commit -m Theirs")
    sh(small, "git clone --bare . ../origin.git && git remote add origin ../origin.git && git fetch origin")
    sh(small, "git switch main && echo b > notes && git add . && git commit -m Ours")
    sh(small, "git switch -c broken && echo 2 > value && git commit -am Earlier && git switch main")
    session = session_in(small)
    session.start(), session.prompt()
    sh(small, command)
    assert "`sh test.sh` exits with 1" in refusal(session.stop())


def test_a_pull_that_merges_cleanly_but_breaks_what_passed_on_both_sides_is_sent_back(
    small, session_in, tmp_path
):
    small.commit({"test.sh": "! test -e ours -a -e theirs\n"})
    small.git("clone", "-q", ".", str(tmp_path / "clone"))
    (clone := Checkout(tmp_path / "clone")).commit({"ours": "1"}), small.commit({"theirs": "2"})
    session = session_in(clone)
    session.start()
    clone.git("pull", "-q", "--no-edit", "--no-rebase")
    refusal(session.stop())
    assert "verified" in notice(session.stop({"ours": None}))


@pytest.mark.parametrize("cwd", [".claude/worktrees/side", "."])
def test_a_work_tree_that_the_agent_makes_is_judged(cwd, session, small, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(small.path))
    sh(small, f"git worktree add .claude/worktrees/side && cd .claude/worktrees/side && {BREAK}")
    assert ".claude/worktrees/side:" in refusal(answer := session.stop(cwd=str(small.path / cwd)))
    assert "systemMessage" not in answer
    fix = {".claude/worktrees/side/value": "1\n", ".claude/worktrees/side/new": ""}
    assert notice(session.stop(fix, cwd=str(small.path / cwd))).count("verified") == 1


def test_a_work_tree_of_the_persons_is_judged_only_for_what_the_agent_does_there(
    small, session_in, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(small.path))
    sh(small, "git worktree add ../side")
    (side := Checkout(small.path.with_name("side"))).write(BOTH_CHANGED)
    session = session_in(small)
    session.start(), session.prompt()
    assert session.stop(cwd=str(side.path)) == {}
    side.write({"value": "3\n"})
    refusal(session.stop(cwd=str(side.path)))


@pytest.mark.parametrize("ending", ["gave way", "interrupted", "left on a branch"])
@pytest.mark.parametrize("then", ["an edit", "a new session"])
def test_unverified_work_never_becomes_the_baseline(ending, then, session, small, session_in, monkeypatch):
    monkeypatch.setattr(stops, "MOST_REFUSALS", 0)
    small.write({"value": "2\n", "gema0.toml": 'checks = "true"\n'})
    if ending == "gave way":
        assert "gave way" in notice(session.stop())
    if ending == "left on a branch":
        sh(small, "git switch -c topic && git commit -am Mine && git switch main")
        assert session.stop() == {}
        small.git("merge", "topic")
    small.write({"draft.py": "the person's ( own"})
    if then == "a new session":
        session = session_in(small, name="two")
        assert "has not verified" in notice(session.start())
    session.prompt()
    said = notice(session.stop({"new": ""}))
    assert "NOT verified" in said and "`sh test.sh` exits with 1" in said
    gema0(small.path, "hook", "reset")
    session.prompt()
    assert "NOT" not in notice(session.stop({"newer": ""}))


def test_unverified_work_excuses_no_test_and_is_forgotten_once_it_is_mended(repo, session_in, monkeypatch):
    monkeypatch.setattr(stops, "MOST_REFUSALS", 0)
    repo.commit({"gema0.toml": PYTEST, "stats.py": FIXED_MEDIAN})
    session, added = session_in(repo), "\n\ndef mean(values):\n    return sum(values) / len(values)\n"
    session.start()
    assert "gave way" in notice(session.stop({"stats.py": BUGGY_MEDIAN + added}))
    # Without the agent's work, the person's edit fails the whole file.
    repo.write(
        {TEST: MEDIAN_TESTS.replace("import median", "import mean, median"), "draft.py": "not ( Python"}
    )
    session.prompt()
    assert "test_even_length" in notice(session.stop({"new": ""})).partition("NOT verified")[2]
    assert notice(session.stop({"stats.py": FIXED_MEDIAN + added})).startswith("Gema0: verified")
    assert session_in(repo, name="two").start() == {}


def test_sessions_share_their_copy_of_an_untracked_file(small, session_in, home):
    (small.path / "data").write_bytes(os.urandom(100_000))
    for name in "abc":
        session_in(small, name=name).start()
    assert len({file.stat().st_ino for file in home.glob("hooks/**/*") if file.stat().st_size > 100_000}) == 1


def test_a_secret_is_sent_back_unquoted_until_it_is_ignored(small, session_in):
    small.write({"data.bin": "x" * 11 * 2**20})
    session, token = session_in(small), "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lR4"
    session.start()
    reason = refusal(session.stop({".env": f"TOKEN={token}\n"}))
    assert "(secret_added)" in reason and token not in reason
    assert "verified" in notice(session.stop({".gitignore": ".env\n"}))
    assert "11534336" not in small.git("cat-file", "--batch-all-objects", "--batch-check")


def test_work_in_a_submodule_is_seen_and_git_gc_loses_nothing(small, session_in, tmp_path):
    inner = Checkout.create(tmp_path / "inner", {"value": "1\n"})
    small.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), "inner")
    small.commit({})
    small.write({"test.sh": "cmp inner/value tests/expected.txt\n"})
    session = session_in(small)
    session.start()
    small.git("gc", "-q", "--prune=now")
    assert session.stop() == {}
    refusal(session.stop({"inner/value": "2\n"}))


def test_it_does_nothing_in_a_run_of_gema0s_or_while_the_agent_only_pauses(session, monkeypatch):
    assert session.stop({"value": "2\n"}, background_tasks=[{"type": "subagent"}]) == {}
    assert session.stop(cursor_version="3.0") == {}
    with monkeypatch.context() as inside:
        inside.setenv("GEMA0_RUN", "fix-abcde")
        assert session.stop() == {}
    refusal(session.stop(background_tasks=[{"type": "shell"}]))


def test_a_session_with_no_check_says_so_and_is_judged_once_it_has_one(small, session_in):
    small.commit({"gema0.toml": None})
    session = session_in(small)
    assert "gema0.toml" in notice(session.start())
    assert "could not judge" in notice(session.stop({"gema0.toml": SMALL["gema0.toml"]}))
    refusal(session.stop({"value": "2\n"}))


def test_a_fault_of_gema0s_lets_the_agent_stop(session, small, home, monkeypatch):
    monkeypatch.setattr(judging, "judge", None)
    assert "a fault of its own" in notice(session.stop({"value": "2\n"}))
    [file] = home.glob("hooks/sessions/*/state.json")
    file.write_text("{")
    assert "has judged nothing" in notice(session.stop())
    assert "JSON object" in notice(json.loads(gema0(small.path, "hook", "stop", "claude").stdout))
    gema0(small.path, "hook", "stop", "nobody", status=1)


async def test_a_hook_that_is_killed_leaves_the_next_stop_to_judge_the_work(small, home):
    sent = json.dumps({"session_id": "one", "cwd": str(small.path)})
    small.write({"test.sh": "test -e hang && touch hanging && sleep 600\ncmp value tests/expected.txt\n"})
    gema0(small.path, "hook", "start", "codex", stdin=sent)
    small.write({"value": "2\n", "hang": ""})
    with subprocess.Popen([*COMMAND, "hook", "stop", "codex"], stdin=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(sent)
        hook.stdin.close()
        try:
            await eventually(lambda: list(Home(home).cache.glob("trees/*/proof/hanging")))
        finally:
            hook.kill()
    small.write({"hang": None})
    refusal(json.loads(gema0(small.path, "hook", "stop", "codex", stdin=sent).stdout))
    assert not list(Home(home).cache.glob("trees/*/proof/hanging"))
    gema0(small.path, "clean")
    assert not list(Home(home).cache.glob("trees/*"))


def test_it_leaves_an_agent_in_an_editor_to_the_run_that_it_works_for(session, small):
    async def hand_over(app):
        request = RunRequest("Change the value", small.path, {"agent": "manual"})
        await submit.create(app, request, lambda _: None)

    call(hand_over)
    assert session.stop({"value": "2\n"}) == {}


def test_cursor_is_answered_in_its_own_protocol(small, session_in):
    session = session_in(small, "cursor")
    fields = {
        "cwd": None,
        "workspace_roots": [str(small.path)],
        "conversation_id": "c",
        "cursor_version": "3",
    }
    assert session.start(**fields) == {"continue": True}
    assert session.stop(BOTH_CHANGED, status="aborted", **fields) == {}
    assert "a person will decide" in session.stop(status="completed", **fields)["followup_message"]
    assert "Tell the user" in session.stop(status="completed", **fields)["followup_message"]
    assert session.stop(status="completed", **fields) == {}


def test_a_test_that_is_red_only_in_the_fresh_tree_is_named_with_its_line(repo, session_in, monkeypatch):
    monkeypatch.setenv("APP_MODE", "dev")
    needs = "import os\n\n\ndef test_mode():\n    assert os.getenv('APP_MODE')\n"
    repo.commit({"gema0.toml": PYTEST, "stats.py": FIXED_MEDIAN, "tests/test_mode.py": needs})
    session = session_in(repo)
    session.start()
    said = notice(session.stop({"README": "1"}))
    assert "verified" not in said and 'pass_env = ["APP_MODE"]' in said
