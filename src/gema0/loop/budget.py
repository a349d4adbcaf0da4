"""Holds one turn to what is left of the run's cost limit, which the rivals of a race share."""

import asyncio
from collections.abc import Callable

from gema0.core.agent import AgentSpec, Usage
from gema0.loop.leased_run import LeasedRun
from gema0.store import plans, races
from gema0.workspace.cancelling import cancel_all

_LAST_ANSWER = 0.25  # Seconds for an answer that is already paid for to arrive.
_LEAST = 0.0001


class Budget:
    def __init__(self, leased: LeasedRun, agent: AgentSpec, *, end_turn: Callable[[], object]) -> None:
        self._leased, self._agent, self._end_turn = leased, agent, end_turn
        self._most = leased.run.limits.max_cost
        self._checks: list[asyncio.Task[None]] = []
        self._turn = Usage()

    async def share(self) -> float | None:
        """Returns what the turn may cost. Runs that work at the same time share what is left."""
        spec, db = self._leased.run.spec, self._leased.runtime.db
        plan = await db.read(plans.around, spec)
        shares = [plan.share_of_budget(spec.id)] if plan else []
        if self._most is not None:
            rivals = await db.read(races.rivals_of, spec) if spec.race else []
            await self._leased.read_rivals_cost()
            shares.append(
                (self._most - self._leased.cost_used) / (1 + sum(1 for rival in rivals if rival.pending))
            )
        return min((max(_LEAST, share) for share in shares if share is not None), default=None)

    def spend(self, usage: Usage) -> None:
        was_spent = self._is_spent
        self._turn += usage
        self._leased.spend(usage)
        if was_spent and usage.input_tokens > 0:  # The agent has begun another call.
            self._end_turn()
        elif self._most is not None:
            self._checks = [
                *(task for task in self._checks if not task.done()),
                asyncio.create_task(self._check()),
            ]

    async def close(self) -> None:
        await cancel_all(self._checks)
        is_unpriced = self._turn.cost_usd is None and self._turn.input_tokens
        if self._most is not None and is_unpriced and self._agent.model and self._agent.kind != "builtin":
            from gema0.agents.prices import list_price  # Its table takes a while to load.

            self._leased.spend(Usage(cost_usd=list_price(self._agent.model, self._turn)))

    @property
    def _is_spent(self) -> bool:
        return self._most is not None and self._leased.cost_used >= self._most

    async def _check(self) -> None:
        await self._leased.read_rivals_cost()
        if self._is_spent:
            await asyncio.sleep(_LAST_ANSWER)
            self._end_turn()
