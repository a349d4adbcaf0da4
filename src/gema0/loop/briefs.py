"""The review of an iteration, built from the check results. The most useful facts come first."""

from gema0.core.audit import Counterexamples
from gema0.core.findings import Kind
from gema0.core.reporting import lacks_evidence
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, listed, one_line
from gema0.core.verdict import Verdict
from gema0.proof.report.brief import obstacles

_TEST_FILES_SIZE, _SAID_SIZE = 20_000, 4000


def document(run: RunState) -> str:
    return f"# Review of iteration {run.history[-1].number}\n\n{brief(run)}\n"


def brief(run: RunState) -> str:
    parts = [f"Result: {run.history[-1].result}"]
    if run.verdict and run.history[-1].status:
        parts += obstacles(run.verdict, may_dispute=True)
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
    """Shows the auditor's files that fail, and offers those that pass and that the branch lacks."""
    failing = {f.path for f in verdict.blocking if f.kind is Kind.COUNTEREXAMPLE}
    overruled = {f.path for f in verdict.findings if f.kind is Kind.COUNTEREXAMPLE} - failing
    paths = [
        path for path in known.files if path in (*failing, *verdict.audit_files) and path not in overruled
    ]
    if not paths:
        return []
    keep = (
        "Gema0 runs its own copy of these. A test that found a fault is worth keeping, so as part of your change, add "
        "them to the project once they pass: as they are, or under the same names where the project's tests belong."
        if failing
        else "These pass now, and the branch lacks them. A test that found a fault is worth keeping, so add them to "
        "the project as part of your change, unless its own tests show the same."
    )
    beyond = [f"`{note.test}`" for note in verdict.beyond_goal if note.path in paths]
    parts = [f"### The auditor's tests\n\n{keep}"]
    parts += [f"Leave out {listed(beyond)}: that defect is beyond the goal, and not yours to mend."] * bool(
        beyond
    )
    room = _TEST_FILES_SIZE
    for path in sorted(paths, key=lambda path: path not in failing):
        if room > 0:
            parts.append(f"{path}:\n\n{fenced(clip(known.files[path], max(room, _SAID_SIZE)))}")
        room -= len(known.files[path])
    return parts
