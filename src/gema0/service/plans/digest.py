"""Where a plan stands: what is done, what is blocked and why, the cost, and what needs a decision."""

import time
from typing import Literal

from sqlalchemy import Connection

from gema0.core.agent import Usage
from gema0.core.frozen import Frozen
from gema0.core.limits import format_duration
from gema0.core.phases import HELD_BACK
from gema0.core.plan_run import Attempt, PlanRun
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.text import counted, one_line
from gema0.store import plan_runs, runs
from gema0.store.projects import plan_of

# A run whose detail begins so was stopped by its plan, and goes on with it.
PAUSED = "The plan was halted."
_MOST_LINES = 50


class Entry(Frozen):
    item_id: str
    title: str
    run_id: str | None
    reason: str | None = None
    detail: str | None = None
    cost_usd: float | None = None


class Digest(Frozen):
    id: str | None
    project_id: str
    # `done` when no approved item is left, and `blocked` when the plan has ended with some left.
    status: Literal["idle", "running", "done", "blocked", "accepted"]
    # Whether a live process is working on it.
    is_held: bool = False
    halt: str | None = None
    branch: str | None = None
    repos: list[str] = []
    parallel: int | None = None
    max_cost: float | None = None
    max_time: float | None = None
    seconds: float = 0
    cost_usd: float | None = None
    done: list[Entry]
    running: list[Entry]
    blocked: list[Entry]
    waiting: list[Entry]
    proposed: list[Entry]
    decisions: list[str] = []
    text: str = ""


def runs_of(tx: Connection, attempts: list[Attempt]) -> dict[str, RunState]:
    ids = [attempt.run_id for attempt in attempts if attempt.run_id]
    return {run.id: run for run in runs.page(tx, None, len(ids), runs.runs.c.id.in_(ids))}


def cost_of(tx: Connection, run: PlanRun, reported: dict[str, float]) -> float:
    """`reported` holds the totals that turns under way have named, and their runs may not have recorded yet."""
    found = runs_of(tx, plan_runs.attempts_of(tx, run.id))
    return sum(max(each.usage.cost_usd or 0, reported.get(each.id, 0)) for each in found.values())


def read(tx: Connection, project_id: str) -> Digest:
    run, items = plan_runs.newest(tx, project_id), {item.id: item for item in plan_of(tx, project_id)}
    attempts = plan_runs.attempts_of(tx, run.id) if run else []
    states, tried = runs_of(tx, attempts), dict[str, list[Attempt]]()
    for attempt in attempts:
        tried.setdefault(attempt.item_id, []).append(attempt)

    def entries(status: str) -> list[Entry]:
        return [_entry(i, tried.get(i.id, []), states, items) for i in items.values() if i.status == status]

    digest = Digest(
        id=run.id if run else None,
        project_id=project_id,
        status="idle",
        done=[entry for entry in entries("done") if entry.item_id in tried],
        running=entries("running"),
        blocked=entries("blocked"),
        waiting=entries("todo"),
        proposed=entries("proposed"),
    )
    if run:
        is_left = digest.running or digest.blocked or digest.waiting
        digest = digest.replace(
            **run.model_dump(include={"halt", "parallel", "max_cost", "max_time"}),
            status=run.status if run.status != "ended" else "blocked" if is_left else "done",
            is_held=bool(plan_runs.holder_of(tx, run.id)),
            branch=run.branch,
            repos=list(run.tracks),
            seconds=round((run.ended_at or time.time()) - run.started_at, 1),
            cost_usd=sum((each.usage for each in states.values()), Usage()).cost_usd,
        )
    digest = digest.replace(decisions=_decisions(digest))
    return digest.replace(text=_text(digest))


def _entry(
    item: PlanItem, tried: list[Attempt], states: dict[str, RunState], items: dict[str, PlanItem]
) -> Entry:
    usage = sum((states[a.run_id].usage for a in tried if a.run_id in states and a.run_id), Usage())
    entry = Entry(item_id=item.id, title=item.title, run_id=item.run_id, cost_usd=usage.cost_usd)
    if item.status == "todo":
        first = [f'"{one_line(items[k].title, 60)}"' for k in item.depends_on if items[k].status != "done"]
        return entry.replace(detail=f"After {', '.join(first[:5])}." if first else None)
    if item.status != "blocked":
        return entry
    if tried and tried[-1].state == "stuck":
        return entry.replace(reason=tried[-1].reason, detail=tried[-1].problem)
    if run := states.get(item.run_id or ""):
        return entry.replace(reason=run.reason, detail=PAUSED if is_paused(run) else run.detail)
    return entry.replace(detail="It was blocked outside this plan's run. Set it to todo to have it done.")


def is_paused(run: RunState) -> bool:
    return run.reason in HELD_BACK or (run.detail or "").startswith(PAUSED)


def _decisions(digest: Digest) -> list[str]:
    wanted = [f'"{one_line(e.title, 80)}": {e.detail}' for e in digest.blocked if e.detail != PAUSED]
    if digest.proposed:
        wanted.append(
            f"Approve or remove {counted(len(digest.proposed), 'proposed item')}: `gema0 plan approve`."
        )
    if digest.status == "running" and not digest.is_held:
        wanted.append("No process is running the plan. Go on with `gema0 plan run`, `supervise` or `serve`.")
    if digest.status == "blocked" and digest.halt:
        wanted.append(f"{digest.halt} Go on with `gema0 plan run`.")
    if digest.status in ("done", "blocked") and digest.done:
        wanted.append(f"Take what is done, on {digest.branch}, with `gema0 plan accept`.")
    return wanted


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


def _line(entry: Entry) -> str:
    facts = ", ".join(filter(None, (entry.reason, entry.run_id))) or entry.detail
    return one_line(entry.title, 80) + (f" ({facts.removesuffix('.')})" if facts else "")
