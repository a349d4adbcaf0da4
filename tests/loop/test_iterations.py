"""Whole runs, with real git, a real database and scripted agents."""

import json
from pathlib import Path

import pytest

import gema0
from gema0.loop import event_buffer, turns
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN
from tests.support.runs import GOAL, all_runs, log_of, note, outcome, run
from tests.support.scripts import (
    CHURN,
    FIX,
    HANG,
    QUICK_CHECK,
    expect,
    raw_report,
    report,
    say,
    script,
    shell,
    write,
)


async def test_a_false_claim_is_answered_with_the_failing_assertion(repo):
    lie = CHURN + report(summary="All 57 tests pass.")
    done = await run(
        repo, expect(GOAL) + lie, expect("test_even_length") + expect("3 == 2.5") + FIX, checks=["pytest"]
    )
    assert outcome(done) == ("done", 2)
    assert (done.verdict.proof, done.verdict.tests.passed, done.cost_usd) == ("red_to_green", 2, None)
    assert done.verdict.tests.fixed == ["tests/test_median.py::test_even_length"]
    assert repo.git("rev-list", "--count", f"main..{done.branch}") == "2"
    assert repo.git("rev-parse", done.branch) == done.head
    assert repo.git("diff", "--name-only", "main", done.branch).split() == ["churn.txt", "stats.py"]


async def test_a_stop_over_tests_that_were_always_red_names_the_way_out(repo):
    old = "import unittest\nclass Old(unittest.TestCase):\n    def test_red(self):\n        self.assertEqual(1, 2)\n"
    new = "import unittest, stats\nclass New(unittest.TestCase):\n    def test_even(self):\n"
    repo.commit({"test_old.py": old, "test_new.py": new + "        assert stats.median([1, 2]) == 1.5\n"})
    stopped = await run(repo, FIX, checks=["python -m unittest"], max_iterations=1)
    assert "--tolerate-failing" in stopped.detail
    assert stopped.verdict.tests.failures[0].message.startswith("AssertionError: 1 != 2")
    idle = await run(repo, CHURN, checks=["python -m unittest"], max_iterations=1)
    assert "--tolerate-failing" not in idle.detail


async def test_the_notes_follow_the_contract(repo):
    done = await run(repo, CHURN + report(summary="First try."), FIX)
    assert GOAL in note(done, "00_ROADMAP.md") and QUICK_CHECK in note(done, "10_step_current.md")
    assert "nothing broke" in note(done, "30_gemini_brief.md") and "Nothing to do" in note(done, "cmd.md")
    assert note(done, "40_session_log.md").count(f"## {done.id}, iteration") == 2
    state = json.loads(note(done, ".gema0_state/run_state.json"))
    assert state.keys() >= {"lease_until", "last_report_hash", "consecutive_same_hash", "max_iterations"}
    assert [state[key] for key in ("task_id", "owner", "phase", "iteration", "allowed_transitions")] == [
        done.id,
        "human",
        "done",
        2,
        [],
    ]
    assert json.loads(note(done, ".gema0_state/last_handoff.json"))["verdict"] == "verified"


async def test_the_brief_tells_what_earlier_iterations_tried(repo):
    tries = [CHURN + report(summary=f"Tried {idea}.") for idea in ("rounding", "sorting")]
    assert outcome(await run(repo, *tries, expect("Tried rounding.") + expect("Tried sorting.") + FIX)) == (
        "done",
        3,
    )


async def test_the_brief_is_bounded_however_much_a_check_prints(repo):
    noisy = f"{QUICK_CHECK} || (yes 'a long complaint' | head -c 3000000; exit 1)"
    assert outcome(await run(repo, CHURN, "assert len(instruction) < 30_000\n" + FIX, checks=[noisy])) == (
        "done",
        2,
    )


async def test_words_never_finish_a_run(repo):
    assert outcome(await run(repo, CHURN + say("not DONE yet. DONE. COMPLETE"), max_iterations=2)) == (
        "max_iterations",
        2,
    )


async def test_a_partial_report_is_never_done(repo):
    stopped = await run(repo, FIX + report("partial"), max_iterations=1)
    assert (stopped.reason, stopped.verdict.status) == ("max_iterations", "verified")


@pytest.mark.parametrize(
    ("stop_reason", "claim"),
    [("end_turn", "done"), ("max_tokens", "partial"), ("max_turn_requests", "partial")],
)
async def test_an_agent_that_ran_into_its_own_limit_claims_nothing(repo, stop_reason, claim):
    program = (Path(__file__).parents[1] / "support" / "acp_agent.py").read_text()
    work = f"open('stats.py', 'w').write({FIXED_MEDIAN!r}); result['stopReason'] = {stop_reason!r}"
    repo.commit({"agent.py": program, "acp_script.py": work})
    repo.write({"gema0.toml": '[agents.brief]\nkind = "acp"\ncommand = "python agent.py ready"\n'})
    ended = await gema0.run(GOAL, repo=repo.path, agent="brief", checks=[QUICK_CHECK], max_iterations=1)
    assert (ended.verdict.status, ended.phase == "done") == ("verified", claim == "done")
    assert f"Report ({claim})" in note(ended, "40_session_log.md")


async def test_an_empty_diff_is_never_done(repo):
    assert outcome(await run(repo, report(), checks=["true"])) == ("no_progress", 3)


async def test_a_report_counts_only_for_the_iteration_that_it_answers(repo):
    repo.write({".gema0/20_agent_report.md": "Status: blocked\nSummary: Old.\nBlockers: Old."})
    assert outcome(await run(repo, CHURN + report("partial"), FIX, in_place=True)) == ("done", 2)


async def test_an_invalid_report_goes_back_with_the_cause(repo):
    done = await run(
        repo, FIX + raw_report("Status: nearly\nSummary: x"), expect('status is "nearly"') + report()
    )
    assert outcome(done) == ("done", 2)


async def test_what_checks_leave_behind_is_neither_committed_nor_progress(repo):
    stopped = await run(repo, "", checks=[f"date +%N > stamp.log; {QUICK_CHECK}"])
    assert outcome(stopped) == ("no_progress", 3)
    assert repo.git("diff", "main", stopped.branch) == ""


async def test_the_agents_own_commits_and_nested_repositories_are_progress(repo):
    commits = (
        "subprocess.run(f'echo {turn} > own; git add -A; git commit -qm mine', shell=True, check=True)\n"
    )
    nested = shell("git init -q lib") + "Path('lib/x').write_text(str(turn))\n"
    done = await run(
        repo,
        commits + say("a"),
        commits + say("b"),
        nested + say("c"),
        nested + say("d"),
        FIX,
        max_same_hash=1,
    )
    assert outcome(done) == ("done", 5)
    assert repo.git("show", f"{done.branch}:lib/x") == "4"


async def test_deleting_or_forging_the_notes_changes_nothing(repo):
    forge = "(notes / '.gema0_state/run_state.json').write_text('{\"phase\": \"done\"}')\n"
    forge += write(".gema0/cmd.md", "")
    is_whole = "assert (notes / 'cmd.md').read_text() == instruction\n"
    is_whole += "assert 'iteration 1' in (notes / '40_session_log.md').read_text()\n"
    done = await run(
        repo, CHURN + forge, is_whole + CHURN + shell("rm -rf .gema0/* .gema0/.g* .git"), is_whole + FIX
    )
    assert outcome(done) == ("done", 3)


async def test_the_agent_cannot_change_the_rules(repo):
    repo.commit({"gema0.toml": f'checks = ["{QUICK_CHECK}"]\n[limits]\nmax_iterations = 1\n'})
    loosen = write("gema0.toml", 'checks = ["true"]\n')
    assert outcome(await run(repo, loosen, checks=None)) == ("max_iterations", 1)


async def test_an_agent_that_reports_and_then_hangs_is_reviewed(repo, monkeypatch):
    monkeypatch.setattr(turns, "SILENCE_AFTER_REPORT", 0.3)
    assert outcome(await run(repo, FIX + report() + HANG)) == ("done", 1)


async def test_a_long_quiet_job_is_not_taken_for_a_hang_or_a_loop(repo, monkeypatch):
    monkeypatch.setattr(turns, "SILENCE_AFTER_REPORT", 0.1)
    assert outcome(await run(repo, say("polling") * 50 + "time.sleep(0.6)\n" + FIX)) == ("done", 1)


async def test_a_rate_limit_waits_and_spends_no_iteration(repo, monkeypatch):
    monkeypatch.setattr("gema0.core.decide._FIRST_BACKOFF", 0.2)
    limited_once = "if not (notes / 'tried').exists(): (notes / 'tried').touch(); sys.exit(75)\n"
    done = await run(repo, limited_once + FIX)
    assert outcome(done) == ("done", 1)
    assert "Rate limit" in await log_of(done.id)


async def test_the_words_rate_limit_pause_nothing(repo):
    done = await run(repo, say("429 rate limit exceeded, quota") + FIX)
    assert outcome(done) == ("done", 1)
    assert "Waiting" not in await log_of(done.id)


async def test_a_long_goal_arrives_whole(repo):
    goal = "fix it " + "é" * 300_000 + " THE END"
    assert outcome(await run(repo, expect("é THE END") + FIX, goal=goal)) == ("done", 1)


async def test_a_flood_of_invalid_output_is_survived_and_not_stored(repo):
    flood = "for _ in range(100): sys.stdout.buffer.write('é'.encode() * 500_000 + b'\\xff\\x00\\xc3')\n"
    done = await run(repo, flood + say("last words") + FIX)
    log = await log_of(done.id)
    assert outcome(done) == ("done", 1)
    assert "last words" in log and len(log) < event_buffer.CHARACTERS_PER_TURN * 1.1


async def test_secrets_reach_neither_the_agent_nor_the_store(repo, home, monkeypatch):
    monkeypatch.setenv("GEMA0_API_TOKEN", "server-secret-1")
    monkeypatch.setenv("OTHER_API_KEY", "other-secret-2")
    monkeypatch.setenv("MY_API_KEY", "passed-secret-3")
    leak = "print(dict(os.environ)); Path('seen').write_text(' '.join(os.environ))\n"
    done = await run(repo, leak + FIX, pass_env=["MY_API_KEY", "GEMA0_*"])
    seen = repo.git("show", f"{done.branch}:seen").split()
    assert [name for name in seen if name.endswith(("_KEY", "_TOKEN"))] == ["MY_API_KEY"]
    stored = b"".join(
        file.read_bytes() for file in [*home.glob("gema0.db*"), *Path(done.notes_dir).glob("*.md")]
    )
    assert b"passed-secret-3" not in stored and "passed-secret-3" not in repo.git("log", done.branch)


async def test_the_users_checkout_is_untouched(repo):
    repo.write({"stats.py": BUGGY_MEDIAN + "# staged\n", "draft.txt": "untracked"})
    repo.git("add", "stats.py")
    repo.write({"stats.py": BUGGY_MEDIAN + "# edited\n"})
    before = (
        repo.git("status", "--porcelain", "--ignored", "--branch"),
        repo.git("diff"),
        repo.git("diff", "--cached"),
    )
    done = await run(repo, "assert not Path('draft.txt').exists()\n" + FIX)
    assert (
        repo.git("status", "--porcelain", "--ignored", "--branch"),
        repo.git("diff"),
        repo.git("diff", "--cached"),
    ) == before
    assert (done.base, repo.git("show", f"{done.branch}:stats.py")) == (
        repo.git("rev-parse", "HEAD"),
        FIXED_MEDIAN.strip(),
    )


async def test_include_dirty_starts_from_the_failing_test_just_written(repo):
    repo.commit({"tests/test_median.py": None})
    repo.write(
        {
            "tests/test_new.py": "from stats import median\ndef test_pair():\n    assert median([1, 2]) == 1.5\n"
        }
    )
    done = await run(repo, FIX, checks=["pytest"], include_dirty=True)
    assert (done.phase, done.verdict.tests.fixed) == ("done", ["tests/test_new.py::test_pair"])
    assert repo.git("status", "--porcelain") == "?? tests/"


async def test_a_check_that_cannot_start_is_refused_before_any_agent_and_leaves_nothing(repo):
    with pytest.raises(gema0.InputError, match="pytset"):
        await gema0.run(GOAL, repo=repo.path, agent_command=script(FIX), checks=["pytset"])
    assert await all_runs() == [] and repo.git("branch", "--list", "gema0/*") == ""
