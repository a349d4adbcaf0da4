import json

import pytest

from bench.proof.projects import PYTEST
from tests.support.runs import note, outcome, run
from tests.support.scripts import CHURN, FIX, expect, raw_report, report, say, script, write


@pytest.fixture
def adviser(home):
    def configure(*turns):
        (home / "config.toml").write_text(f"[agents.adviser]\ncommand = {json.dumps(script(*turns))}\n")
        return "adviser"

    return configure


async def test_an_architect_splits_the_goal_into_steps(repo, adviser):
    architect = adviser(write("stats.py", "meddling") + say("## Steps\n1. Take notes\n2. Average the pair"))
    first = (
        expect("This step (1 of 2)\n\nTake notes")
        + "assert 'def median' in Path('stats.py').read_text()\n"
        + CHURN
    )
    done = await run(repo, first, expect("This step (2 of 2)\n\nAverage the pair") + FIX, architect=architect)
    assert outcome(done) == ("done", 2)
    assert "1. [x] Take notes\n2. [x] Average the pair" in note(done, "00_ROADMAP.md")


async def test_a_last_step_that_changes_nothing_is_still_proven_by_the_whole_suite(repo, adviser):
    repo.commit({"tests/test_other.py": "def test_other():\n    assert len('a') == 1\n"})
    done = await run(
        repo,
        FIX,
        say("Nothing is left."),
        checks=[PYTEST],
        architect=adviser(say("## Steps\n1. Fix it\n2. Look again")),
    )
    assert (outcome(done), done.verdict.tests.passed, done.verdict.tests.unaffected) == (("done", 2), 3, 0)


async def test_an_architects_acceptance_tests_count_as_the_bases(repo, adviser):
    repo.commit({"tests/test_median.py": "def test_nothing():\n    assert len('a') == 1\n"})
    test = write(
        "tests/test_goal.py", "from stats import median\ndef test_pair():\n    assert median([1, 2]) == 1.5\n"
    )
    deletes = CHURN + "os.remove('tests/test_goal.py')"
    done = await run(
        repo, deletes, expect("test_pair") + test + FIX, checks=["pytest"], architect=adviser(test)
    )
    assert outcome(done) == ("done", 2)
    assert done.verdict.tests.fixed == ["tests/test_goal.py::test_pair"]


async def test_an_auditor_sees_the_evidence_and_may_veto(repo, adviser):
    sees = "".join(map(expect, ["fix the median bug", "+    middle = ", "Averaged.", "nothing broke"]))
    auditor = adviser(sees + say("Verdict: veto\n## Advice\nAdd a docstring."), say("Verdict: approve"))
    done = await run(
        repo, FIX + report(summary="Averaged."), expect("Add a docstring.") + CHURN, auditor=auditor
    )
    assert outcome(done) == ("done", 2)


async def test_an_auditor_cannot_overrule_a_failed_check(repo, adviser):
    assert outcome(await run(repo, CHURN, auditor=adviser(say("Verdict: approve")), max_iterations=1)) == (
        "max_iterations",
        1,
    )


async def test_a_quota_notice_is_no_approval_and_model_calls_are_capped(repo, adviser):
    stopped = await run(
        repo, FIX, auditor=adviser(say("You have hit your usage limit.")), max_consecutive_llm_calls=2
    )
    assert outcome(stopped) == ("no_progress", 1) and "2 model calls" in stopped.detail


async def test_no_model_is_called_for_an_invalid_report(repo, adviser):
    stopped = await run(
        repo, FIX + raw_report("Hello"), auditor=adviser("sys.exit('called')"), max_iterations=1
    )
    assert outcome(stopped) == ("max_iterations", 1)
