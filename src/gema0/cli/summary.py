"""Runs and verdicts for a person to read. Text from agents is never taken as markup."""

import shlex
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console

from gema0.core.headline import headline
from gema0.core.limits import format_duration
from gema0.core.phases import Phase
from gema0.core.run import Run
from gema0.core.text import counted, one_line, printable
from gema0.core.verdict import Verdict
from gema0.proof.markdown import place, weight

Line = tuple[str, str]
_COLOUR = {"verified": "green", "done": "green", "failed": "red", "suspect": "yellow", "blocked": "yellow"}
_LISTED = 10


def show(lines: Iterable[Line]) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    for text, style in lines:
        console.print(printable(text), style=style)


def show_verdict(verdict: Verdict) -> None:
    show([(headline(verdict), f"bold {_COLOUR[verdict.status]}"), *_evidence(verdict)])
    if verdict.needs_only_approval:
        show([("If these tests had to change, allow it with --allow-test-changes GLOB.", "")])


def show_run(run: Run, disputed_diff: str = "") -> None:
    cost = "cost not measured" if run.cost_usd is None else f"${run.cost_usd:.2f}"
    lines = [
        ("", ""),
        (f"{run.id}: {_standing(run)}", f"bold {_COLOUR.get(run.phase, 'cyan')}"),
        (f"  goal    {one_line(run.goal)}", ""),
        (f"  branch  {run.branch} in {', '.join(run.spans) or run.repo}", ""),
        (f"  spent   {counted(run.iteration, 'iteration')}, {format_duration(run.seconds)}, {cost}", ""),
    ]
    if run.verdict:
        lines += [
            (f"  result  {headline(run.verdict)}", _COLOUR[run.verdict.status]),
            *_evidence(run.verdict),
        ]
    if disputed_diff:
        lines += [
            ("", ""),
            *((line, {"+": "green", "-": "red"}.get(line[:1], "dim")) for line in disputed_diff.splitlines()),
        ]
    show([*lines, ("", ""), *_next_steps(run)])


def show_runs(runs: list[Run]) -> None:
    if not runs:
        show([('No runs yet. Start one with `gema0 run "GOAL"`, or see `gema0 demo`.', "")])
        return
    rows = [("RUN", "STATE", "TURNS", "AGO", "GOAL")]
    rows += [(r.id, _standing(r), str(r.iteration), _ago(r.updated_at), one_line(r.goal, 50)) for r in runs]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = ["bold", *(_COLOUR.get(run.phase, "") for run in runs)]
    show(
        ("  ".join(map(str.ljust, row, widths)).rstrip(), style)
        for row, style in zip(rows, styles, strict=True)
    )


def _standing(run: Run) -> str:
    if run.reason:
        return f"blocked ({run.reason})"
    return f"{run.phase} (unattended)" if run.action and not run.is_held else run.phase


def _ago(at: float) -> str:
    minutes = max(0, int(time.time() - at) // 60)
    return (
        f"{minutes // 1440}d" if minutes >= 1440 else f"{minutes // 60}h" if minutes >= 60 else f"{minutes}m"
    )


def _evidence(verdict: Verdict) -> Iterator[Line]:
    for check in verdict.checks:
        yield (
            f"  check   {one_line(check.command)}: exit {check.exit_code} in {format_duration(check.seconds)}",
            "dim",
        )
    tests = verdict.tests
    failing = [f"{failure.test}: {one_line(failure.message)}" for failure in tests.failures]
    for label, names in (("fixed", tests.fixed), ("red", failing), ("flaky", tests.flaky)):
        yield from ((f"  {label:<8}{one_line(name, 240)}", "dim") for name in names[:_LISTED])
        if len(names) > _LISTED:
            yield f"  {label:<8}and {len(names) - _LISTED} more", "dim"
    findings = sorted(verdict.findings, key=lambda finding: not finding.blocking)
    for finding in findings[: 3 * _LISTED]:
        where = f"{place(finding)}: " if finding.path else ""
        yield (
            f"  {weight(finding)}: {where}{one_line(finding.message, 600)}",
            "yellow" if finding.blocking else "dim",
        )
    if len(findings) > 3 * _LISTED:
        yield f"  and {len(findings) - 3 * _LISTED} more findings, which --json lists", "dim"
    yield from ((f"  not proven: {sentence}", "dim") for sentence in verdict.unproven)


def _next_steps(run: Run) -> Iterator[Line]:
    if run.detail:
        yield run.detail, "bold"
    elif run.phase is Phase.DONE:
        git = "git" if Path.cwd().is_relative_to(run.repo) else f"git -C {shlex.quote(run.repo)}"
        yield f"Look:   {git} diff {run.base[:10]} {run.branch}", ""
        yield f"Proof:  gema0 receipt {run.id}", ""
        yield f"Merge:  gema0 accept {run.id}", "bold"
    elif run.is_held:
        yield f"Watch:  gema0 log {run.id} --follow", "bold"
    elif run.agent == "manual" and run.action == "turn":
        yield f"Next:   follow {run.notes_dir}/cmd.md, save the report, then: gema0 handoff", "bold"
    else:
        yield f"No process holds this run. Go on with: gema0 resume {run.id}", "bold"
