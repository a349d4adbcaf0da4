"""The MCP tools that start, watch, message and stop runs, in a project or in a plain repository."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gema0.core.accounts import User
from gema0.core.errors import InputError
from gema0.core.verdict import WORDING
from gema0.service import config
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos
from gema0.service.runs import launch, runs, status, submit, verification
from gema0.service.scheduler import control
from gema0.service.sessions import handover
from gema0.service.sessions.tools import SessionTools
from gema0.store import run_queue
from gema0.workspace import clock

_UNSAID = {"verdict": WORDING, "overview": {"done", "needs_person"}}
_LONGEST_WATCH = 3600
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunTools:
    app: Installation
    caller: User
    # The project's, or None in a plain repository.
    tools: SessionTools | None

    @property
    def source(self) -> str:
        """The `source` of this server's runs. It is the same at every start, so its runs go on after a restart."""
        if self.tools:
            return f"mcp/{self.tools.session.project_id}"
        return f"mcp/{hashlib.sha256(os.fsencode(status.repository_here())).hexdigest()[:16]}"

    async def run(
        self,
        goal: str = "",
        plan_item: str = "",
        checks: tuple[str, ...] = (),
        agent: str = "",
        repo_path: str = "",
        include_dirty: bool = False,
        wait: bool = True,
    ) -> str:
        """Have another agent take a goal or a plan item to verified work on a branch.

        It starts from HEAD, or with `include_dirty` from the uncommitted changes. The checkout is not touched, unless
        the project's [auto_land] lands the work. A run takes minutes: set `wait` to false to return at once, and
        follow it with watch_run.
        """
        if self.tools:
            options = await self.tools.run_options(goal, plan_item, checks, repo_path)
            options = options.replace(agent=agent or None, include_dirty=include_dirty)
            also = partial(handover.show_run, self.caller, self.tools.session.id)
            project_id = await self.tools.project_id()
            run_id = (
                await runs.create(self.app, self.caller, project_id, options, source=self.source, also=also)
            ).id
        elif plan_item:
            raise InputError("This repository is in no project, so it has no plan. Give a goal.")
        else:
            flags = config.flags_layer({"checks": checks, "agent": agent or None})
            run_id = await self._submit(
                launch.RunRequest(goal, repo_path or None, flags, include_dirty=include_dirty)
            )
        if wait:
            await control.until_at_rest(self.app, run_id)
        return await self.run_status(run_id)

    async def run_status(self, run: str) -> str:
        """Show a run, with its verdict."""
        return (await runs.get(self.app, self.caller, await self._id_of(run))).model_dump_json(
            exclude=_UNSAID
        )

    async def watch_run(self, run: str, seconds: float = 45) -> str:
        """Wait until a run is done or blocked, or `seconds` have passed. Shows it with its iterations so far."""
        run_id = await self._id_of(run)
        with suppress(TimeoutError):
            async with clock.timeout(min(max(seconds, 0), _LONGEST_WATCH)):
                await control.until_at_rest(self.app, run_id)
        shown = (await runs.get(self.app, self.caller, run_id)).model_dump(mode="json", exclude=_UNSAID)
        history = (await runs.iterations(self.app, self.caller, run_id)).model_dump(mode="json")
        return json.dumps(shown | {"iterations": history["items"]})

    async def message_run(self, run: str, message: str) -> str:
        """Tell a run's agent something, for its next turn. A run that is blocked or done goes on with it.

        It approves nothing: only a person can allow a change of tests.
        """
        request = runs.ResumeRequest(message=message)
        going_on = await runs.resume(self.app, self.caller, await self._id_of(run), request)
        await self.app.db.write(run_queue.adopt, going_on.id, self.source)
        return going_on.model_dump_json(exclude=_UNSAID)

    async def stop_run(self, run: str) -> str:
        """End a run's agent, and save its work on the branch. message_run resumes it."""
        await runs.stop(self.app, self.caller, run_id := await self._id_of(run))
        return await self.run_status(run_id)

    async def verify(
        self, base: str, checks: tuple[str, ...] = (), include_dirty: bool = True, repo_path: str = ""
    ) -> str:
        """Judge the work in the checkout against the commit or branch `base`. Only "verified" is proof."""
        folder: str | Path | None = repo_path or None
        if self.tools:
            project = await projects.get(self.app, self.caller, await self.tools.project_id(), "edit")
            folder = await repos.chosen(self.app, project, repo_path or None)
        flags = config.flags_layer({"checks": checks})
        verdict = await verification.verify(
            self.app, folder, base=base, flags=flags, include_dirty=include_dirty, echo=_log.info
        )
        return verdict.model_dump_json(exclude=WORDING)

    async def _submit(self, request: launch.RunRequest) -> str:
        notices = list[str]()
        [run] = await submit.for_queue(self.app, request, notices.append, source=self.source)
        await self.app.db.write(submit.enqueue, run, notices, self.source)
        return run.id

    async def _id_of(self, name: str) -> str:
        return (await status.get_state(self.app, name)).id
