"""What the agent says reaches the person: its summary, its questions, and answers."""

import pytest

import gema0
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0 as cli
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, expect, raw_report, report, say, write

PYTEST = ["pytest --disable-plugin-autoload"]
ANSWER = report("answered", "The index is wrong.\n\nSee `stats.py`.")
FULL = """## Status
done
## Summary
Averages the two middle values.
## Assumptions
Values are numbers.
## Questions
Should an empty list raise?
## Notes
Run migrate on deploy.
"""


async def test_every_view_begins_with_the_agents_word(repo):
    unrun = write("stats.py", f"{FIXED_MEDIAN}\n\ndef mean(values):\n    return sum(values) / len(values)\n")
    first = write("shop/migrations/0002_price.sql", "-- x") + raw_report(FULL)
    said = report(summary="Averages them, and adds a mean.\n## Notes\n<!-- (optional) -->")
    second = expect("Values are numbers.") + unrun + said
    done = await run(repo, first, second, checks=PYTEST)
    assert dict(done.report) == {
        "summary": "Averages them, and adds a mean.",
        "assumptions": "Values are numbers.",
        "questions": "Should an empty list raise?",
        "notes": "Run migrate on deploy.",
    }
    in_order = [
        *("What was done", "in its own words", "adds a mean", "Needs you", "empty list", "are numbers"),
        *("Run migrate", "a new migration", "What was shown", "Not proven", "Read first"),
    ]
    for command in ("status", "receipt"):
        text = cli(repo.path, command, done.id).stdout
        places = [text.index(words) for words in in_order]
        assert places == sorted(places) and "stats.py:10" in text[places[-1] :]


async def test_an_answer_ends_the_run_and_a_follow_up_turns_it_into_work(repo):
    done = await run(repo, ANSWER, expect("The index is wrong.") + FIX + report(), auditor="rules")
    assert (outcome(done), done.verdict, done.head) == (("done", 1), None, done.base)
    status = cli(repo.path, "status", done.id).stdout
    assert "done (answered)" in status and "See `stats.py`." in status and "accept" not in status
    for command in ("accept", "receipt", "update"):
        refused = cli(repo.path, command, done.id, status=2)
        assert "only answered" in refused.stderr
    cli(repo.path, "clean")
    worked = await gema0.resume(done.id, message="Fix it.")
    assert (outcome(worked), worked.verdict.status, worked.report.summary) == (
        ("done", 2),
        "verified",
        "Did it.",
    )


async def test_the_log_has_the_agents_word_before_its_proof_and_explains_a_new_limit(repo):
    done = await run(repo, FIX + report(summary="Fixed it."), checks=PYTEST, max_iterations=5)
    await gema0.resume(done.id, message="Look again.")
    log = cli(repo.path, "log", done.id).stdout
    in_order = [
        *("The agent says (done): Fixed it.", "Checking that the tests can fail", "Gema0 finds: proven"),
        *("After 1 iteration it may take 5 more, so 6 in all.", "Iteration 2 of at most 6"),
    ]
    places = [log.index(words) for words in in_order]
    assert places == sorted(places) and log.count("The agent says") == 2


async def test_an_answer_that_comes_with_a_change_is_judged(repo):
    finished = await run(repo, write("stats.py", "broken") + ANSWER, max_iterations=1)
    assert (outcome(finished), finished.verdict.status) == (("max_iterations", 1), "failed")


@pytest.mark.parametrize("owed", [{"must_pass": ["test_even_length"]}, {"claims": ["page: /about"]}])
async def test_an_answer_cannot_end_a_run_that_owes_a_change(repo, owed):
    stopped = await run(repo, ANSWER, checks=PYTEST, **owed)
    assert outcome(stopped) == ("agent_blocked", 1) and "The index is wrong." in stopped.detail


@pytest.mark.parametrize(
    "turn",
    [
        say("I have read it. Should it round up or down?"),
        raw_report("## Status\npartial\n## Summary\nRead it.\n## Questions\nShould it round up or down?"),
        raw_report("## Status\nblocked\n## Blockers\nShould it round up or down?"),
    ],
    ids=["no report", "a question", "no summary"],
)
async def test_a_question_with_no_change_stops_the_run_at_once(repo, turn):
    stopped = await run(repo, turn, expect("round up or down") + FIX)
    assert outcome(stopped) == ("agent_blocked", 1)
    shown = cli(repo.path, "status", stopped.id).stdout + cli(repo.path, "log", stopped.id).stdout
    assert "Should it round up or down?" in shown and "): \n" not in shown
    assert not any(words in shown for words in ("failed", "blocking", "not checked")), shown
    done = await gema0.resume(stopped.id, message="Up.")
    assert (outcome(done), done.report.questions) == (("done", 2), "")


async def test_the_agents_word_stays_text_and_holds_no_token(repo):
    token = "ghp_" + "aB3dE6gH9" * 4
    done = await run(repo, FIX + report(summary=f"Fixes #12 with {token}\n### What was shown"))
    text = cli(repo.path, "receipt", done.id).stdout
    assert token not in text and "```text\nFixes #12 with " in text
