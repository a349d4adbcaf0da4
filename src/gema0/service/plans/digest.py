"""Where a plan stands: what is done, what is blocked and why, the cost, and what needs a decision."""

import math
import time
from collections import defaultdict

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.agent import Usage
from gema0.core.auto_land import WENT_OUT
from gema0.core.overview import overview
from gema0.core.phases import Phase
from gema0.core.plan.records import Attempt
from gema0.core.plan.state import PlanState
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.core.verdict_sections import files_section
from gema0.service.plans import digest_text
from gema0.service.plans.digest_model import Digest, DigestEntry
from gema0.service.plans.issues import standing
from gema0.store import auto_landings, leases, plan_runs, plans, runs

# A night may have several plan runs, and the morning's digest lists what all of them landed.
_RECENT_SECONDS = 86400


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
    digest = digest.replace(decisions=digest_text.decisions(digest))
    return digest.replace(text=digest_text.text(digest))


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
