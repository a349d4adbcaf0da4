"""The review of an iteration, built from the check results. The most useful facts come first."""

from gema0.core.headline import headline
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict
from gema0.proof.markdown import place

# Together these keep a brief under about 24,000 characters, whatever the checks print.
_FAILURES, _FAILURE_SIZE = 8, 900
_FINDINGS, _FINDING_SIZE = 10, 500
_CHECKS, _OUTPUT_SIZE = 3, 2000


def document(run: RunState) -> str:
    return f"# Review of iteration {run.history[-1].number}\n\n{brief(run)}\n"


def brief(run: RunState) -> str:
    parts = [f"Result: {run.history[-1].result}"]
    if run.verdict and run.history[-1].status:
        parts += evidence(run.verdict)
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


def evidence(verdict: Verdict) -> list[str]:
    tests, parts = verdict.tests, []
    failures = [failure for failure in tests.failures if failure.test not in tests.tolerated]
    if failures:
        shown = [
            f"{one_line(f.test, 300)}\n{fenced(clip(f.message, _FAILURE_SIZE))}" for f in failures[:_FAILURES]
        ]
        more = tests.failed - len(tests.tolerated) - len(shown)
        parts.append(
            "\n\n".join(["### Failing tests", *shown, *([f"{more} more fail."] if more > 0 else [])])
        )
    if findings := verdict.blocking[:_FINDINGS]:
        lines = [
            f"- {place(f)} {one_line(f.message, _FINDING_SIZE)} ({f.kind})".replace("-  ", "- ")
            for f in findings
        ]
        parts.append("### Why the proof does not hold\n\n" + "\n".join(lines))
        if any(finding.approvable for finding in findings):
            parts.append(
                "Put those tests back and make the code pass them. If the goal really needs them to change, "
                "keep the change, report `blocked` and say why; a person will decide."
            )
    if verdict.status == "failed":
        # With the assertions shown above, the runner's own output adds little.
        size = _OUTPUT_SIZE // 3 if failures else _OUTPUT_SIZE
        for check in [check for check in verdict.checks if check.exit_code][:_CHECKS]:
            how = "timed out" if check.timed_out else f"exited with {check.exit_code}"
            parts.append(f"### `{one_line(check.command, 200)}` {how}\n\n{fenced(check.output[-size:])}")
    return parts


def for_auditor(verdict: Verdict) -> str:
    notes = [
        f"- Note: {place(f)} {one_line(f.message, _FINDING_SIZE)}" for f in verdict.findings if not f.blocking
    ]
    return "\n\n".join([headline(verdict), *evidence(verdict), *notes[:_FINDINGS]])
