"""Where a plan stands: what is done, what is blocked and why, the cost, and what needs a decision."""

import math
import time
from collections import defaultdict
from typing import Literal

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.agent import Usage
from gema0.core.auto_land import WENT_OUT, AutoLanding
from gema0.core.causes import Cause, Reason
from gema0.core.frozen import Frozen
from gema0.core.overview import overview
from gema0.core.phases import Phase
from gema0.core.plan.records import Attempt
from gema0.core.plan.state import PlanState
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.sections import Section
from gema0.core.text import counted, format_duration, one_line
from gema0.core.verdict import Assurance
from gema0.core.verdict_sections import files_section
from gema0.service.plans.issues import standing
from gema0.service.plans.issues.standing import LabelStanding
from gema0.store import auto_landings, leases, plan_runs, plans, runs

_MOST_LINES = 50
# A night may have several plan runs, and the morning's digest lists what all of them landed.
_RECENT_SECONDS = 86400


class DigestEntry(Frozen):
    item_id: str
    title: str
    run_id: str | None
    reason: str | None = None
    detail: str | None = None
    cause: Cause | None = None
    cost_usd: float | None = None
    # Of finished work. The summary is the agent's word.
    summary: str | None = None
    is_answer: bool = False
    assurance: Assurance | None = None
    headline: str | None = None
    size: str | None = None
    needs_person: list[Section] = []
    auto_land: AutoLanding | None = None
    accepted_into: str | None = None
    is_reverted: bool = False
    pull_request: str | None = None


class Digest(Frozen):
    id: str | None
    project_id: str
    # `done` when no approved item is left, and `blocked` when the plan has ended with some left.
    status: Literal["idle", "running", "done", "blocked", "accepted"]
    # Whether a live process is working on it.
    is_held: bool = False
    halt: str | None = None
    halt_cause: Cause | None = None
    # Whether an ended plan goes on by itself once its wait is over, while a server or a supervisor runs.
    may_go_on: bool = False
    # What it was started with, and keeps when it goes on.
    agent: str | None = None
    fallback: list[str] = []
    branch: str | None = None
    head: str | None = None  # The tip of that branch, in the first repository.
    squash: bool = False
    pull_requests: list[str] = []
    repos: list[str] = []
    parallel: int | None = None
    max_cost: float | None = None
    max_time: float | None = None
    # What counts against those limits: the work since a person last started the plan.
    seconds: float = 0
    spent_usd: float = 0
    cost_usd: float | None = None  # In all.
    # What the plan's branch holds, even if its item has been deleted or moved since.
    done: list[DigestEntry]
    running: list[DigestEntry]
    blocked: list[DigestEntry]
    waiting: list[DigestEntry]
    proposed: list[DigestEntry]
    # Done by a run of its own, which nobody has accepted. The plan's branch does not hold that work.
    unmerged: list[DigestEntry] = []
    # What went out by `[auto_land]`, with no review. The lists above may have it too.
    landed: list[DigestEntry] = []
    # Finished issues that went their own way: while their pull request is open, and for a day after that.
    issues: list[DigestEntry] = []
    # About work that the lists above leave out.
    warnings: list[str] = []
    labels: list[LabelStanding] = []  # Those whose issues have been imported.
    decisions: list[str] = []
    text: str = ""


def read(tx: Connection, project_id: str) -> Digest:
    return of(tx, project_id, plans.read(tx, project_id))


def of(tx: Connection, project_id: str, plan: PlanState) -> Digest:
    run, items, tried = plan.run, plan.items.values(), defaultdict[str, list[Attempt]](list)
    states = runs.by_id(tx, [attempt.run_id for attempt in plan.attempts.values()])
    cost = sum((each.usage for each in states.values()), Usage()).cost_usd
    unmerged = [item for item in items if item.completion == "not_merged"]
    states |= runs.by_id(tx, [item.run_id for item in unmerged])
    for attempt in plan.attempts.values():
        tried[attempt.item_id].append(attempt)

    def entries(status: str) -> list[DigestEntry]:
        return [_entry(plan, item, tried[item.id], states) for item in items if item.status == status]

    last_landed = sorted({attempt.item_id: attempt for attempt in plan.landed}.items())
    digest = Digest(
        id=run.id if run else None,
        project_id=project_id,
        status="idle",
        done=[_landed(plan, attempt, tried[key], states) for key, attempt in last_landed],
        unmerged=[_entry(plan, item, tried[item.id], states) for item in unmerged],
        running=entries("running"),
        blocked=entries("blocked"),
        waiting=entries("todo"),
        proposed=entries("proposed"),
        warnings=_warnings(plan, states),
        labels=standing.of_project(tx, project_id),
    )
    digest = _with_outcomes(tx, digest, plan)
    if run:
        unfinished = (
            plan.items[each.item_id] for each in (*digest.running, *digest.blocked, *digest.waiting)
        )
        is_left = not all(map(plan.is_apart, unfinished)) or bool(plan.to_take_out)
        is_left = is_left or any(label.has_failed and not label.is_followed for label in digest.labels)
        halt = plan.halt if is_left or plan.is_running else None
        status = "running" if plan.is_rebuilding else run.status
        if (
            status == "accepted"
            and digest.landed
            and all(e in digest.landed or e.is_answer for e in digest.done)
        ):
            status = "ended"  # Nobody has accepted it.
        digest = digest.replace(
            **run.model_dump(include={"parallel", "max_cost", "max_time"}),
            halt=halt and halt.message,
            halt_cause=halt,
            may_go_on=plan.may_go_on,
            agent=run.flags.get("agent"),
            fallback=run.flags.get("fallback", []),
            status=status if status != "ended" else "blocked" if is_left else "done",
            is_held=bool(leases.holder_of(tx, plan_runs.plan_runs.table, run.id)),
            branch=run.branch,
            head=next((integration.tip for integration in run.integration_branches.values()), None),
            squash=any(integration.rules.get("squash") for integration in run.integration_branches.values()),
            pull_requests=[request.url for request in run.pull_requests.values()],
            repos=list(run.integration_branches),
            seconds=round(run.seconds, 1),
            spent_usd=plan.spent,
            cost_usd=cost,
        )
    digest = digest.replace(decisions=_decisions(digest))
    return digest.replace(text=_text(digest))


def _with_outcomes(tx: Connection, digest: Digest, plan: PlanState) -> Digest:
    """Adds what has become of finished work: its landing, its revert and its pull request."""
    listed = {entry.item_id for entry in (*digest.done, *digest.unmerged)}
    finished = [item for item in plan.items.values() if item.completion and item.run_id]
    alone = [
        item for item in finished if item.id not in listed and (item.issue or item.completion == "merged")
    ]
    ids = [each.run_id for each in (*digest.done, *digest.unmerged)] + [item.run_id for item in alone]
    of_issues = {item.run_id or "" for item in finished if item.issue}
    states = runs.by_id(
        tx, auto_landings.among(tx, ids) | {a.run_id or "" for a in plan.landed_alone} | of_issues
    )

    def completed(entry: DigestEntry) -> DigestEntry:
        if (run := states.get(entry.run_id or "")) is None:
            return entry
        outcome = runs.outcome_of(tx, run.id)
        return entry.replace(
            auto_land=auto_landings.of(tx, run),
            accepted_into=outcome.accepted_into,
            is_reverted=bool(outcome.reverted_as),
            pull_request=outcome.pull_request and outcome.pull_request.url,
        )

    done, unmerged = list(map(completed, digest.done)), list(map(completed, digest.unmerged))
    others = [completed(_entry(plan, item, [], states)) for item in alone if item.run_id in states]
    since = min(plan.run.created_at if plan.run else math.inf, time.time() - _RECENT_SECONDS)
    recent = (each for each in others if each.auto_land and each.auto_land.at >= since)
    landed = [e for e in (*done, *unmerged, *recent) if e.auto_land and e.auto_land.status in WENT_OUT]
    published = [entry for entry in unmerged if entry.run_id in of_issues and entry.pull_request]
    ended = [e for e in others if e.run_id in of_issues and states[e.run_id or ""].clock >= since]
    unmerged = [entry for entry in unmerged if entry not in published]
    return digest.replace(done=done, unmerged=unmerged, landed=landed, issues=[*published, *ended])


def _title(plan: PlanState, attempt: Attempt, states: dict[str, RunState]) -> str:
    item, run = plan.items.get(attempt.item_id), states.get(attempt.run_id or "")
    return item.title if item else run.spec.goal.partition("\n")[0] if run else ""


def _warnings(plan: PlanState, states: dict[str, RunState]) -> list[str]:
    if plan.run is None or plan.run.status == "accepted":
        return []
    dropped = (
        a for a in plan.attempts.values() if a.cause and not (plan.is_current(a) or plan.is_withdrawn(a))
    )
    said = [
        f'The work for "{one_line(_title(plan, a, states), 60)}" has left the plan, and is still in the run {a.run_id}.'
        for a in dropped
        if not a.landings
    ]
    for repo, request in plan.run.pull_requests.items():
        branch = plan.run.integration_branches[repo]
        updated = (update.head for key in branch.update_runs if (update := plan.runs.get(key)))
        if request.head not in (branch.tip, *updated):
            said.append(
                f"The pull request {request.url} differs from the plan's work now. Update it before you merge."
            )
    return said


def _landed(plan: PlanState, last: Attempt, tried: list[Attempt], states: dict[str, RunState]) -> DigestEntry:
    title, cost = _title(plan, last, states), _cost([attempt.run_id for attempt in tried], states)
    entry = DigestEntry(item_id=last.item_id, title=title, run_id=last.run_id, cost_usd=cost)
    run = states.get(last.run_id or "")
    return _with_result(entry, run if run and run.head == last.landed_head else None)


def _with_result(entry: DigestEntry, run: RunState | None) -> DigestEntry:
    if run is None or run.phase is not Phase.DONE:
        return entry
    verdict = run.verdict
    return entry.replace(
        summary=run.whole_report and run.whole_report.summary,
        is_answer=run.is_answered,
        assurance=verdict and verdict.assurance,
        headline=verdict.headline if verdict else "answered, with no change",
        size=verdict and files_section(verdict.files, verdict.files_omitted).summary,
        needs_person=overview(run.whole_report, verdict).needs_person,
    )


def _cost(run_ids: list[str | None], states: dict[str, RunState]) -> float | None:
    own = (run.usage for key in set(run_ids) if (run := states.get(key or "")))
    return sum(own, Usage()).cost_usd


def _entry(plan: PlanState, item: PlanItem, tried: list[Attempt], states: dict[str, RunState]) -> DigestEntry:
    cost = _cost([item.run_id, *(attempt.run_id for attempt in tried)], states)
    entry = DigestEntry(item_id=item.id, title=item.title, run_id=item.run_id, cost_usd=cost)
    if (cause := item.cause) is None:
        return _with_result(entry, states.get(item.run_id or ""))
    if item.status == "todo":
        return entry.replace(detail=cause.message, cause=cause)
    run = plan.runs.get(item.run_id or "")
    detail = advice.for_run(cause, run.id) if run and cause == run.cause else advice.for_plan(cause)
    return entry.replace(reason=cause.reason, detail=detail, cause=cause)


def _needs_a_person(entry: DigestEntry, digest: Digest) -> bool:
    """True if a blocked item needs a decision of its own. One that waits with its plan or for others needs none."""
    return bool(entry.cause and entry.cause.remedies and entry.cause != digest.halt_cause)


def _is_left_to_take(entry: DigestEntry) -> bool:
    return not (entry.is_answer or entry.accepted_into or entry.pull_request)


def _decisions(digest: Digest) -> list[str]:
    questions = [
        f'"{one_line(e.title, 80)}": {e.detail}' for e in digest.blocked if _needs_a_person(e, digest)
    ]
    asking = [
        e
        for e in digest.done
        if digest.status != "accepted" and any(s.label == "asks" for s in e.needs_person)
    ]
    questions += [f'"{one_line(e.title, 80)}" is done, and its agent has a question.' for e in asking]
    questions += [
        f'"{one_line(e.title, 80)}" is not merged: `gema0 accept {e.run_id}`.'
        for e in digest.unmerged
        if not e.pull_request
    ]
    requests = (e for e in (*digest.unmerged, *digest.issues) if e.pull_request and not e.accepted_into)
    questions += [f'Review "{one_line(e.title, 80)}": {e.pull_request}' for e in requests]
    questions += [*digest.warnings, *(line for label in digest.labels for line in label.troubles)]
    if digest.proposed:
        questions.append(
            f"Approve or remove {counted(len(digest.proposed), 'proposed item')}: `gema0 plan approve`."
        )
    if digest.status == "running" and not digest.is_held:
        questions.append(
            "No process is running the plan. Go on with `gema0 plan run`, `supervise` or `serve`."
        )
    if digest.status != "running" and digest.halt_cause:
        questions.append(advice.for_plan(digest.halt_cause))
    if digest.status in ("done", "blocked") and any(map(_is_left_to_take, digest.done)):
        what = "the rest" if any(entry.accepted_into for entry in digest.done) else "what is done"
        questions.append(f"Take {what}, on {digest.branch}, with `gema0 plan accept`.")
    return questions


def _text(digest: Digest) -> str:
    parts = {name: getattr(digest, name) for name in ("done", "running", "blocked", "waiting", "proposed")}
    counts = [f"{len(entries)} {name}" for name, entries in parts.items() if entries]
    counts += [f"{counted(len(digest.issues), 'issue')} finished"] * bool(digest.issues)
    lines = [f"The plan is {digest.status}: {', '.join(counts) or 'no items'}."]
    if digest.id:
        lines.append(f"Time: {format_duration(digest.seconds)}. Cost: {_cost_text(digest)}.")
    lines += [label.line for label in digest.labels if label.is_followed]
    sections = {"Landed by itself": list(map(_line, digest.landed))}
    for name, entries in (parts | {"issues": digest.issues}).items():
        sections[name.capitalize()] = [_line(entry) for entry in entries if entry not in digest.landed]
    sections["Not merged"] = [_line(e) for e in digest.unmerged if e.auto_land and e not in digest.landed]
    for title, rows in (sections | {"For you to decide": digest.decisions}).items():
        more = [f"and {len(rows) - _MOST_LINES} more"] if len(rows) > _MOST_LINES else []
        lines += ["", title, *(f"- {row}" for row in (*rows[:_MOST_LINES], *more))] if rows else []
    return "\n".join(lines)


def _cost_text(digest: Digest) -> str:
    if digest.cost_usd is None and not digest.spent_usd:
        return "not measured"
    total = f"${digest.cost_usd or 0:.2f}"
    if not digest.max_cost:
        return total
    in_all = f", and {total} in all" if (digest.cost_usd or 0) - digest.spent_usd >= 0.005 else ""
    return f"${digest.spent_usd:.2f} of ${digest.max_cost:.2f}{in_all}"


def _line(entry: DigestEntry) -> str:
    # "stopped" is the reason of many causes, and tells none of them.
    why = (
        entry.cause.message.removesuffix(".")
        if entry.cause and entry.reason == Reason.STOPPED
        else entry.reason
    )
    facts = ", ".join(filter(None, (why, entry.run_id))) or entry.detail
    lines = [one_line(entry.title, 80) + (f" ({facts.removesuffix('.')})" if facts else "")]
    lines += [f"The agent says: {one_line(entry.summary, 300)}"] if entry.summary else []
    for section in entry.needs_person:
        lines += [f"{section.title}: {one_line(section.quote, 300)}"] if section.quote else []
        lines += [one_line(item.sentence, 300) for item in section.items[:3]]
    lines += ["; ".join(filter(None, [entry.headline, entry.size]))] if entry.headline else []
    return "\n  ".join([*lines, *_landing_lines(entry)])


def _landing_lines(entry: DigestEntry) -> list[str]:
    landing, lines = entry.auto_land, [f"Its pull request is {entry.pull_request}"] * bool(entry.pull_request)
    if entry.is_reverted:
        return [*lines, f"It was reverted on {entry.accepted_into}."]
    if entry.accepted_into:
        is_local = not entry.pull_request or (landing and landing.status == "landed")
        undo = f" To undo that: `gema0 revert {entry.run_id}`." if is_local else ""
        return [*lines, f"It is in {entry.accepted_into}.{undo}"]
    if landing is None or entry.is_answer or landing.status == "published":
        return lines
    return lines + (
        [f"{landing.summary}: {hold.text}" for hold in landing.held_back] or [f"{landing.summary}."]
    )
