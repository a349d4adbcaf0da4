"""`steady: TEST` holds when the test, repeated, fails at times on the base and never on the head."""

from dataclasses import dataclass, field

from gema0.core.sections import Item
from gema0.core.text import counted, did_you_mean, telling_line
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import family_of, names, outcome_of
from gema0.proof.runners.selection import Selection
from gema0.proof.steps.claims.command import Side, packages_of
from gema0.proof.steps.claims.protocol import Ruling, Trial

# If the change did nothing, so many failures would all fall on the base less than once in 100 times.
_ENOUGH_FAILURES = 7
_LEAST_RUNS, _MOST_WITH_NO_FAILURE, _MOST_RUNS = 20, 50, 200


@dataclass
class _Repeats:
    """Runs some tests on one tree, and counts the runs in which one of them failed."""

    trial: Trial
    side: Side
    tree: str
    tests: list[str]
    commands: list[str]
    count: int = 0
    failures: list[str] = field(default_factory=list)  # What each failure said.

    async def run(self) -> bool:
        """Returns False if the time ran out first."""
        if self.trial.time_left <= 0:
            return False
        with packages_of(self.trial, self.side):
            run = await self.trial.suite.run(
                self.tree,
                commands=self.commands,
                only=Selection.of(self.tests),
                tests_only=True,
                timeout=self.trial.time_left,
            )
        if any(check.result.timed_out for check in run.checks) and self.trial.time_left <= 0:
            return False
        self.count += 1
        if (failure := self._failure(run)) is not None:
            self.failures.append(failure)
        return True

    def _failure(self, run: SuiteRun) -> str | None:
        for test in self.tests:
            outcome = outcome_of(run.results, test)
            if outcome == "failed" or (outcome != "passed" and self.side == "head"):
                said = run.results[test].message if test in run.results else ""
                return said or f"{test}: {outcome or 'it did not run'}"
        return None

    @property
    def item(self) -> Item:
        text = f"on the {self.side}, {len(self.failures)} of {counted(self.count, 'run')} failed"
        why = f": {telling_line(self.failures[0])}" if self.failures else ""
        return Item(text=text + why, detail="".join(self.failures[:1]))


async def check(trial: Trial) -> Ruling:
    delta = trial.delta
    old = [
        test
        for test, case in trial.base.results.items()
        if names(trial.subject, test) and case.outcome != "skipped"
    ]
    if not old:
        near = did_you_mean(trial.subject, map(family_of, trial.base.results))
        return Ruling(False, f"no such test ran on the base. Name it as file::test.{near}".rstrip("."))
    new = [test if test in trial.head.results else delta.moved(test) for test in old]
    if stopped := [test for test in new if outcome_of(trial.head.results, test) in (None, "skipped")]:
        return Ruling(False, f"{stopped[0]} no longer runs")
    commands = [
        check.result.command for check in trial.base.checks if any(case.id in old for case in check.cases)
    ]
    base, head = (
        _Repeats(trial, "base", delta.base, old, commands),
        _Repeats(trial, "head", delta.head, new, commands),
    )
    while not (head.failures or _is_enough(base)) and await base.run() and await head.run():
        pass
    if head.failures:
        return Ruling(
            False, "it still fails at times", details=[each.item.replace(tone="bad") for each in (base, head)]
        )
    counts = (
        f"{len(base.failures)} of {counted(base.count, 'run')} failed on the base, and 0 of {head.count} now"
    )
    if len(base.failures) < _ENOUGH_FAILURES:
        more = f". {trial.more_time}" if trial.time_left <= 0 else ""
        return Ruling(None, f"cannot tell: {counts}, which may be luck{more}")
    is_flaky = await _passes_as_written(trial, old, commands)
    return Ruling(True, counts, proves=True, details=[base.item], flaky=frozenset(old if is_flaky else ()))


def _is_enough(base: _Repeats) -> bool:
    if len(base.failures) >= _ENOUGH_FAILURES:
        return base.count >= _LEAST_RUNS
    return base.count >= (_MOST_RUNS if base.failures else _MOST_WITH_NO_FAILURE)


async def _passes_as_written(trial: Trial, tests: list[str], commands: list[str]) -> bool:
    """True if the old tests pass on the new code at times. Then a failure of theirs there is no broken behaviour."""
    if not trial.delta.test_side:
        return False
    tree, _ = await trial.delta.old_tests_on_new_code()
    replay = _Repeats(trial, "head", tree, tests, commands)
    while replay.count < _LEAST_RUNS and replay.count == len(replay.failures) and await replay.run():
        pass
    return replay.count > len(replay.failures)
