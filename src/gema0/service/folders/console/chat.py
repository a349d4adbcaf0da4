"""Carries out a line of the console."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from gema0.agents.desktop.driver_client import find_window
from gema0.agents.desktop.keystrokes import Keystroke, keystrokes_for
from gema0.core.errors import InputError, NotFoundError, TooLargeError
from gema0.core.frozen import Frozen
from gema0.core.push import Push
from gema0.core.run import Run
from gema0.core.text import did_you_mean, printable
from gema0.loop.pushing import addressed
from gema0.notes.window_map import load_window_map
from gema0.service import rules
from gema0.service.admin import doctor
from gema0.service.admin.doctor import Diagnosis
from gema0.service.folders.console import ask, saved_notes, state_command
from gema0.service.folders.console.commands import USAGE, Command, parse
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.store import pushes
from gema0.store.note_versions import NoteVersion
from gema0.workspace.paths import inside


class DryRun(Frozen):
    """What a push would do."""

    target: str
    window: str | None  # The title of the window that it would reach.
    problem: str | None
    strokes: list[Keystroke]


class Reply(Frozen):
    command: Literal["echo", "save", "push", "broadcast", "dry", "healthcheck", "ask", "state", "help"]
    reply: str
    note: NoteVersion | None = None
    pushes: list[Push] = []
    rehearsals: list[DryRun] = []
    health: list[Diagnosis] = []
    run: Run | None = None


@dataclass(frozen=True)
class Console:
    app: Installation
    watched: WatchedFolder
    author: str
    sees_machine: bool = True

    async def execute(self, command: Command) -> Reply:
        match command.name:
            case "save":
                note = await saved_notes.save(
                    self.app, self.watched, command.subject, command.text, self.author
                )
                return Reply(command="save", reply=f"Saved {note.name}, version {note.version}.", note=note)
            case "push" | "broadcast":
                return await (self._dry_run(command) if command.is_dry else self._push(command))
            case "healthcheck":
                found = await self._diagnose()
                text = "\n".join(f"{each.level}: {each.topic}: {each.text}" for each in found)
                return Reply(command="healthcheck", reply=text, health=found)
            case "ask":
                return Reply(
                    command="ask", reply=await ask.ask(self.app, self.watched, command.subject, command.text)
                )
            case "state":
                run = await state_command.execute(self.app, self.watched, command.text)
                return Reply(command="state", reply=state_command.described(run), run=run)
            case "help":
                return Reply(
                    command="help", reply="\n".join(f"{form}  -  {use}" for form, use in USAGE.values())
                )
        return Reply(command="echo", reply=command.text)

    async def _diagnose(self) -> list[Diagnosis]:
        found = await doctor.diagnose_machine(self.app) if self.sees_machine else []
        try:
            repo = await rules.open_repository(self.app, self.watched.repository())
        except InputError as error:
            return [*found, Diagnosis("repository", "warning", str(error))]
        return found + await doctor.diagnose_repository(self.app, repo, self.watched.notes_dir)

    async def _push(self, command: Command) -> Reply:
        new_pushes = self._pushes_for(command)

        def add_all(tx: Connection) -> tuple[list[Push], bool]:
            return [pushes.add(tx, push) for push in new_pushes], pushes.is_paused(tx, self.watched.key)

        queued, is_paused = await self.app.db.write(add_all)
        text = f"Queued for {', '.join(push.target for push in queued)}." + (
            " The queue is paused." if is_paused else ""
        )
        return Reply(command="push" if command.name == "push" else "broadcast", reply=text, pushes=queued)

    async def _dry_run(self, command: Command) -> Reply:
        windows, rehearsals, lines = load_window_map(self.watched.notes_dir, self.app.home.path), [], []
        for push in self._pushes_for(command):
            title, problem = await find_window(windows.targets[push.target])
            strokes = keystrokes_for(push.text, push.file, windows.keys)
            rehearsals.append(DryRun(target=push.target, window=title, problem=problem, strokes=strokes))
            lines.append(f'{push.target} is the window "{title}".' if title else f"{push.target}: {problem}")
            lines += [f"  {stroke.kind} {stroke.value}" for stroke in strokes]
        return Reply(command="dry", reply="\n".join([*lines, "Nothing was sent."]), rehearsals=rehearsals)

    def _pushes_for(self, command: Command) -> list[Push]:
        watched, windows = self.watched, load_window_map(self.watched.notes_dir, self.app.home.path)
        file = self._mentioned(command.file) if command.file else None
        push = Push(
            notes_dir=watched.key,
            project_id=watched.project_id,
            target="",
            text=command.text,
            automatic=False,
        )
        targets = [command.subject] if command.subject else list(windows.targets)
        return [addressed(push.replace(target=target), windows, watched.root, file) for target in targets]

    def _mentioned(self, name: str) -> Path:
        """Returns the note with this name, or else the repository's file."""
        for folder in (self.watched.notes_dir, self.watched.root):
            if (file := inside(folder, name)).is_file():
                return file
        nearest = did_you_mean(name, self.watched.notes.names())
        raise NotFoundError(
            f"@{name} is neither a note nor a file of the repository.{nearest or ' Save it first.'}"
        )


def parse_message(message: str) -> Command:
    if len(message) > saved_notes.LONGEST_NOTE + 100:
        raise TooLargeError(f"A message holds at most {saved_notes.LONGEST_NOTE} characters. Shorten it.")
    text = printable(message).removeprefix("\ufeff")
    if not text.strip():
        raise InputError("The message is empty. HELP lists the commands.")
    return parse(text)
