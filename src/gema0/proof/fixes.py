"""Which tests went from red to green, and whether new tests test anything."""

import re
from collections.abc import Iterator

from gema0.core.verdict import Finding
from gema0.proof.census import family_of, file_of, having, outcome_of
from gema0.proof.source.library import Library
from gema0.proof.source.syntax import line
from gema0.proof.suite import SuiteRun

_DID_NOT_LOAD = re.compile(r"ImportError|ModuleNotFoundError|Cannot find module")


def turned_green(before: SuiteRun, after: SuiteRun) -> list[str]:
    """The same tests ran on the old code and on the new."""
    unloaded = {
        case.id
        for old, new in zip(before.checks, after.checks, strict=True)
        if not old.passed and not old.cases and _DID_NOT_LOAD.search(old.result.output)
        for case in new.cases
    }
    passing = having(after.census, "passed")
    return [test for test in passing if test in unloaded or outcome_of(before.census, test) == "failed"]


async def newly_proving(base: SuiteRun, on_old_code: SuiteRun, head: SuiteRun, library: Library) -> list[str]:
    """The new and changed tests that fail without the change, for a reason of their own."""
    candidates = turned_green(on_old_code, head)
    await library.load(candidates)
    proving = []
    for test in candidates:
        case = on_old_code.census.get(test)
        # Any test fails on the old code if its file imports a new name.
        for_a_name = case is None or re.search(r"ImportError|ModuleNotFound|Cannot find module", case.message)
        functions = library.functions(test) if for_a_name else []
        is_empty = functions and not any(function.asserts for function in functions)
        if not (for_a_name and (is_empty or outcome_of(base.census, test) == "passed")):
            proving.append(test)
    return proving


async def vacuous(base: SuiteRun, head: SuiteRun, library: Library, alone: bool) -> Iterator[Finding]:
    """New tests that cannot fail. They block when they are `alone`: all that stands for the goal."""
    known = {family_of(test).rpartition("::")[2] for test in base.census}
    new = {
        family_of(t) for t in having(head.census, "passed") if family_of(t).rpartition("::")[2] not in known
    }
    await library.load(new)
    empty = {
        test: functions[0]
        for test in sorted(new)
        if (functions := library.functions(test)) and not any(function.asserts for function in functions)
    }
    return (
        Finding(
            kind="vacuous_test",
            blocking=alone and len(empty) == len(new),
            approvable=True,
            test=test,
            path=file_of(test),
            line=line(function.function),
            message=f"{test} asserts nothing about the code. Make it fail without the change, or remove it.",
            change=library.files[file_of(test)].object_id[:16],
        )
        for test, function in empty.items()
    )
