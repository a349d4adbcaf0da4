"""The review of an iteration, built from the check results. The most useful facts come first."""

from gema0.core.audit import Counterexamples
from gema0.core.findings import Kind
from gema0.core.reporting import lacks_evidence
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict
from gema0.proof.report.brief import obstacles

_TEST_FILES, _TEST_FILE_SIZE, _SAID_SIZE = 3, 6000, 4000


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
    if run.report and run.report.unread_claims:
        parts.append(
            "### Claims that were not read\n\n" + "\n".join(f"- {why}" for why in run.report.unread_claims)
        )
    elif run.verdict and run.verdict.assurance and (asked := run.verdict.open_claims):
        lines = "\n".join(f"- `{one_line(claim.line, 200)}`: {claim.summary}" for claim in asked)
        parts.append(
            f"### The person's claims are not shown yet\n\n{lines}\n\nMake them hold, or say why they cannot."
        )
    elif run.asked_for_evidence and run.verdict and run.report and lacks_evidence(run):
        parts.append(
            "### Which claims fit?\n\nNothing broke, but nothing shows yet that the goal is met. See `## Evidence` "
            'below. If neither a test nor a claim fits, change nothing more, and write "None" under `## Claims`.'
        )
    if len(run.history) > 1:
        tried = [
            f"- Iteration {i.number}: {one_line(i.summary, 200)} → {one_line(i.result, 160)}"
            for i in run.history
        ]
        parts.append("### What has been tried\n\n" + "\n".join(tried))
    return "\n\n".join(parts)


def last_report(run: RunState) -> str:
    """Returns what has been said of the whole change, which the next report brings up to date."""
    said = dict(run.whole_report or ()) | {
        "claims": "\n".join(claim.line for claim in run.claims if claim.by == "executor"),
        "blockers": run.report.blockers if run.report and run.report.status == "blocked" else "",
    }
    text = "\n".join(
        f"## {name.capitalize()}\n{clip(each, _SAID_SIZE)}" for name, each in said.items() if each
    )
    withdrawing = (
        "\n\nTo withdraw a claim, leave it out of `## Claims`. The receipt says so." if said["claims"] else ""
    )
    return text and fenced(text, "markdown") + withdrawing


def _counterexamples(verdict: Verdict, known: Counterexamples) -> list[str]:
    paths = dict.fromkeys(f.path for f in verdict.blocking if f.kind is Kind.COUNTEREXAMPLE and f.path)
    return [
        f"### The auditor's {path}\n\nGema0 runs its own copy. Add the file to the project if it is right.\n\n"
        + fenced(clip(known.files[path], _TEST_FILE_SIZE))
        for path in list(paths)[:_TEST_FILES]
    ]
