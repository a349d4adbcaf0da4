"""Checks an auditor's claims by running them: its new tests, and the tests that it names."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from gema0.core.audit import Counterexamples
from gema0.core.findings import Finding, Kind
from gema0.core.text import clip, telling_line
from gema0.core.verdict import Requirement
from gema0.proof.change.roles import role_of
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import Results, file_of, having, names, outcome_of
from gema0.workspace.private_git import PrivateGitDir

MOST_FILES, LARGEST_FILE = 10, 32 * 1024
_MOST_TESTS = 20


async def new_test_files(private_git: PrivateGitDir, before: str, after: str) -> dict[str, str]:
    """Tests and their data. A conftest.py could change how other tests end, so it is left out."""
    files: dict[str, str] = {}
    for change in await private_git.changes(before, after):
        path, is_plain_file = change.path, change.after and change.after.mode.startswith("100")
        is_test = role_of(path) in ("test", "support") and PurePosixPath(path).name != "conftest.py"
        if change.kind == "added" and is_plain_file and is_test and len(files) < MOST_FILES:
            assert change.after
            if int(await private_git.git("cat-file", "-s", change.after.object_id)) <= LARGEST_FILE:
                files[path] = (await private_git.read(after, path) or b"").decode(errors="replace")
    return files if any(role_of(path) == "test" for path in files) else {}


def failing(files: Mapping[str, str], without: SuiteRun, run: SuiteRun) -> Counterexamples:
    """Returns the auditor's tests that fail. A file that does not load is its mistake, and counts for nothing."""
    if without.results:
        tests = [test for test in run.failing if "::" in test and test not in without.results]
    else:
        tests = [path for path in files if role_of(path) == "test" and without.passed and not run.passed]
    needed = {file_of(test) for test in tests}
    # A runner that does not name files, as Maven does not, leaves no way to tell which are needed.
    kept = {
        p: text
        for p, text in files.items()
        if p in needed or role_of(p) != "test" or not needed <= files.keys()
    }
    return Counterexamples(files=kept if tests else {}, tests=tuple(tests[:_MOST_TESTS]))


def unmet(counterexamples: Counterexamples, run: SuiteRun) -> list[Finding]:
    """Returns a finding for each counterexample that fails or no longer runs."""
    findings = []
    for test in counterexamples.tests:
        is_whole_file = test in counterexamples.files
        if run.passed if is_whole_file else outcome_of(run.results, test) == "passed":
            continue
        case = run.results.get(test) or run.results.get(file_of(test))
        output = "\n".join(check.result.output[-800:] for check in run.checks)
        text = counterexamples.files.get(file_of(test), "")
        cause = telling_line(case.message, 300) if case else clip(output, 800)
        findings.append(
            Finding.of(
                Kind.COUNTEREXAMPLE,
                f"The auditor's test {test.rpartition('::')[2]} fails: {cause}",
                path=file_of(test) if text else None,
                test=test,
                change=hashlib.sha256(text.encode()).hexdigest(),
            )
        )
    return findings


def confirmed(requirements: Sequence[Requirement], results: Results) -> list[Requirement]:
    """Returns the requirements. One stays `tested` only if a test that it names exists and passed."""
    passed, checked = having(results, "passed"), []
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


def _matching(selectors: Sequence[str], tests: Sequence[str]) -> list[str]:
    given = [selector for selector in selectors[:_MOST_TESTS] if selector.strip("./ ")]
    return [test for test in tests if any(s in test and names(s, test) for s in given)][:_MOST_TESTS]
