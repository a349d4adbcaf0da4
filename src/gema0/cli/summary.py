"""Runs and verdicts for a person to read. Text from agents is never taken as markup."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gema0.cli import race_table
from gema0.cli.shell import print_json, say, warn
from gema0.cli.styled import Line, show
from gema0.core.causes import AWAITS_APPROVAL
from gema0.core.headline import with_status
from gema0.core.overview import Overview, overview
from gema0.core.phases import Phase
from gema0.core.run import Run
from gema0.core.text import aligned, counted, format_duration, listed, one_line
from gema0.core.verdict import ChangedFile, Verdict
from gema0.core.verdict_sections import file_item, files_section
from gema0.proof.report import terminal

if TYPE_CHECKING:
    from gema0.service.installation import Installation
    from gema0.service.landing.landing import Landed
    from gema0.service.landing.pull_requests import Published

_COLOUR = {"verified": "green", "done": "green", "failed": "red", "suspect": "yellow", "blocked": "yellow"}
_STYLES = {"bad": "red", "warn": "yellow", "good": "green", "heading": "bold", "quote": "italic"}


def show_verdict(verdict: Verdict) -> None:
    colour = "cyan" if verdict.assurance == "nothing_broke" else _COLOUR[verdict.status]
    show([(with_status(verdict), f"bold {colour}"), *_result(overview(None, verdict), verdict, False)])
    if verdict.needs_only_approval:
        show([("If these tests had to change, allow it with --allow-test-changes GLOB.", "")])
    if verdict.needs_only_keys:
        verb = "overrules" if all(each.is_objection for each in verdict.blocking) else "approves"
        show([(f"A reviewer {verb} one finding with --approve KEY.", "")])


async def print_run(app: "Installation", run: Run, as_json: bool) -> None:
    """Prints a run. A person also sees the code about which they must decide."""
    if as_json:
        print_json(run)
    elif run.cause and run.cause.kind in AWAITS_APPROVAL:
        from gema0.service.runs.diffs import disputed_diff  # Slow to import.

        show_run(run, await disputed_diff(app, run.id))
    else:
        show_run(run)


def show_run(run: Run, disputed_diff: str = "") -> None:
    cost = "cost not measured" if run.cost_usd is None else f"${run.cost_usd:.2f}"
    lines = [
        ("", ""),
        (f"{run.id}: {run.standing.state}", f"bold {_COLOUR.get(run.phase, 'cyan')}"),
        (f"  goal    {one_line(run.goal)}", ""),
        *((f"  then    {one_line(message)}", "") for message in run.messages[-3:]),
        (f"  branch  {run.branch} in {', '.join(run.repos)}", ""),
        (f"  spent   {counted(run.iteration, 'iteration')}, {format_duration(run.seconds)}, {cost}", ""),
    ]
    if run.left_out:
        lines.append((f"  without your uncommitted changes in {listed(run.left_out)}", ""))
    lines += [(f"  agent   {one_line(each.line, 300)}", "") for each in run.turns if len(run.turns) > 1]
    lines += _result(run.overview, run.verdict)
    lines += [(f"  result  not checked: no proof has run on {run.head[:7]}", "yellow")] * run.is_unchecked
    lines += race_table.lines_of(run)
    lines += _by_rule(run)
    lines += [(f"  waiting {one_line(message)}", "") for message in run.waiting_messages]
    if disputed_diff:
        lines += [("", ""), *_coloured(disputed_diff)]
    if run.verdict and run.verdict.beyond_goal and not (run.discarded or run.action):
        to_plan = f", or gema0 plan add --from {run.id}" * bool(run.project_id)
        lines += [("", ""), (f"Beyond the goal: gema0 resume {run.id} --mend [KEY...]{to_plan}", "")]
    show([*lines, ("", ""), *_next_steps(run)])


def show_changes(files: list[ChangedFile], diff: str | None, as_json: bool) -> None:
    """Prints a change's diff, or with no diff its list of files."""
    if as_json:
        print_json({"files": files} | ({} if diff is None else {"text": diff}))
    elif diff is None or not files:
        show([*((file_item(file).sentence, "") for file in files), (files_section(files).summary, "bold")])
    elif sys.stdout.isatty():
        show(_coloured(diff))
    else:
        say(diff.removesuffix("\n"))  # With its tabs, so that `git apply` takes it.


def landed_text(landed: "Landed") -> str:
    """Returns what a landing did, and prints its warnings."""
    for warning in landed.warnings:
        warn(warning)
    if landed.discarded:
        warn(
            f"Discarded its rivals: {', '.join(landed.discarded)}. `gema0 discard RUN --undo` brings one back."
        )
    if landed.how == "already":
        return f"{landed.into} already has this work."
    submodules = (
        f"\nIt also changed {', '.join(landed.submodules)}: run `git submodule update`, and push there too."
    )
    return f"Merged into {landed.into} ({landed.how}), now at {landed.commit[:10]}." + submodules * bool(
        landed.submodules
    )


def published_text(published: "Published") -> str:
    return f"{'Opened' if published.is_new else 'Updated'} {published.url}, at {published.commit[:10]}."


def show_runs(runs: list[Run], here: Path) -> None:
    """Prints a table of runs, with those of the repository `here` first."""
    if not runs:
        show([('No runs yet. Start one with `gema0 run "GOAL"`, or see `gema0 demo`.', "")])
        return
    runs = sorted(runs, key=lambda run: str(here) not in run.repos)
    rows = [("RUN", "STATE", "TURNS", "AGO", "REPOSITORY", "GOAL")]
    rows += [
        (r.id, r.standing.state, str(r.iteration), _ago(r.updated_at), _repositories(r), one_line(r.goal, 50))
        for r in runs
    ]
    show(zip(aligned(rows), ["bold", *(_COLOUR.get(run.phase, "") for run in runs)], strict=True))


def _coloured(diff: str) -> Iterator[Line]:
    return (
        (line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "dim")) for line in diff.splitlines()
    )


def _repositories(run: Run) -> str:
    return one_line("+".join(Path(root).name for root in run.repos), 24)


def _ago(at: float) -> str:
    minutes = max(0, int(time.time() - at) // 60)
    return (
        f"{minutes // 1440}d" if minutes >= 1440 else f"{minutes // 60}h" if minutes >= 60 else f"{minutes}m"
    )


def _result(about: Overview, verdict: Verdict | None, with_headline: bool = True) -> Iterator[Line]:
    lines = terminal.result(about, verdict, with_headline=with_headline)
    return ((text, _STYLES.get(tone, "dim")) for text, tone in lines)


def _by_rule(run: Run) -> Iterator[Line]:
    if landing := run.auto_land:
        yield "", ""
        yield f"{landing.summary}. By [auto_land], {landing.rule.described}.", "bold"
        yield from ((f"  - {hold.text}", "yellow") for hold in landing.held_back)
        if landing.status == "waiting":
            yield f"  Unless its plan or a rival is still at work, `gema0 resume {run.id}` does that.", ""


def _next_steps(run: Run) -> Iterator[Line]:
    if run.discarded:
        yield f"Undo:   gema0 discard {run.id} --undo", "bold"
    elif run.detail:
        yield run.detail, "bold"
    elif run.reverted_as:
        yield f'It was reverted on {run.accepted_into}. To try again: gema0 resume {run.id} -m "..."', "bold"
    elif run.accepted_into:
        yield f'It is in {run.accepted_into}. For more: gema0 resume {run.id} -m "..."', "bold"
        if not (run.is_answered or run.member_repos):
            yield f"Undo:   gema0 revert {run.id}", ""
    elif run.is_answered:
        yield f'Nothing was changed or checked. To turn it into work: gema0 resume {run.id} -m "..."', "bold"
    elif run.phase is Phase.DONE:
        yield f"Look:   gema0 diff {run.id}", ""
        if run.race and len(run.race.standings) > 1:
            yield "Other:  gema0 pick RUN  (the rivals of the one that you accept are discarded)", ""
        yield f"Proof:  gema0 receipt {run.id}", ""
        yield f'More:   gema0 resume {run.id} -m "..."', ""
        yield (
            f"Share:  gema0 pr {run.id}" + (f"  (updates {run.pull_request})" if run.pull_request else ""),
            "",
        )
        yield (
            f"Merge:  gema0 accept {run.id}" + ("" if run.squash else "  (--squash lands one commit)"),
            "bold",
        )
    elif run.is_held:
        yield f"Watch:  gema0 log {run.id} --follow", "bold"
    elif run.agent == "manual" and run.action == "turn":
        yield f"Next:   follow {run.notes_dir}/cmd.md, save the report, then: gema0 handoff", "bold"
    else:
        yield f"No process holds this run. Go on with: gema0 resume {run.id}", "bold"
