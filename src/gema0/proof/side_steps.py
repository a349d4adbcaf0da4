"""Runs some steps in a second tree beside the others, where the project's checks may run side by side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from gema0.proof.checks.checker import Checker
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.workspace.cancelling import cancel_all

Step = Callable[[Proof], Awaitable[StepResult]]


@dataclass
class SideSteps:
    checker: Checker | None = None
    ready: "asyncio.Task[None] | None" = None
    _running: "dict[Step, asyncio.Task[StepResult | None]]" = field(default_factory=dict, init=False)

    def start(self, proof: Proof, steps: Sequence[Step]) -> None:
        """Starts these steps, unless to wait for the second tree's `setup` might cost more than they do."""
        side, ready = self.checker, self.ready
        if (
            not (side and ready)
            or proof.suite.has_other_packages
            or (proof.policy.setup and not ready.done())
        ):
            return
        side.follow(proof.checker)

        async def run(step: Step, earlier: Sequence[asyncio.Task[object]]) -> StepResult | None:
            await asyncio.wait(earlier)
            if ready.exception():  # The first tree has met the same, and reports it.
                return None
            async with side.suite.judging(proof.delta.head, proof.delta.base):
                return await step(replace(proof, checker=side))

        for step in steps:
            self._running[step] = asyncio.create_task(run(step, [ready, *self._running.values()]))

    async def result_of(self, step: Step) -> StepResult | None:
        """Returns None if the step was not started."""
        return await self._running[step] if step in self._running else None

    async def cancel(self) -> None:
        await cancel_all(task for task in (*self._running.values(), self.ready) if task)


@asynccontextmanager
async def side_steps(proof: Proof) -> AsyncIterator[SideSteps]:
    """Makes the second tree ready in the background."""
    policy, sides = proof.policy, SideSteps()
    if policy.parallel_checks and not proof.suite.packages_of and proof.delta.edits:
        side = proof.checker.in_second_tree()
        sides = SideSteps(side, asyncio.create_task(side.provide(proof.delta.head)))
    try:
        yield sides
    finally:
        await sides.cancel()
