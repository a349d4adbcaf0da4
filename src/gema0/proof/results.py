"""Which tests ran, and how each ended."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

Outcome = Literal["passed", "failed", "skipped"]
ROOT_PACKAGE = "(root package)"
HUNG = "the test had not ended after"
_WORST_FIRST = ("failed", "passed", "skipped")
_PARAMETERS = re.compile(r"(::\w+)\[.*\]$", re.DOTALL)


class Case(NamedTuple):
    """One test, as `file::name`. A file that could not be loaded is a failed case with no name."""

    id: str
    outcome: Outcome
    message: str = ""
    seconds: float = 0  # Given only by a runner that can run some tests alone.


Results = Mapping[str, Case]


def by_id(cases: Iterable[Case]) -> Results:
    """Returns the cases by id. A test that ran twice failed if either run did."""
    found: dict[str, Case] = {}
    for case in cases:
        known = found.get(case.id)
        if known is None or _WORST_FIRST.index(case.outcome) < _WORST_FIRST.index(known.outcome):
            found[case.id] = case
    return found


def having(results: Results, outcome: Outcome) -> list[str]:
    return [test for test, case in results.items() if case.outcome == outcome]


def outcome_of(results: Results, test: str) -> Outcome | None:
    """Returns how a test ended, or None if it did not run. A test in a file that did not load has failed."""
    case = results.get(test) or results.get(file_of(test)) or results.get(folder_of(test))
    return case.outcome if case else None


def file_of(test: str) -> str:
    return test.partition("::")[0]


def short_name(test: str) -> str:
    """Returns a test's id without its file."""
    return test.partition("::")[2] or test


def folder_of(test: str) -> str:
    """Returns the folder of a test's file, which is also the id of a package that did not build."""
    return file_of(test).rpartition("/")[0] or ROOT_PACKAGE


def family_of(test: str) -> str:
    """Returns a test's id without its parameters, which names the test function."""
    return _PARAMETERS.sub(r"\1", test)


def names(selector: str, test: str) -> bool:
    """True if the selector is this test's id, its name, or its class, file or folder."""
    selector = selector.removeprefix("./").rstrip("/")
    return bool(re.search(rf"(^|/|::){re.escape(selector)}($|/|::|\[)", test))


def missing_tests(before: Results, after: Results, rewritten: Iterable[str] = ()) -> list[str]:
    """Returns the tests that `after` lacks, except those whose generated name changed."""
    edited = set(rewritten)

    def group(test: str) -> str:
        family = family_of(test)
        is_title = not family.rpartition("::")[2].isidentifier()
        # In a file that nobody edited, a new title can only be a generated one.
        return file_of(test) if is_title and file_of(test) not in edited else family

    spare = Counter(group(test) for test in after if test not in before and after[test].outcome != "skipped")
    loaded = {place for test in after for place in (file_of(test), folder_of(test))}
    gone = []
    for test in before:
        if test in after or test in loaded:
            continue
        spare[group(test)] -= 1
        if spare[group(test)] < 0:
            gone.append(test)
    return gone
