"""Where a plan stands: what is done, what is blocked and why, the cost, and what needs a decision."""

import time
from typing import Literal

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.agent import Usage
from gema0.core.causes import Cause, CauseKind
from gema0.core.frozen import Frozen
from gema0.core.overview import overview
from gema0.core.phases import Phase
from gema0.core.plan_run import Attempt
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.sections import Section
from gema0.core.text import counted, format_duration, one_line
from gema0.core.verdict import Assurance
from gema0.core.verdict_sections import files_section
from gema0.service.plans.completion import with_completion
from gema0.store import leases, plan_runs, runs
from gema0.store.projects import plan_of

_MOST_LINES = 50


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
    seconds: float = 0
    cost_usd: float | None = None
    # What the plan's branch holds, even if its item has been deleted or moved since.
    done: list[DigestEntry]
    running: list[DigestEntry]
    blocked: list[DigestEntry]
    waiting: list[DigestEntry]
    proposed: list[DigestEntry]
    # Done by a run of its own, which nobody has accepted. The plan's branch does not hold that work.
    unmerged: list[DigestEntry] = []
    decisions: list[str] = []
    text: str = ""


def read(tx: Connection, project_id: str) -> Digest:
    run = plan_runs.newest(tx, project_id)
    items = {item.id: item for item in with_completion(tx, plan_of(tx, project_id))}
    attempts = plan_runs.attempts_of(tx, run.id) if run else []
    states, tried = runs.by_id(tx, [a.run_id for a in attempts]), dict[str, list[Attempt]]()
    cost = sum((each.usage for each in states.values()), Usage()).cost_usd
    states |= runs.by_id(tx, [item.run_id for item in items.values() if item.completion == "not_merged"])
    for attempt in attempts:
        tried.setdefault(attempt.item_id, []).append(attempt)

    def entries(status: str) -> list[DigestEntry]:
        return [_entry(i, tried.get(i.id, []), states, items) for i in items.values() if i.status == status]

    digest = Digest(
        id=run.id if run else None,
        project_id=project_id,
        status="idle",
        done=[_landed(items.get(key), own, states) for key, own in sorted(tried.items()) if _has_landed(own)],
        unmerged=[e for e in entries("done") if items[e.item_id].completion == "not_merged"],
        running=entries("running"),
        blocked=entries("blocked"),
        waiting=entries("todo"),
        proposed=entries("proposed"),
    )
    if run:
        is_left = digest.running or digest.blocked or digest.waiting
        digest = digest.replace(
            **run.model_dump(include={"parallel", "max_cost", "max_time"}),
            halt=run.halt_cause and run.halt_cause.message,
            halt_cause=run.halt_cause,
            may_go_on=run.status == "ended" and run.may_go_on,
            agent=run.flags.get("agent"),
            fallback=run.flags.get("fallback", []),
            status=run.status if run.status != "ended" else "blocked" if is_left else "done",
            is_held=bool(leases.holder_of(tx, plan_runs.plan_runs.table, run.id)),
            branch=run.branch,
            head=next((integration.tip for integration in run.integration_branches.values()), None),
            squash=any(integration.rules.get("squash") for integration in run.integration_branches.values()),
            pull_requests=[request.url for request in run.pull_requests.values()],
            repos=list(run.integration_branches),
            seconds=round((run.ended_at or time.time()) - run.started_at, 1),
            cost_usd=cost,
        )
    digest = digest.replace(decisions=_decisions(digest))
    return digest.replace(text=_text(digest))


def _has_landed(tried: list[Attempt]) -> bool:
    return any(attempt.state == "landed" for attempt in tried)


def _landed(item: PlanItem | None, tried: list[Attempt], states: dict[str, RunState]) -> DigestEntry:
    last = next(attempt for attempt in reversed(tried) if attempt.state == "landed")
    goal = run.spec.goal if (run := states.get(last.run_id or "")) else ""
    title = item.title if item else goal.partition("\n")[0]
    entry = DigestEntry(item_id=last.item_id, title=title, run_id=last.run_id, cost_usd=_cost(tried, states))
    return _with_result(entry, run)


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


def _cost(tried: list[Attempt], states: dict[str, RunState]) -> float | None:
    own = (run.usage for key in {a.run_id for a in tried} if (run := states.get(key or "")))
    return sum(own, Usage()).cost_usd


def _entry(
    item: PlanItem, tried: list[Attempt], states: dict[str, RunState], items: dict[str, PlanItem]
) -> DigestEntry:
    entry = DigestEntry(item_id=item.id, title=item.title, run_id=item.run_id, cost_usd=_cost(tried, states))
    if item.status == "todo":
        first = [f'"{one_line(items[k].title, 60)}"' for k in item.depends_on if items[k].status != "done"]
        return entry.replace(detail=f"After {', '.join(first[:5])}." if first else None)
    if item.status != "blocked":
        return _with_result(entry, states.get(item.run_id or ""))
    run, stuck = (
        states.get(item.run_id or ""),
        tried[-1].cause if tried and tried[-1].state == "stuck" else None,
    )
    if run and run.cause and not stuck:
        is_plans = run.cause.kind is CauseKind.PLAN_HALTED
        detail = run.cause.message if is_plans else advice.for_run(run.cause, run.id)
        return entry.replace(reason=run.reason, detail=detail, cause=run.cause)
    cause = stuck or Cause.of(CauseKind.AWAITS_PLAN if run else CauseKind.BLOCKED_OUTSIDE_PLAN)
    return entry.replace(reason=stuck and stuck.reason, detail=advice.for_plan(cause), cause=cause)


def _needs_a_person(entry: DigestEntry, digest: Digest) -> bool:
    """True if a blocked item needs a decision. One that is only paused with its plan needs none."""
    return not (entry.cause and entry.cause.is_pause and digest.halt_cause)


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
        f'"{one_line(e.title, 80)}" is not merged: `gema0 accept {e.run_id}`.' for e in digest.unmerged
    ]
    if digest.proposed:
        questions.append(
            f"Approve or remove {counted(len(digest.proposed), 'proposed item')}: `gema0 plan approve`."
        )
    if digest.status == "running" and not digest.is_held:
        questions.append(
            "No process is running the plan. Go on with `gema0 plan run`, `supervise` or `serve`."
        )
    if digest.status == "blocked" and digest.halt_cause:
        questions.append(advice.for_plan(digest.halt_cause))
    if digest.status in ("done", "blocked") and not all(entry.is_answer for entry in digest.done):
        questions.append(f"Take what is done, on {digest.branch}, with `gema0 plan accept`.")
    return questions


def _text(digest: Digest) -> str:
    parts = {name: getattr(digest, name) for name in ("done", "running", "blocked", "waiting", "proposed")}
    counts = ", ".join(f"{len(entries)} {name}" for name, entries in parts.items() if entries) or "no items"
    cost = "not measured" if digest.cost_usd is None else f"${digest.cost_usd:.2f}"
    lines = [f"The plan is {digest.status}: {counts}."]
    if digest.id:
        lines.append(f"Time: {format_duration(digest.seconds)}. Cost: {cost}.")
    sections = {name.capitalize(): list(map(_line, entries)) for name, entries in parts.items()}
    for title, rows in (sections | {"For you to decide": digest.decisions}).items():
        more = [f"and {len(rows) - _MOST_LINES} more"] if len(rows) > _MOST_LINES else []
        lines += ["", title, *(f"- {row}" for row in (*rows[:_MOST_LINES], *more))] if rows else []
    return "\n".join(lines)


def _line(entry: DigestEntry) -> str:
    facts = ", ".join(filter(None, (entry.reason, entry.run_id))) or entry.detail
    lines = [one_line(entry.title, 80) + (f" ({facts.removesuffix('.')})" if facts else "")]
    lines += [f"The agent says: {one_line(entry.summary, 300)}"] if entry.summary else []
    for section in entry.needs_person:
        lines += [f"{section.title}: {one_line(section.quote, 300)}"] if section.quote else []
        lines += [one_line(item.sentence, 300) for item in section.items[:3]]
    lines += ["; ".join(filter(None, [entry.headline, entry.size]))] if entry.headline else []
    return "\n  ".join(lines)
