"""Tries one fault in each line, and says what became of the lines that no test pins."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import groupby

from gema0.core.sections import Item, Tone
from gema0.core.text import counted, format_duration
from gema0.proof.source.fault_sites import planted
from gema0.proof.source.faults import Fault
from gema0.proof.steps.claims.planting.examiner import Answer
from gema0.proof.steps.claims.planting.targets import Target
from gema0.proof.steps.claims.protocol import Trial

# Of one line. The next is tried only if the last did not build or load.
_MOST_ATTEMPTS = 3
NO_SINGLE_TESTS = (
    "the checks report no single test that passes, so a failing test cannot be told from a failing build"
)


class Fate(Enum):
    """What became of a line. The value is what a reader is told."""

    NOTICED = "noticed"
    NEEDS_NO_FAULT = "needs no fault"
    MISSED = "{fault}: no test noticed"
    UNCLEAR = "{fault}: not decided, since a test that failed also fails at random or without it"
    NOT_REACHED = "no test runs {lines}"
    NO_FAULT = "no fault that builds and loads could be planted in {lines}"
    NO_TIME = "no time was left to try {lines}"


_FATES = {Answer.NOTICED: Fate.NOTICED, Answer.MISSED: Fate.MISSED, Answer.UNCLEAR: Fate.UNCLEAR}
Ask = Callable[[Mapping[str, bytes]], Awaitable[Answer]]


@dataclass
class Survey:
    targets: Sequence[Target]
    fates: dict[Target, Fate] = field(default_factory=dict)
    faults: dict[Target, Fault] = field(default_factory=dict)
    _answers: dict[tuple[str, Fault], Answer] = field(default_factory=dict)

    async def plant(self, target: Target, ask: Ask) -> Fate:
        """Plants the line's best fault that builds. The lines of one statement may share a fault."""
        fate = Fate.NO_FAULT if target.site.needs_fault else Fate.NEEDS_NO_FAULT
        for fault in target.site.faults[:_MOST_ATTEMPTS]:
            if (key := (target.path, fault)) not in self._answers:
                content = planted(target.source, fault)
                self._answers[key] = await ask({target.path: content}) if content else Answer.BROKEN
            if self._answers[key] in _FATES:
                fate, self.faults[target] = _FATES[self._answers[key]], fault
                break
        self.fates[target] = fate
        return fate

    def having(self, *fates: Fate) -> list[Target]:
        return [target for target in self.targets if self.fate(target) in fates]

    def fate(self, target: Target) -> Fate:
        return self.fates.get(target, Fate.NO_TIME if target.site.needs_fault else Fate.NEEDS_NO_FAULT)

    def count(self, *fates: Fate) -> int:
        """Returns the number of faults with these fates, or with none given of all that were tried."""
        chosen = (target for target in self.faults if not fates or self.fates[target] in fates)
        return len({(target.path, self.faults[target]) for target in chosen})

    @property
    def is_pinned(self) -> bool:
        return all(self.fate(target) in (Fate.NOTICED, Fate.NEEDS_NO_FAULT) for target in self.targets)

    def items(self, fates: Iterable[Fate], tone: Tone = "warn") -> Iterator[tuple[Target, Item]]:
        """Yields one item for each fault, and one for each stretch of lines with the same fate."""
        for fate in fates:
            for (path, is_same, fault), group in groupby(self.targets, lambda t: self._key(t, fate)):  # noqa: B023
                own = list(group)
                for first, last in _stretches(own) if is_same else ():
                    lines = "this line" if first is last else f"lines {first.line} to {last.line}"
                    text = fate.value.format(fault=fault and fault.description, lines=lines)
                    yield (
                        first,
                        Item(
                            code=f"{path}:{first.line}",
                            text=text,
                            tone=tone,
                            path=path,
                            line=first.line,
                            last_line=last.line,
                        ),
                    )

    def _key(self, target: Target, fate: Fate) -> tuple[str, bool, Fault | None]:
        return target.path, self.fate(target) is fate, self.faults.get(target)


def time_ran_out(trial: Trial, untried: int) -> str:
    allowed = format_duration(trial.checker.policy.claim_timeout)
    return f"{counted(untried, 'line')} left untried after {allowed} (raise `claim_timeout`)"


def _stretches(targets: Sequence[Target]) -> Iterator[tuple[Target, Target]]:
    """Yields the first and the last of each run of lines. A gap of one line, such as a blank one, ends none."""
    first = targets[0]
    for target, following in zip(targets, [*targets[1:], None], strict=True):
        if following is None or following.line > target.line + 2:
            yield first, target
            first = following or first
