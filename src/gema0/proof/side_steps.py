"""Runs some steps in a second tree beside the others, where the project's checks may run side by side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from gema0.proof.checks.checker import Checker
from gema0.proof.steps.protocol import Proof, StepResult

Step = Callable[[Proof], Awaitable[StepResult]]


@dataclass
class SideSteps:
    checker: Checker | None = None
    ready: "asyncio.Task[None] | None" = None
    _running: "asyncio.Task[dict[Step, StepResult]] | None" = field(default=None, init=False)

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

        async def run_all() -> dict[Step, StepResult]:
            await asyncio.wait([ready])
            if ready.exception():  # The first tree has met the same, and reports it.
                return {}
            async with side.suite.judging(proof.delta.head, proof.delta.base):
                return {step: await step(replace(proof, checker=side)) for step in steps}

        self._running = asyncio.create_task(run_all())

    async def result_of(self, step: Step) -> StepResult | None:
        """Waits for all that was started. Returns None if the step was not."""
        return (await self._running).get(step) if self._running else None

    async def cancel(self) -> None:
        tasks = [task for task in (self._running, self.ready) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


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
