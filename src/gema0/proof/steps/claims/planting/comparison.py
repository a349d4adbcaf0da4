"""Finds the faults that the head's tests notice and the base's tests miss."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from gema0.proof.results import file_of
from gema0.proof.source.grammar import module_name
from gema0.proof.steps.claims.planting.examiner import Answer, Examiner
from gema0.proof.steps.claims.planting.reach import reaching_tests
from gema0.proof.steps.claims.planting.runs import Runs
from gema0.proof.steps.claims.planting.survey import Fate, Survey
from gema0.proof.steps.claims.planting.targets import Target
from gema0.proof.steps.claims.protocol import UndecidedError

# Once there is a gain, more faults than this would add little to it.
_ENOUGH_FAULTS = 20
_MOST_UNREACHED = 6


@dataclass
class Comparison:
    survey: Survey
    old: Examiner
    new: Examiner
    # The lines whose fault only the new tests notice.
    gained: list[Target] = field(default_factory=list)
    # Whether everything was tried that could have been a gain.
    is_exhausted: bool = False
    # Whether all the old tests noticed a fault that those which run its line had missed, as behind a cache.
    _is_reach_wrong: bool = False

    async def run(self, changed: Sequence[str], added: Sequence[str]) -> None:
        """`changed` are all the tests that may differ, and `added` those of them with a new name."""
        survey, new, old, trial = self.survey, self.new.runs, self.old.runs, self.new.runs.trial
        await new.start(changed)
        reach = first = await reaching_tests(new, survey.targets, may_experiment=False)
        survey.fates |= {target: Fate.NOT_REACHED for target in survey.targets if not reach[target]}
        reached = [target for target in survey.targets if reach[target]]
        if 0 < len(usable := new.usable.intersection(added)) < len(new.usable):
            with suppress(UndecidedError):  # They may need the tests before them.
                await (part := Runs(trial, new.tree, new.like, reached)).start(usable)
                first = await reaching_tests(part, reached, may_experiment=False)
        await old.start(old.like.results)
        old_reach, stop_at = await reaching_tests(old, reached), trial.time_left * 2 / 3
        titles = " ".join({module_name(file_of(test)) for test in added or changed})

        def rank(target: Target) -> tuple[bool, bool, bool, int]:
            """A gain is likeliest where an added test runs a line and few old ones do, in the file it is named for."""
            old_count = len(old_reach[target])
            return not first[target], old_count > 0, module_name(target.path) not in titles, old_count

        for target in sorted(reached, key=rank):
            if self.gained and (
                not first[target] or survey.count() >= _ENOUGH_FAULTS or trial.time_left < stop_at
            ):
                return
            await survey.plant(target, partial(self._ask, target, old_reach[target]))
        self.is_exhausted = not self.gained and not await self._notices_unreached()

    async def _ask(self, target: Target, old_tests: frozenset[str], files: Mapping[str, bytes]) -> Answer:
        all_old = self.old.runs.usable
        old_tests = all_old if self._is_reach_wrong else old_tests
        before = await self.old.ask(old_tests, files, is_trusting=True) if old_tests else Answer.MISSED
        if before is not Answer.MISSED:
            return before
        if (answer := await self.new.ask(self.new.runs.usable, files)) is not Answer.NOTICED:
            return answer
        # The claim rests on its first gain, so that one is put to every old test.
        needs_all = not self.gained and old_tests != all_old
        if needs_all and (before := await self.old.ask(all_old, files)) is not Answer.MISSED:
            self._is_reach_wrong = True
            return before
        self.gained.append(target)
        return answer

    async def _notices_unreached(self) -> bool:
        """True if the new tests notice a fault in a line that they seem not to run. Coverage misses some processes."""
        unreached = self.survey.having(Fate.NOT_REACHED)
        sample = Survey(unreached[:: len(unreached) // _MOST_UNREACHED + 1])
        for target in sample.targets:
            if await sample.plant(target, partial(self.new.ask, self.new.runs.usable)) is Fate.NOTICED:
                return True
        return False
