"""Several agents on one goal: what each one's tests say of the others' code, and who wins."""

from collections.abc import Sequence
from typing import Literal

from gema0.core.frozen import Frozen
from gema0.core.verdict import Verdict

MOST_RIVALS = 8


class RivalTest(Frozen):
    test: str
    # `not_run` is for a test that needs its author's own helpers. It counts for nothing.
    outcome: Literal["passed", "failed", "not_run"]
    message: str = ""  # The line that says why it failed.


class CrossCheck(Frozen):
    """One run's new tests, on another's code."""

    tests_of: str
    code_of: str
    passed: int = 0
    failed: int = 0
    not_run: int = 0
    # Both runs are verified, so each of these marks a point on which the goal was unclear or was missed.
    failures: tuple[RivalTest, ...] = ()


class Standing(Frozen):
    """A verified rival, by what ranks it."""

    run: str
    failed: int
    audit: Literal["approved", "none", "vetoed"]
    # Added and removed outside tests, so that writing tests is no handicap.
    lines: int


class Race(Frozen):
    # None until one is verified, and while any is at work, unless a person has picked one.
    winner: str | None
    is_picked: bool = False
    standings: tuple[Standing, ...] = ()  # The best first.
    matrix: tuple[CrossCheck, ...] = ()


def standing(run: str, verdict: Verdict, lines: int, matrix: Sequence[CrossCheck]) -> Standing:
    audit = verdict.audit
    return Standing(
        run=run,
        failed=sum(check.failed for check in matrix if check.code_of == run),
        audit="none" if audit is None else "approved" if audit.approved else "vetoed",
        lines=lines,
    )


def ranked(standings: Sequence[Standing]) -> tuple[Standing, ...]:
    """Equals keep their order, so it never matters who finished first."""
    audits = ("approved", "none", "vetoed")
    return tuple(sorted(standings, key=lambda each: (each.failed, audits.index(each.audit), each.lines)))
