"""Finds by experiment why the base fails in a fresh tree.

It removes every difference from the user's terminal at once. If that has an effect, it halves the differences until
only those are left that the effect needs.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from gema0.proof.checks.suite import SuiteRun
from gema0.proof.preflight import hidden_paths, progress
from gema0.proof.preflight.differences import Difference, Kind
from gema0.proof.preflight.linters import is_linter
from gema0.proof.preflight.progress import Failure
from gema0.proof.preflight.trial import Trials
from gema0.proof.results import file_of, having
from gema0.proof.runners.selection import Selection
from gema0.workspace import clock

MOST_TRIALS = 80
_MOST_TRIED, _MOST_FOLLOWED, _MOST_HARMFUL, _DEEPEST = 100, 10, 3, 3

Holds = Callable[[list[Difference]], Awaitable[bool]]


class Cause(NamedTuple):
    failure: Failure
    differences: list[Difference]


@dataclass
class Experiment:
    trials: Trials
    before: SuiteRun
    network: bool
    # What the failures and their tests say. It decides only what is tried first.
    evidence: str
    on_effect: Callable[[], None] = lambda: None
    # One test that stands for all of a check which breaks off before its first.
    _sample: list[str] = field(default_factory=list, init=False)
    _count: int = field(default=0, init=False)
    _began: float = field(default_factory=clock.now, init=False)

    async def find(self, differences: list[Difference]) -> Cause | None:
        said = progress.failures(self.before)
        said = {failure: said[failure] for failure in _varied(said, _MOST_TRIED)}
        control = None
        for _ in range(_MOST_HARMFUL + 1):
            if not differences or self._is_spent:
                break
            run = await self._run(differences, said)
            if not progress.changed(said, run) and not progress.mended(said, self.before, run):
                break
            if control is None:
                control = await self._control(said)
                again = progress.failures(control)
                said = {failure: again[failure] for failure in said if failure in again}
            if mended := progress.mended(said, control, run):
                if not any(each.test for each in mended):
                    self._sample = having(run.results, "passed")[:1]
                    if self._sample and progress.mended(mended, control, await self._run([], mended)):
                        self._sample = []  # Another test's file is what breaks it off.
                return await self._cause_of_mended(differences, _varied(mended, _MOST_FOLLOWED), control)
            if not (changed := progress.changed(said, run)):
                break
            # Some say something else every time.
            changed -= progress.changed(said, await self._run([], changed))
            further = {each for each in changed if progress.got_further(each, said[each], run, differences)}
            if not changed:
                break
            [failure] = _varied(further or changed, 1)
            found = await self._cause_of_change(differences, {failure: said[failure]})
            if not isinstance(found, list):
                return found
            differences = [each for each in differences if each not in found]
        return None

    async def _control(self, said: dict[Failure, str]) -> SuiteRun:
        """Runs with no difference. A test may be flaky, or fail only after another or with a network that is closed."""
        control = await self._run([], said)
        differs = progress.changed(said, control) or progress.mended(said, self.before, control)
        if differs and self.trials.suite.has_other_packages:
            self.trials.renews = True  # It may have used what the last trial built.
            return await self._run([], said)
        return control

    async def _cause_of_mended(
        self, differences: list[Difference], failures: list[Failure], control: SuiteRun
    ) -> Cause | None:
        async def holds(given: list[Difference]) -> bool:
            return len(progress.mended(failures, control, await self._run(given, failures))) == len(failures)

        self.on_effect()
        needed = await self._refined(await self.narrowed(differences, holds), holds)
        return Cause(failures[0], needed) if await _is_confirmed(needed, holds) else None

    async def _cause_of_change(
        self, differences: list[Difference], said: dict[Failure, str]
    ) -> Cause | list[Difference] | None:
        """Returns the cause of a failure that changed, or else the differences that only did harm."""

        async def holds(given: list[Difference]) -> bool:
            return bool(progress.changed(said, await self._run(given, said)))

        needed = await self._refined(await self.narrowed(differences, holds), holds)
        [(failure, text)] = said.items()
        run = await self._run(needed, said)
        if progress.mended(said, self.before, run) or progress.got_further(failure, text, run, needed):
            return Cause(failure, needed) if await _is_confirmed(needed, holds) else None
        return needed

    async def narrowed(
        self, given: list[Difference], holds: Holds, kept: Sequence[Difference] = ()
    ) -> list[Difference]:
        """Returns those of the differences without which the effect is lost, unless the trials run out first."""
        if len(given) == 1 or self._is_spent:
            return given
        first, second = self._halves(given)
        for half in (first, second):
            if await holds([*kept, *half]):
                return await self.narrowed(half, holds, kept)
        first = await self.narrowed(first, holds, [*kept, *second])
        return first + await self.narrowed(second, holds, [*kept, *first])

    async def _refined(self, needed: list[Difference], holds: Holds) -> list[Difference]:
        """Replaces each hidden folder with the one folder in it that is needed, or in settings with the one file."""
        for index in range(len(needed)):
            for _ in range(_DEEPEST if needed[index].kind is Kind.HIDDEN else 0):
                [folder], others = needed[index].paths, [*needed[:index], *needed[index + 1 :]]
                parts = (path for path in hidden_paths.entries(folder) if not path.is_symlink())
                inner = [
                    Difference.hidden(p) for p in parts if p.is_dir() or hidden_paths.holds_settings(folder)
                ]
                if not inner or self._is_spent or not await holds([*others, *inner]):
                    break
                if len(inner := await self.narrowed(inner, holds, others)) > 1:
                    break
                needed[index] = inner[0]
        return needed

    def _halves(self, given: list[Difference]) -> tuple[list[Difference], list[Difference]]:
        """Parts what the evidence names from the rest, or else one class from the others, or else in the middle."""
        named = [each for each in given if each.is_named_in(self.evidence)]
        of_a_class = [each for each in given if each.kind is given[0].kind]
        first = next(
            (part for part in (named, of_a_class) if 0 < len(part) < len(given)), given[: len(given) // 2]
        )
        return first, [each for each in given if each not in first]

    async def _run(self, differences: list[Difference], failures: Collection[Failure]) -> SuiteRun:
        self._count += 1
        red, tests = (
            {each.command for each in failures},
            [each.test for each in failures if each.test] or self._sample,
        )
        last = max(index for index, check in enumerate(self.before.checks) if check.result.command in red)
        # An earlier check that runs no tests may build what a later one needs.
        commands = [
            check.result.command
            for check in self.before.checks[: last + 1]
            if check.result.command in red
            or (check.passed and not check.cases and not is_linter(check.result.command))
        ]
        only = Selection.of(tests) if tests and self.trials.suite.work.policy.select_tests else None
        return await self.trials.run(differences, network=self.network, commands=commands, only=only)

    @property
    def _is_spent(self) -> bool:
        seconds = self.trials.suite.work.policy.check_timeout
        return self._count >= MOST_TRIALS or clock.now() - self._began > seconds


async def _is_confirmed(needed: list[Difference], holds: Holds) -> bool:
    """True if the effect comes twice with the differences and twice not without, in an order that cannot alternate."""
    for given in (needed, [], [], needed):
        if await holds(given) != bool(given):
            return False
    return True


def _varied(failures: Collection[Failure], most: int) -> list[Failure]:
    """Returns some of the failures, from as many files as can be."""
    by_file = dict[str, list[Failure]]()
    for failure in sorted(failures):
        by_file.setdefault(file_of(failure.test), []).append(failure)
    return [each for row in zip_longest(*by_file.values()) for each in row if each][:most]
