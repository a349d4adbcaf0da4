"""Compares how the base fails in two runs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gema0.proof.checks.network import CANNOT_CONNECT
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.preflight.differences import Difference
from gema0.proof.results import file_of, folder_of

# Times, counts, addresses and temporary names differ from run to run.
_VOLATILE = re.compile(r"\b(0x)?[0-9a-f-]{7,}\b|\btmp\w{6,}|[\d.]*\d\w{0,2}|\s+")
_ASSERTION = re.compile(
    r"(?m)Assertion(Failed)?Error|^(E\s+)?assert\b|^\s*Expected\b|\bexpect\(.*\)\.to|ERR_ASSERTION"
)


class Failure(NamedTuple):
    """A failing test, or with no `test` a check that fails and blames none."""

    command: str
    test: str = ""

    def __str__(self) -> str:
        return self.test or f"`{self.command}`"


def failures(run: SuiteRun) -> dict[Failure, str]:
    """Returns each failure with what it said."""
    found: dict[Failure, str] = {}
    for check in run.checks:
        command = check.result.command
        tests = {Failure(command, case.id): case.message for case in check.cases if case.outcome == "failed"}
        found |= tests or ({} if check.passed else {Failure(command): check.result.output})
    return found


def mended(among: Iterable[Failure], before: SuiteRun, after: SuiteRun) -> set[Failure]:
    """Returns the failures that are gone: a test passes, a file loads, or a check passes or reaches its tests."""
    tests = [test for test in after.results if "::" in test]
    loaded = {*map(file_of, tests), *map(folder_of, tests)} - after.results.keys()
    passed = {test for test in tests if after.results[test].outcome == "passed"}
    had_tests = {check.result.command for check in before.checks if check.cases}
    commands = {
        check.result.command
        for check in after.checks
        if check.passed
        or (any("::" in case.id for case in check.cases) and check.result.command not in had_tests)
    }
    return {f for f in among if (f.test in passed or f.test in loaded if f.test else f.command in commands)}


def changed(said: Mapping[Failure, str], after: SuiteRun) -> set[Failure]:
    """Returns the failures that no longer say all that they said."""
    now = failures(after)
    return {failure for failure, text in said.items() if _gone(text, now.get(failure, ""))}


def got_further(failure: Failure, before: str, after: SuiteRun, cause: Sequence[Difference]) -> bool:
    """True if a failure that only changed now comes later. A test that awaits the goal still fails.

    The other way round, the difference has broken something, as a placeholder may.
    """
    if (now := failures(after).get(failure)) is None:
        return False
    if not _ASSERTION.search(before) and (_ASSERTION.search(now) or _only_later(CANNOT_CONNECT, before, now)):
        return True
    # A command that goes on after an error may be red for the goal's sake alone.
    goes_on = not failure.test and re.search(r";|\|\||!", failure.command)
    return not goes_on and any(each.is_named_in(_gone(before, now)) for each in cause)


def _only_later(pattern: re.Pattern[str], before: str, now: str) -> bool:
    return bool(pattern.search(now)) and not pattern.search(before)


def _gone(before: str, now: str) -> str:
    kept = {_VOLATILE.sub("", line) for line in now.splitlines()} | {""}
    return "\n".join(line for line in before.splitlines() if _VOLATILE.sub("", line) not in kept)
