"""`faster: COMMAND` holds when the command gives the same output, and takes less time beyond the noise.

The sides run in pairs, in a random order, so that whatever else the machine does is as likely to slow either.
The interval is that of the sign test, which assumes nothing about how the times are spread.
"""

import math
import secrets
import statistics
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gema0.core.claims import ClaimKind
from gema0.core.sections import Item
from gema0.core.text import counted, listed
from gema0.proof.change.roles import is_prose
from gema0.proof.steps.claims.command import Command, Side
from gema0.proof.steps.claims.protocol import Ruling, Trial, UndecidedError
from gema0.proof.steps.claims.reach import with_reach
from gema0.proof.steps.claims.same import unless_same

# A smaller gain can come from where the code happens to lie in memory.
LEAST_GAIN = 1.03
# The numbers of pairs after which it may decide, and its chance of erring at each. Together that is under 1%.
_LOOKS, _RISK = (9, 14, 20, 30, 44), 0.002


async def check(trial: Trial) -> Ruling:
    command = await Command.of(trial, ClaimKind.FASTER)
    if refuted := await unless_same(command):
        return refuted
    if command.trees.scripts and all(is_prose(edit.path) for edit in command.trees.edits):
        scripts = listed(command.trees.scripts)
        return command.ruling(None, f"cannot tell: nothing changed but {scripts}, which both sides run alike")
    pairs = await _timed_pairs(command)
    if failure := command.failure("head", "base"):
        return failure
    ruling = _ruling(command, pairs)
    if ruling.holds and not all(command.matching):
        return command.ruling(None, "cannot tell: on the head its output differs at times")
    if ruling.holds and command.expected.is_blank:
        sentence = f"`{trial.subject}` prints no result, so only its time was compared."
        ruling = replace(ruling, unproven=[sentence])
    return await with_reach(command, ruling) if ruling.holds else ruling


async def _timed_pairs(command: Command) -> list[tuple[float, float]]:
    pairs: list[tuple[float, float]] = []
    with suppress(UndecidedError):
        while len(pairs) < _LOOKS[-1] and command.has_time_for("base", "head"):
            order: tuple[Side, Side] = ("base", "head") if secrets.randbits(1) else ("head", "base")
            seconds = {side: (await command.run(side)).seconds for side in order}
            pairs.append((seconds["base"], seconds["head"]))
            if command.failure(*order) or _is_enough(_ratios(pairs)):
                break
    return pairs


def _is_enough(ratios: Sequence[float]) -> bool:
    """True once it is decided, or once more runs could hardly show a gain."""
    is_hopeless = len(ratios) > _LOOKS[0] and statistics.median(ratios) <= LEAST_GAIN
    return len(ratios) in _LOOKS and (is_faster(ratios) is not None or is_hopeless)


def _ruling(command: Command, pairs: list[tuple[float, float]]) -> Ruling:
    ratios = _ratios(pairs)
    if not (bounds := interval(ratios)):
        summary = (
            f"cannot tell: there was time for {counted(len(pairs), 'pair')} of runs, and it takes {_LOOKS[0]}"
        )
        return command.ruling(None, f"{summary}. {command.trial.more_time}")
    holds = is_faster(ratios)
    summary = (
        f"{_number(statistics.median(ratios))} times as fast ({_number(bounds[0])} to {_number(bounds[1])})"
    )
    base, head = (statistics.median(side) for side in zip(*pairs, strict=True))
    text = f"{base:.3g}s on the base and {head:.3g}s on the head, as the median of {len(pairs)} runs each"
    times = Item(text=f"{text}; {command.same_output}", tone="bad" if holds is False else "plain")
    opening = {True: "", False: "it is not faster: ", None: "cannot tell it from the noise: "}[holds]
    return command.ruling(holds, opening + summary, [times])


def is_faster(ratios: Sequence[float]) -> bool | None:
    bounds = interval(ratios)
    return None if not bounds or bounds[0] <= LEAST_GAIN <= bounds[1] else bounds[0] > LEAST_GAIN


def interval(ratios: Sequence[float]) -> tuple[float, float] | None:
    """Returns the range in which the true median lies, or None if there are too few ratios."""
    ordered, count, chance, bounds = sorted(ratios), len(ratios), 0.0, None
    for outside in range(count // 2):
        chance += math.comb(count, outside) / 2**count
        if chance > _RISK:
            break
        bounds = ordered[outside], ordered[-1 - outside]
    return bounds


def _ratios(pairs: Sequence[tuple[float, float]]) -> list[float]:
    return [base / head for base, head in pairs]


def _number(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 2 else f"{ratio:.1f}"
