"""The opt-in clipboard bridge: copied text becomes an event and, if asked, a version of a note."""

from dataclasses import dataclass

from gema0.agents.desktop.driver import DriverCommand
from gema0.agents.desktop.driver_client import run_driver
from gema0.core.errors import Gema0Error, InputError
from gema0.core.text import did_you_mean, printable
from gema0.service.folders.console import saved_notes
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.store import events
from gema0.workspace.environment import live_masker


@dataclass(frozen=True)
class ClipboardBridge:
    project: str
    note: str | None = None

    def folder_in(self, folders: list[WatchedFolder]) -> WatchedFolder:
        if self.note:
            saved_notes.file_name(self.note)
        for watched in folders:
            if self.project in (watched.name, watched.project_id):
                return watched
        nearest = did_you_mean(self.project, [watched.name for watched in folders])
        raise InputError(f'--clipboard names "{self.project}", which is no project that is served.{nearest}')


async def relay(app: Installation, bridge: ClipboardBridge, watched: WatchedFolder) -> None:
    masker = live_masker()
    async with run_driver(DriverCommand(task="clipboard")) as answers:
        async for answer in answers:
            if "error" in answer:
                raise Gema0Error(f"The clipboard cannot be watched. {answer['error']}")
            text = masker.mask(printable(answer["copied"]))
            await app.db.write(events.emit, "clipboard", watched.project_id, text=text)
            if bridge.note:
                await saved_notes.save(app, watched, bridge.note, text, "clipboard")
