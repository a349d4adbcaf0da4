"""How each agent and model has done, counted from the runs that have come to rest."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select

from gema0.core.accounts import User
from gema0.core.frozen import Frozen
from gema0.core.phases import Phase
from gema0.core.turns import AgentTurns
from gema0.service.admin import outcomes
from gema0.service.admin.outcomes import Finished, Outcomes
from gema0.service.installation import Installation
from gema0.store import projects, runs

MOST_COUNTED = 5000
# Below this, a share says more about luck than about the agent.
FEWEST_FOR_A_SHARE = 10


class Share(Frozen):
    count: int
    of: int
    # Null while `of` is under 10.
    percent: int | None


class AgentStats(Frozen):
    agent: str
    # Null where none was named, and the agent used its own default.
    model: str | None
    # Those in which it took a turn, or failed in one. A run that another agent took over counts for both.
    runs: int
    # Of its runs, those that it finished; and of these, those that a person accepted.
    verified: Share
    accepted: Share
    turns: int
    seconds: float
    # Of the runs that have a price, the failed ones included. Null when there is none.
    cost_usd: float | None
    cost_per_verified_usd: float | None
    runs_without_price: int
    # Of its turns, those that reported `done` and were refuted.
    false_claims: Share
    outcomes: list[Outcomes] = []  # Of the runs that it finished.


class Stats(Frozen):
    # By name, which is no ranking.
    agents: list[AgentStats]
    # All that have a run to count, whichever was asked for.
    repositories: list[str]
    outcomes: list[Outcomes] = []


@dataclass(frozen=True)
class _Part:
    """What one agent did in one run."""

    turns: list[AgentTurns]
    is_verified: bool
    is_accepted: bool


async def for_user(app: Installation, caller: User, repo: str | None) -> Stats:
    return await _counted(app, repo, projects.seen_by(caller, runs.runs.c.project_id))


async def for_repository(app: Installation, root: Path | None) -> Stats:
    """The figures of one repository, or of all for None."""
    return await _counted(app, str(root) if root else None)


async def _counted(app: Installation, repo: str | None, *where: ColumnElement[bool]) -> Stats:
    stats, finished = await app.db.read(_read, repo, *where)
    finished, by_agent = await outcomes.with_reverts(app, finished), defaultdict[object, list[Finished]](list)
    for each in finished:
        for last in [turns for turns in each.run.turns if turns.count][-1:]:
            by_agent[_name(last)].append(each)
    rows = [r.replace(outcomes=outcomes.added_up(by_agent[r.agent, r.model or ""])) for r in stats.agents]
    return stats.replace(agents=rows, outcomes=outcomes.added_up(finished))


def _read(tx: Connection, repo: str | None, *where: ColumnElement[bool]) -> tuple[Stats, list[Finished]]:
    found = runs.page(tx, None, MOST_COUNTED, *where)
    at_rest = (run for run in found if not run.pending)
    counted = [run for run in at_rest if run.iteration and not (run.is_paused or run.is_answered)]
    accepted, parts = _accepted(tx), defaultdict[tuple[str, str], list[_Part]](list)
    for run in (run for run in counted if repo is None or repo in run.spec.repos):
        taken = [each for each in run.turns if each.has_tried]
        finisher = [_name(each) for each in taken if each.count][-1:]
        for name in set(map(_name, taken)):
            is_verified = run.phase is Phase.DONE and name in finisher
            own = [each for each in taken if _name(each) == name]
            parts[name].append(_Part(own, is_verified, is_verified and run.id in accepted))
    stats = Stats(
        agents=[_added_up(*name, parts[name]) for name in sorted(parts)],
        repositories=sorted({root for run in counted for root in run.spec.repos}),
    )
    return stats, outcomes.read(tx, [run for run in found if repo is None or repo in run.spec.repos])


def _added_up(agent: str, model: str, parts: list[_Part]) -> AgentStats:
    taken = [each for part in parts for each in part.turns]
    verified, turns = sum(part.is_verified for part in parts), sum(each.count for each in taken)
    priced = [part for part in parts if any(each.cost_usd is not None for each in part.turns)]
    cost, bought = sum(each.cost_usd or 0 for each in taken), sum(part.is_verified for part in priced)
    return AgentStats(
        agent=agent,
        model=model or None,
        runs=len(parts),
        verified=_share(verified, len(parts)),
        accepted=_share(sum(part.is_accepted for part in parts), verified),
        turns=turns,
        seconds=round(sum(each.seconds for each in taken), 3),
        cost_usd=round(cost, 6) if priced else None,
        cost_per_verified_usd=round(cost / bought, 6) if bought else None,
        runs_without_price=len(parts) - len(priced),
        false_claims=_share(sum(each.false_claims for each in taken), turns),
    )


def _share(count: int, of: int) -> Share:
    return Share(count=count, of=of, percent=round(100 * count / of) if of >= FEWEST_FOR_A_SHARE else None)


def _name(turns: AgentTurns) -> tuple[str, str]:
    return turns.agent, turns.model or ""


def _accepted(tx: Connection) -> set[str]:
    """The runs that a person accepted, alone or with their plan."""
    accepted = tx.scalars(select(runs.runs.c.id).where(runs.runs.c.accepted_into.is_not(None)))
    return set(accepted) - outcomes.landed_by_itself(tx)
