"""One reply: what the agent may reach while it lasts, and what ends it."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from gema0.agents.dialog import Dialog, Permission, Scene
from gema0.core.agent import AgentSpec, Outcome
from gema0.core.errors import InputError
from gema0.core.people import User
from gema0.core.project import Project
from gema0.core.session import Message, Session
from gema0.service.installation import Installation
from gema0.service.workbench import access, workspaces
from gema0.service.workbench.briefing import briefing
from gema0.service.workbench.toolbox import Toolbox
from gema0.service.workbench.transcript import Transcript
from gema0.store import sessions as store
from gema0.store.database import DatabaseUnavailableError
from gema0.store.sessions import messages
from gema0.workspace.process import Site
from gema0.workspace.watch import woken

_BATCH_SECONDS, _LOOK_SECONDS = 0.08, 5.0


@dataclass(frozen=True)
class Reply:
    app: Installation
    caller: User
    session: Session
    project: Project | None
    spec: AgentSpec
    asked: Message

    async def given_by(self, dialog: Dialog) -> Outcome | None:
        """None when it was ended from outside."""
        transcript = Transcript(self.app.db, self.session, await self.app.masker())
        answering = asyncio.create_task(dialog.reply(self.asked.text, await self._scene(transcript)))
        tasks = [answering, asyncio.create_task(self._watch()), asyncio.create_task(self._stream(transcript))]
        ending = "interrupted"
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ending = "done" if answering.done() else "aborted"
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            transcript.end_speech(ending)
            await transcript.save()
        for task in tasks[1:]:
            if not task.cancelled():
                task.result()
        return None if answering.cancelled() else answering.result()

    async def _scene(self, transcript: Transcript) -> Scene:
        app, session, project = self.app, self.session, self.project
        site = await self._site(project) if project and project.workspace else None

        async def workspace() -> Site | None:
            is_in_place = await app.db.read(self._is_in_place)
            return site if is_in_place else None

        confinement = "Commands run in a sandbox." if site and site.sandbox else (site and site.barred) or ""
        told = await app.db.read(briefing, session, project, confinement)
        return Scene(
            workspace,
            transcript.hear,
            spend=lambda _: None,
            mode=session.mode,
            ask=partial(self._ask, transcript),
            briefing=(await app.masker()).mask(told),
            tools=Toolbox(app, self.caller, session, self.spec.name).all(),
            lobby=None if site else await self._site(None),
        )

    async def _site(self, project: Project | None) -> Site:
        folder = workspaces.folder_of(project) if project else workspaces.lobby(self.app, self.session.id)
        site = await workspaces.site_in(self.app, folder, self.session.id, self.spec.pass_env)
        key = await self.app.station.key_of(self.spec)
        return site.with_env(self.spec.key_variables(key))

    def _is_in_place(self, tx: Connection) -> bool:
        """Whether the session, its workspace and the user's rights are still those that the reply began with."""
        try:
            now = access.session(tx, self.caller, self.session.id, "edit")
            project = access.project(tx, self.caller, now.project_id) if now.project_id else None
        except InputError:
            return False
        same_folder = (project and project.workspace) == (self.project and self.project.workspace)
        return now.project_id == self.session.project_id and same_folder and store.goes_on(tx, now.id)

    async def _ask(self, transcript: Transcript, permission: Permission) -> bool:
        question = transcript.ask(permission)
        async with self.app.db.bell.listen(store.TOPIC) as rung:
            await transcript.save()
            while (status := (await self.app.db.read(messages.get, question.id)).status) == "pending":
                await woken(rung, _LOOK_SECONDS)
        return status == "allowed"

    async def _watch(self) -> None:
        renewed = time.monotonic()
        async with self.app.db.bell.listen(store.TOPIC) as rung:
            while True:
                with suppress(DatabaseUnavailableError):
                    if not await self.app.db.read(self._is_in_place):
                        return
                    if time.monotonic() - renewed > _LOOK_SECONDS:
                        await self.app.db.write(store.renew, self.session.id)
                        renewed = time.monotonic()
                await woken(rung, _LOOK_SECONDS)

    async def _stream(self, transcript: Transcript) -> None:
        while await woken(transcript.has_news, None):
            await transcript.save()
            await asyncio.sleep(_BATCH_SECONDS)
