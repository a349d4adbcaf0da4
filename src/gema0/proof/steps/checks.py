"""Runs the checks on the head as it was delivered."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from gema0.core.findings import Finding, Kind
from gema0.core.text import counted, listed, one_line
from gema0.core.verdict import CheckResult
from gema0.proof.change.changed_lines import changed_lines
from gema0.proof.change.delta import Delta
from gema0.proof.change.roles import role_of
from gema0.proof.checks import network
from gema0.proof.checks.affected_tests import unaffected_files
from gema0.proof.checks.baseline import is_doubtful, is_noted, note
from gema0.proof.checks.diagnosis import why_no_results
from gema0.proof.checks.head_runs import HeadRuns
from gema0.proof.checks.last_failures import SLOW_SECONDS
from gema0.proof.checks.outcome import Outcome, compare
from gema0.proof.checks.partial_runs import run_part
from gema0.proof.checks.suite import Check, SuiteRun
from gema0.proof.languages import is_parsed, language_of
from gema0.proof.languages.installer import in_use
from gema0.proof.purpose import Run
from gema0.proof.results import file_of, having, outcome_of
from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import ChangedLines
from gema0.proof.runners.selection import Selection
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.workspace.worktree import SetupError

STOPPED_EARLY = "may have stopped at a test that was red already. Whatever follows that was not checked."
_NO_REPORT = (
    "Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, "
    "such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. "
    "Have it write JUnit XML, and set `junit` to that file."
)
# Where the whole suite must follow, the affected tests go first only if they take at most this share of its time.
_FIRST_SHARE = 0.25
_STOPS_EARLY = re.compile(
    r"(?m)(test|jest|mocha)\b.*&&|\b(make|just)\b|set -\w*e|\s-x\b|maxfail|bail|fail-?fast"
    # These may leave out a package whose dependency has failed.
    r"|\b(nx|lerna|foreach)\b|\bpnpm\b.* (-r|--recursive)\b"
)


@dataclass(frozen=True, kw_only=True)
class Checked(StepResult):
    outcome: Outcome
    # False when only the last failures ran, or nothing since nothing was changed.
    is_whole: bool = True
    changed: ChangedLines = field(default_factory=dict)
    measured: Sequence[FileLines] = ()


def outcome_so_far(proof: Proof) -> Outcome:
    """Returns the outcome of the checks, with the flaky tests that any step has seen."""
    return replace(proof.result(Checked).outcome, flaky=proof.flaky)


async def run(proof: Proof) -> Checked:
    base, findings = await proof.checker.base_run(proof.delta.base), list[Finding]()
    if not proof.delta.edits:
        # A change that consists of one withheld file can still be approved.
        is_empty = proof.purpose.needs_a_change and not proof.findings
        findings += [Finding.of(Kind.EMPTY_DIFF, "Nothing was changed.")] * is_empty
        return Checked(
            outcome=Outcome(base, base, is_empty or not base.passed), findings=findings, is_whole=False
        )
    try:
        findings += await proof.checker.provide_head(proof.delta)
        checked = await _last_failures(proof, base) or await _suite(proof, base)
    except SetupError as error:
        # It worked on the base, so this is the change's failure and goes back to its author.
        result = CheckResult(command=proof.policy.setup or "", exit_code=1, seconds=0, output=str(error))
        checked = Checked(outcome=Outcome(base, SuiteRun([Check(result, [], "")]), failed=True))
    findings += _pinned_packages(proof.delta, checked.outcome.head)
    return replace(checked, findings=[*findings, *checked.findings])


def _pinned_packages(delta: Delta, run: SuiteRun) -> list[Finding]:
    """Names the new versions in a manifest whose tool ran tests, and cannot build with any other."""
    tested = {language_of(file) for file in set(map(file_of, run.results))}
    return in_use(
        (edit.path, " ".join(package))
        for edit in delta.product
        for language in tested
        if (pattern := language.pinned_packages.get(edit.path.rpartition("/")[2]))
        for old, new in [
            (set(re.findall(pattern, t.decode(errors="replace"))) for t in (edit.before, edit.after))
        ]
        for package in new - old
    )


async def _last_failures(proof: Proof, base: SuiteRun) -> Checked | None:
    last, may_fail_fast = (
        proof.checker.last_failures,
        isinstance(proof.purpose, Run) and proof.purpose.may_fail_fast,
    )
    if not (last and may_fail_fast and proof.policy.select_tests):
        return None
    proof.checker.echo("Trying the tests that failed last time")
    if (part := await last.try_again(proof.suite, proof.delta.head)) is None:
        return None
    message = (
        f"Only the {counted(len(last.tests), 'test')} that failed last time ran. All run once these pass."
    )
    return Checked(
        outcome=Outcome(base, part, failed=True),
        findings=[Finding.of(Kind.PARTIAL_RUN, message)],
        is_whole=False,
    )


async def _suite(proof: Proof, base: SuiteRun) -> Checked:
    """Runs the tests that the change can affect where those may decide, and otherwise all."""
    purpose, unaffected = proof.purpose, frozenset[str]()
    may_fail_fast = isinstance(purpose, Run) and purpose.may_fail_fast and base.seconds >= SLOW_SECONDS
    memo = (proof.checker.work, proof.checker.cache, "needs every test")
    if proof.policy.select_tests and (may_fail_fast or not purpose.needs_whole_suite) and not is_noted(*memo):
        unaffected = await unaffected_files(proof.suite, proof.delta, base)
    if unaffected and (not purpose.needs_whole_suite or _share(base, unaffected) >= 1 - _FIRST_SHARE):
        part = await _compared(proof, base, unaffected)
        outcome = part.outcome
        if not outcome.head.unaffected:
            return part
        if await _fails_anyway(proof, outcome) if outcome.failed else _is_enough(proof, outcome):
            return replace(part, findings=[_partial_run(outcome.head)])
        whole = await _compared(proof, base, frozenset())
        if outcome.failed and not (outcome.head.failing or whole.outcome.failed):
            note(*memo)  # As under a threshold for coverage. The next part would be wasted too.
        return whole
    return await _compared(proof, base, frozenset())


def _share(run: SuiteRun, files: Collection[str]) -> float:
    """Returns the part of the tests' time that these files take."""
    total = sum(run.seconds_by_file.values())
    return sum(run.seconds_by_file[file] for file in files) / total if total else 1


def _is_enough(proof: Proof, part: Outcome) -> bool:
    """False if a file that did not change has no result, as when a runner took the selection in another way."""
    missing = set(map(file_of, part.base.results)) - set(map(file_of, part.head.results))
    return not proof.purpose.needs_whole_suite and all(map(proof.delta.edit_of, missing))


async def _fails_anyway(proof: Proof, part: Outcome) -> bool:
    """False if the checks may have failed only because tests were left out, as for too little coverage."""
    failing = [test for test in part.head.failing if test not in part.excused]
    if not failing:
        return all(c.passed or c.result.timed_out or not c.cases for c in part.head.checks)
    # These tests, or else others of their files, show whether the code before the change passes without the rest.
    passed, files = having(part.base.results, "passed"), set(map(file_of, failing))
    old = [test for test in passed if test in failing]
    controls = old or list({file_of(test): test for test in passed if file_of(test) in files}.values())
    with proof.suite.temporarily(loaded=()):
        alone = await run_part(
            proof.suite, proof.delta.base, {}, Selection.of(controls), like=part.base, tests_only=True
        )
    return any(outcome_of(alone.results, test) == "passed" for test in controls)


def _partial_run(run: SuiteRun) -> Finding:
    ran = sum(file_of(test) not in run.unaffected for test in run.results)
    message = f"Only the {ran} of {counted(len(run.results), 'test')} that this change can affect ran."
    return Finding.of(Kind.PARTIAL_RUN, message)


async def _compared(proof: Proof, base: SuiteRun, unaffected: frozenset[str]) -> Checked:
    suite, delta, echo = proof.suite, proof.delta, proof.checker.echo
    changed = await changed_lines(delta, any_file=bool(proof.policy.coverage))
    head = HeadRuns(suite, delta.head, base, changed, unaffected)
    first = await head.observed()
    if not first.passed and await network.fetch_for(suite, delta):
        echo("Fetching the packages that the change asks for")
        first = await head.observed()
    if head.is_red_anew(first) and await proof.checker.renew_if_suspect(delta.head, first):
        await proof.checker.provide_head(delta)
        first = await head.observed()
    first = await head.undisturbed(first)
    if not suite.has_network and network.cannot_connect(first):
        echo("The checks have no network. If this change needs it, set check_network = true.")
    outcome = await compare(base, first, proof.policy, head.again)
    if not outcome.failed and is_doubtful(base, is_fresh=proof.is_base_fresh):
        echo("Checking that the base is still red")
        base = await proof.checker.confirm_base(delta)
        outcome = await compare(base, outcome.head, proof.policy, head.again, outcome.flaky)
    return Checked(
        outcome=outcome,
        flaky=outcome.flaky,
        unproven=[*await _lost_results(delta, outcome.head), *_unproven(outcome)],
        changed=changed,
        measured=[file for check in first.checks for file in check.lines],
    )


async def _lost_results(delta: Delta, run: SuiteRun) -> list[str]:
    """Says why checks reported no single tests, where there are any to report."""
    known = [
        f"`{one_line(check.result.command, 100)}` reported no single tests: {cause}."
        for check in run.checks
        if not check.cases and (cause := why_no_results(check.recipe))
    ]
    if known or run.results:
        return known
    files = await delta.private_git.files(delta.head)
    tests = [path for path in files if role_of(path) == "test" and is_parsed(path)]
    return [f"No check reported the tests in {listed(tests)}. {_NO_REPORT}"] if tests else []


def _unproven(outcome: Outcome) -> Iterator[str]:
    if still := outcome.tolerated.intersection(outcome.head.failing):
        yield f"{counted(len(still), 'test')} failed both before and after this change."
    if unloaded := sorted(test for test in still if "::" not in test):
        yield f"No test in {listed(unloaded)} ran, since that cannot be loaded."
    for check in outcome.head.checks:
        if not check.passed and _STOPS_EARLY.search(check.recipe):
            yield f"`{one_line(check.result.command, 100)}` {STOPPED_EARLY}"
