"""Which tests went from red to green."""

import functools

from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import LANGUAGES, any_of
from gema0.proof.results import family_of, having, outcome_of, short_name

_DID_NOT_LOAD = any_of(language.import_error for language in LANGUAGES)
_NO_SUCH_NAME = any_of(language.name_error for language in LANGUAGES)


def turned_green(before: SuiteRun, after: SuiteRun) -> list[str]:
    """Returns the tests that failed in `before` and pass in `after`."""
    unloaded = {
        case.id
        for old, new in zip(before.checks, after.checks, strict=True)
        if not old.passed and not old.cases and _DID_NOT_LOAD.search(old.result.output)
        for case in new.cases
    }
    passing = having(after.results, "passed")
    return [test for test in passing if test in unloaded or outcome_of(before.results, test) == "failed"]


async def showing_behaviour(tests: list[str], on_old_code: SuiteRun, sources: SourceTree) -> list[str]:
    """Returns the tests, without those that show only that a name exists."""
    await sources.load(tests)

    @functools.cache
    def is_shallow(family: str, for_a_name: bool) -> bool:
        functions = sources.functions(family)
        return bool(functions) and all(f.checks_only_names(may_be_bare=for_a_name) for f in functions)

    return [test for test in tests if not is_shallow(family_of(test), _lacked_a_name(on_old_code, test))]


async def newly_proving(
    base: SuiteRun, on_old_code: SuiteRun, head: SuiteRun, sources: SourceTree, old_sources: SourceTree
) -> list[str]:
    """Returns the new and changed tests that fail on the old code, other than by a shared import or a rename."""
    candidates = await showing_behaviour(turned_green(on_old_code, head), on_old_code, sources)
    for_a_name = {test for test in candidates if _lacked_a_name(on_old_code, test)}
    # What passed before under this id, or under one that is gone, may be the same test.
    earlier = [
        t for t in having(base.results, "passed") if for_a_name and (t in for_a_name or t not in head.results)
    ]
    await old_sources.load(earlier)
    names = set(map(short_name, earlier))
    shapes = {function.shape for test in earlier for function in old_sources.functions(test)}
    proving = []
    for test in candidates:
        case = on_old_code.results.get(test)
        # Any test fails on the old code if its file imports a new name.
        by_import = case is None or _DID_NOT_LOAD.search(case.message)
        functions = sources.functions(test) if test in for_a_name else []
        is_empty = functions and not any(function.asserts for function in functions)
        is_moved = functions and all(function.shape in shapes for function in functions)
        if not (is_empty or is_moved or (by_import and short_name(test) in names)):
            proving.append(test)
    return proving


def _lacked_a_name(run: SuiteRun, test: str) -> bool:
    case = run.results.get(test)
    return case is None or bool(_DID_NOT_LOAD.search(case.message) or _NO_SUCH_NAME.search(case.message))


def fixes_a_check(before: SuiteRun, after: SuiteRun) -> bool:
    """True if a check that reports no tests went from red to green."""
    pairs = zip(before.checks, after.checks, strict=True)
    return any(new.passed and not new.cases and not old.passed for old, new in pairs)
