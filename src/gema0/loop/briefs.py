"""The review of an iteration, built from the check results. The most useful facts come first."""

from gema0.core.audit import Counterexamples
from gema0.core.findings import Kind
from gema0.core.headline import headline
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict

# Together these keep a brief under about 42,000 characters, whatever the checks print.
_FAILURES, _FAILURE_SIZE = 8, 900
_FINDINGS, _FINDING_SIZE = 10, 500
_CHECKS, _OUTPUT_SIZE, _TEST_FILE_SIZE = 3, 2000, 6000


def document(run: RunState) -> str:
    return f"# Review of iteration {run.history[-1].number}\n\n{brief(run)}\n"


def brief(run: RunState) -> str:
    parts = [f"Result: {run.history[-1].result}"]
    if run.verdict and run.history[-1].status:
        parts += evidence(run.verdict)
        parts += _counterexamples(run.verdict, run.counterexamples)
    if run.report_problem:
        parts.append(f"### Your report was not accepted\n\n{run.report_problem}")
    if run.advice:
        parts.append(f"### The auditor {'vetoed this work' if run.vetoed else 'advises'}\n\n{run.advice}")
    if run.asked_for_test and run.verdict and run.verdict.proof == "no_regression":
        parts.append(
            "### A test is missing\n\nThe checks passed before your change too, so they say nothing about the goal. "
            "Add a test that fails without your change. If none can apply, as for a refactor or for docs, "
            'write "No test applies: <reason>" in your summary.'
        )
    if len(run.history) > 1:
        tried = [
            f"- Iteration {i.number}: {one_line(i.summary, 200)} → {one_line(i.result, 160)}"
            for i in run.history
        ]
        parts.append("### What has been tried\n\n" + "\n".join(tried))
    return "\n\n".join(parts)


def _counterexamples(verdict: Verdict, known: Counterexamples) -> list[str]:
    paths = dict.fromkeys(f.path for f in verdict.blocking if f.kind is Kind.COUNTEREXAMPLE and f.path)
    return [
        f"### The auditor's {path}\n\nGema0 runs its own copy. Add the file to the project if it is right.\n\n"
        + fenced(clip(known.files[path], _TEST_FILE_SIZE))
        for path in list(paths)[:_CHECKS]
    ]


def evidence(verdict: Verdict, *, say_why: str = "under `## Test changes` in your report") -> list[str]:
    tests, parts = verdict.tests, []
    failures = [failure for failure in tests.failures if failure.test not in tests.tolerated]
    if failures:
        shown = [
            f"{one_line(f.test, 300)}\n{fenced(clip(f.message, _FAILURE_SIZE))}" for f in failures[:_FAILURES]
        ]
        more = tests.failed - tests.total("tolerated") - len(shown)
        parts.append(
            "\n\n".join(["### Failing tests", *shown, *([f"{more} more fail."] if more > 0 else [])])
        )
    if findings := verdict.blocking[:_FINDINGS]:
        lines = [
            " ".join(filter(None, ["-", one_line(f.located, _FINDING_SIZE), f.remedy, f"({f.kind})"]))
            for f in findings
        ]
        parts.append("### Why the proof does not hold\n\n" + "\n".join(lines))
        if any(finding.approvable for finding in findings):
            parts.append(
                f"If the goal needs those tests to change, keep the change, and say why {say_why}; "
                "a person will decide. Otherwise put them back and make the code pass them."
            )
    if verdict.status == "failed":
        # With the assertions shown above, the runner's own output adds little.
        size = _OUTPUT_SIZE // 3 if failures else _OUTPUT_SIZE
        for check in [check for check in verdict.checks if check.exit_code][:_CHECKS]:
            how = "timed out" if check.timed_out else f"exited with {check.exit_code}"
            parts.append(f"### `{one_line(check.command, 200)}` {how}\n\n{fenced(check.output[-size:])}")
    return parts


def for_auditor(verdict: Verdict) -> str:
    notes = [f"- Note: {one_line(f.located, _FINDING_SIZE)}" for f in verdict.findings if not f.blocking]
    fixed = [f"- Red before, and passes now: {one_line(test, 200)}" for test in verdict.tests.fixed[:30]]
    return "\n\n".join([headline(verdict), *evidence(verdict), "\n".join([*fixed, *notes[:_FINDINGS]])])
