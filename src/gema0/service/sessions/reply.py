"""One reply: the agent's access while it lasts, and its cancellation."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from gema0.agents.dialog import SUMMARISE, Dialog, DialogContext, Permission
from gema0.core.accounts import User
from gema0.core.agent import AgentSpec, Outcome
from gema0.core.errors import InputError
from gema0.core.project import Project
from gema0.core.session import Message, Session
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.sessions.agent_setup import exec_env_for
from gema0.service.sessions.briefing import briefing
from gema0.service.sessions.tools import SessionTools
from gema0.service.sessions.transcript import Transcript
from gema0.store import sessions as store
from gema0.store.database import DatabaseUnavailableError
from gema0.store.leases import Lease
from gema0.store.sessions import messages
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.process import ExecEnv
from gema0.workspace.watch import woken

_BATCH_SECONDS, _LOOK_SECONDS = 0.08, 5.0


@dataclass(frozen=True)
class Reply:
    app: Installation
    caller: User
    session: Session
    project: Project | None
    spec: AgentSpec
    asked: Message | None  # None asks for a summary in place of the dialog.
    lease: Lease

    async def given_by(self, dialog: Dialog) -> Outcome | None:
        """Has the dialog give this reply. Returns None if it was ended from outside."""
        transcript = Transcript(self.app.db, self.lease, self.session, await self.app.masker())
        context = await self._context(transcript)
        answering = asyncio.create_task(
            dialog.reply(self.asked.text, context) if self.asked else dialog.condense(SUMMARISE, context)
        )
        tasks = [answering, asyncio.create_task(self._watch()), asyncio.create_task(self._stream(transcript))]
        ending = "interrupted"
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ending = "done" if answering.done() else "aborted"
        finally:
            await cancel_all(tasks)
            transcript.end_speech(ending)
            await transcript.save()
        for task in tasks[1:]:
            if not task.cancelled():
                task.result()
        return None if answering.cancelled() else answering.result()

    async def _context(self, transcript: Transcript) -> DialogContext:
        app, session, project = self.app, self.session, self.project
        exec_env = (
            await exec_env_for(app, session, project, self.spec) if project and project.workspace else None
        )

        async def workspace() -> ExecEnv | None:
            is_in_place = await app.db.read(self._is_in_place)
            return exec_env if is_in_place else None

        confinement = (
            "Commands run in a sandbox."
            if exec_env and exec_env.sandbox
            else (exec_env and exec_env.forbidden) or ""
        )
        told = await app.db.read(briefing, session, project, confinement)
        return DialogContext(
            workspace,
            transcript.on_activity,
            spend=lambda _: None,
            mode=session.mode,
            ask=partial(self._ask, transcript),
            briefing=await app.mask(told),
            tools=SessionTools(app, self.caller, session, self.spec.name).all(),
            empty_dir=None if exec_env else await exec_env_for(app, session, None, self.spec),
        )

    def _is_in_place(self, tx: Connection) -> bool:
        """True if the session, its workspace and the user's rights are still those that the reply began with."""
        try:
            now = access.session(tx, self.caller, self.session.id, "edit")
            project = access.project(tx, self.caller, now.project_id) if now.project_id else None
        except InputError:
            return False
        same_folder = (project and project.workspace) == (self.project and self.project.workspace)
        return now.project_id == self.session.project_id and same_folder and store.goes_on(tx, self.lease)

    async def _ask(self, transcript: Transcript, permission: Permission) -> bool:
        question = transcript.ask(permission)
        async with self.app.db.pubsub.subscribe(store.TOPIC) as notified:
            await transcript.save()
            while (status := (await self.app.db.read(messages.get, question.id)).status) == "pending":
                await woken(notified, _LOOK_SECONDS)
        return status == "allowed"

    async def _watch(self) -> None:
        async with self.app.db.pubsub.subscribe(store.TOPIC) as notified:
            while True:
                with suppress(DatabaseUnavailableError):
                    if not await self.app.db.read(self._is_in_place):
                        return
                await woken(notified, _LOOK_SECONDS)

    async def _stream(self, transcript: Transcript) -> None:
        while await woken(transcript.has_updates, None):
            async with self.app.db.output_lock:
                await transcript.save()
            await asyncio.sleep(_BATCH_SECONDS)
