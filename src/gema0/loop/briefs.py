"""The review of an iteration, built from the check results. The most useful facts come first."""

from gema0.core.audit import Counterexamples
from gema0.core.findings import Kind
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict
from gema0.proof.report.brief import obstacles

_TEST_FILES, _TEST_FILE_SIZE = 3, 6000


def document(run: RunState) -> str:
    return f"# Review of iteration {run.history[-1].number}\n\n{brief(run)}\n"


def brief(run: RunState) -> str:
    parts = [f"Result: {run.history[-1].result}"]
    if run.verdict and run.history[-1].status:
        parts += obstacles(run.verdict)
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
        for path in list(paths)[:_TEST_FILES]
    ]
