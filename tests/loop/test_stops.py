"""Every stop has its reason, keeps the work, and can be resumed."""

from pathlib import Path

import pytest

import gema0
from tests.support.runs import note, outcome, run
from tests.support.scripts import CHURN, FIX, HANG, QUICK_CHECK, expect, report, write

ON_A_HINT = "if 'use the middle' in instruction:\n    " + FIX


async def resumed(stopped, **options):
    assert stopped.owner == "human" and f"gema0 resume {stopped.id}" in stopped.detail
    return await gema0.resume(stopped.id, message="use the middle", **options)


async def test_max_iterations(repo):
    stopped = await run(repo, CHURN + ON_A_HINT, max_iterations=2)
    assert outcome(stopped) == ("max_iterations", 2)
    with pytest.raises(gema0.InputError, match="is a total"):
        await resumed(stopped, max_iterations=2)
    assert outcome(await resumed(stopped)) == ("done", 3)


async def test_going_back_and_forth_is_no_progress(repo):
    stopped = await run(repo, "Path('x').write_text(str(turn % 2)); print(turn)\n" + ON_A_HINT)
    assert outcome(stopped) == ("no_progress", 5)
    assert outcome(await resumed(stopped)) == ("done", 6)


async def test_the_same_report_and_failures_are_no_progress(repo):
    stopped = await run(repo, CHURN + report())
    assert outcome(stopped) == ("no_progress", 4) and "same report" in stopped.detail


async def test_the_same_brief_is_no_progress_whatever_else_changes(repo):
    stopped = await run(repo, CHURN + "print('idea', turn)")
    assert outcome(stopped) == ("no_progress", 6) and "same failures and advice" in stopped.detail


async def test_a_turn_that_runs_over_is_saved_and_judged(repo):
    stopped = await run(repo, FIX + HANG, report(), turn_timeout=2)
    assert (outcome(stopped), stopped.verdict.status) == (("timeout", 1), "verified")
    assert "middle" in repo.git("show", f"{stopped.branch}:stats.py")
    assert outcome(await resumed(stopped)) == ("done", 2)


async def test_max_time_ends_a_turn(repo):
    stopped = await run(repo, "if 'use the middle' not in instruction: " + HANG + FIX, max_time=3)
    assert stopped.reason == "max_time"
    assert (await resumed(stopped)).phase == "done"


async def test_a_check_that_hangs_fails(repo):
    stopped = await run(repo, FIX, checks=[f"{QUICK_CHECK} && sleep 600"], check_timeout=1, max_iterations=1)
    assert stopped.verdict.status == "failed" and stopped.verdict.checks[0].timed_out


async def test_the_agents_own_blocked(repo):
    stopped = await run(repo, report("blocked", blockers="Two tests contradict each other."), ON_A_HINT)
    assert outcome(stopped) == ("agent_blocked", 1) and "contradict" in stopped.detail
    assert outcome(await resumed(stopped)) == ("done", 2)


async def test_an_agent_that_crashes_keeps_its_work(repo):
    stopped = await run(repo, CHURN + "sys.exit('not logged in')", ON_A_HINT)
    assert outcome(stopped) == ("agent_failed", 1) and "not logged in" in stopped.detail
    assert "churn.txt" in repo.files(stopped.branch)
    assert outcome(await resumed(stopped)) == ("done", 2)


async def test_handoff_block_holds_back_the_next_instruction(repo):
    stopped = await run(repo, CHURN + write(".gema0/HANDOFF_BLOCK.md", "Wait for Anna."), FIX)
    assert outcome(stopped) == ("handoff_block", 1) and "Wait for Anna." in stopped.detail
    assert outcome(await resumed(stopped)) == ("handoff_block", 1)
    assert "iteration 1 of" in note(stopped, "cmd.md")
    Path(stopped.notes_dir, "HANDOFF_BLOCK.md").unlink()
    assert outcome(await resumed(stopped)) == ("done", 2)


async def test_autonomy_that_is_off_blocks_even_the_first_turn(repo, monkeypatch):
    monkeypatch.setenv("GEMA0_AUTONOMY", "OFF")
    stopped = await run(repo, FIX)
    assert outcome(stopped) == ("autonomy_off", 0) and not Path(stopped.notes_dir, "cmd.md").exists()
    monkeypatch.delenv("GEMA0_AUTONOMY")
    assert outcome(await resumed(stopped)) == ("done", 1)


async def test_a_failed_setup(repo, tmp_path):
    stopped = await run(repo, FIX, setup=f"cat {tmp_path}/licence")
    assert outcome(stopped) == ("setup_failed", 0) and "licence" in stopped.detail
    (tmp_path / "licence").touch()
    assert outcome(await resumed(stopped)) == ("done", 1)


async def test_commits_that_a_person_adds_to_the_branch_are_kept(repo):
    stopped = await run(
        repo, CHURN, "assert Path('mine.txt').exists()\n" + expect("middle") + FIX, max_iterations=1
    )
    repo.git("switch", "-q", stopped.branch)
    mine = repo.commit({"mine.txt": "by hand"})
    with pytest.raises(gema0.InputError, match="is checked out"):
        await resumed(stopped)
    repo.git("switch", "-q", "main")
    done = await resumed(stopped)
    assert done.phase == "done" and repo.git("merge-base", mine, done.head) == mine


async def test_a_question_is_kept_whole(repo):
    question = "I found two ways. Tell me which you want:\n\n" + "".join(
        f"{n}. {'way ' * 200}{n}\n" for n in (1, 2)
    )
    asked = await run(repo, report("blocked", blockers=question))
    assert (asked.cause.kind, asked.cause.text, asked.cause.remedies) == (
        "agent_question",
        question.strip(),
        ("answer",),
    )
    assert question.strip() in asked.detail
