"""After a failed turn, the tests that failed are tried first, so that the next failure costs seconds."""

from dataclasses import dataclass
from typing import Self

from gema0.proof.checks.outcome import Outcome
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.runners.selection import Selection

# A quicker suite tells the agent more for about the same wait.
SLOW_SECONDS = 5.0


@dataclass
class LastFailures:
    whole: SuiteRun
    tests: list[str]
    # What the last try of these alone has shown.
    alone: frozenset[str] = frozenset()

    @classmethod
    def of(cls, outcome: Outcome) -> Self | None:
        tests = [test for test in outcome.head.failing if test not in outcome.excused]
        return (
            cls(outcome.head, tests)
            if outcome.failed and tests and outcome.head.seconds >= SLOW_SECONDS
            else None
        )

    async def try_again(self, suite: Suite, head: str) -> SuiteRun | None:
        """Returns a run in which some still fail, or None if the whole suite has to tell."""
        only = Selection.of(self.tests)
        commands = [c.result.command for c in self.whole.checks if any(case.id in only for case in c.cases)]
        run = (await suite.run(head, commands=commands, only=only)).without(lambda test: test not in only)
        failing = frozenset(test for test in run.failing if test in self.tests or "::" not in test)
        # A test may fail only because it runs alone, and must not hold the run up for ever.
        is_as_before = all(_symptom(run, test) == _symptom(self.whole, test) for test in failing)
        if not failing or (failing == self.alone and not is_as_before):
            return None
        self.alone = failing
        return run


def _symptom(run: SuiteRun, test: str) -> str | None:
    return run.results[test].message.partition("\n")[0] if test in run.results else None
