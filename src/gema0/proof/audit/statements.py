"""Holds what an auditor says against what ran, and against what was changed."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from gema0.core.findings import Finding, Kind
from gema0.core.verdict import Requirement
from gema0.proof.audit.counterexamples import MOST_TESTS, Failure, Trial
from gema0.proof.results import Results, family_of, file_of, having, names
from gema0.workspace.private_git import Change

_MOST_UNRELATED = 30


def confirmed(requirements: Sequence[Requirement], passed: Sequence[str]) -> list[Requirement]:
    """Returns the requirements. One stays `tested` only if a test that it names exists and passed."""
    checked = []
    for each in requirements:
        tests = _matching(each.tests, passed) if each.status == "tested" else []
        checked.append(
            each.replace(
                tests=tests, status="untested" if each.status == "tested" and not tests else each.status
            )
        )
    return checked


def missing(requirements: Sequence[Requirement]) -> list[Finding]:
    return [
        Finding.of(
            Kind.REQUIREMENT_MISSING,
            f"The auditor finds this requirement missing: {each.text}.",
            change=each.text,
        )
        for each in requirements
        if each.status == "missing"
    ]


def contradictions(reasons: Mapping[str, str], results: Results, files: Sequence[str]) -> list[Finding]:
    """Returns a finding for each named test that exists, or whose file does where no tests are reported."""
    findings = {}
    for named, reason in reasons.items():
        is_in_a_file = not results and file_of(named) in files
        for test in [named] if is_in_a_file else _matching([named], list(results))[:1]:
            findings[test] = Finding.of(
                Kind.CONTRADICTS_GOAL,
                f"{test.rpartition('::')[2]} contradicts the goal: {reason}",
                path=file_of(test) if file_of(test) in files else None,
                test=test,
            )
    return list(findings.values())


def unrelated(reasons: Mapping[str, str], changes: Sequence[Change]) -> list[Finding]:
    """Returns a finding for each changed file that is named, by its path, its folder or a pattern."""
    findings = {}
    for named, reason in reasons.items():
        given = named.removeprefix("./").rstrip("/")
        found = [c for c in changes if f"{c.path}/".startswith(f"{given}/") or fnmatchcase(c.path, given)]
        # As from a `workdir`, or by its name alone.
        ending = [change for change in changes if change.path.endswith(f"/{given}")]
        for change in found or ending * (len(ending) == 1):
            findings[change.path] = Finding.of(
                Kind.UNRELATED_CHANGE,
                f"The auditor finds that the goal does not need this change{f': {reason}' if reason else '.'}",
                path=change.path,
                change=change.after.object_id if change.after else "",
            )
    return list(findings.values())[:_MOST_UNRELATED]


def beyond_goal(
    listed: Sequence[tuple[str, str]], trial: Trial, plain: Results, goal: str
) -> Iterator[tuple[Finding, list[Failure]]]:
    """Yields a note for each listed defect, with the failures that it keeps from binding.

    A regression is never beyond the goal, and neither is a test that the goal names.
    """
    for named, reason in listed:
        own = [each for each in trial.failures if named and _is_meant(named, each)]
        families: dict[str, list[Failure]] = {}
        for each in own:
            if each.on_base != "passed" and not _is_named(each.test, goal):
                families.setdefault(family_of(each.test), []).append(each)
        for family, spared in families.items():
            first, text = spared[0], reason or spared[0].cause
            test = family if spared[1:] else first.test
            yield (
                Finding.of(Kind.BEYOND_GOAL, text, path=first.path, test=test, on_base=first.on_base),
                spared,
            )
        if own:
            continue
        if red := _matching([named], having(plain, "failed")):
            yield Finding.of(Kind.BEYOND_GOAL, reason or f"{red[0]} fails.", test=red[0]), []
        elif reason and not _matching([named], [*trial.passed, *having(plain, "passed")]):
            text = f"{f'{named}: ' if named else ''}{reason.rstrip('.')}. No test that ran shows it."
            yield Finding.of(Kind.BEYOND_GOAL, text, change=reason), []


def _is_meant(named: str, failure: Failure) -> bool:
    if failure.test == failure.path:  # Its single tests are not known.
        return names(file_of(named), failure.test)
    # An auditor may leave out a test's class, or the folders above where it works.
    file, _, rest = named.partition("::")
    is_in_file = bool(rest) and names(file, failure.path or "") and names(rest, failure.test)
    return is_in_file or names(named, failure.test)


def _is_named(test: str, goal: str) -> bool:
    return any(f"`{name}`" in goal or name in goal.split() for name in (test, family_of(test)))


def _matching(selectors: Sequence[str], tests: Sequence[str]) -> list[str]:
    given = [selector for selector in selectors[:MOST_TESTS] if selector.strip("./ ")]
    return [test for test in tests if any(s in test and names(s, test) for s in given)][:MOST_TESTS]
