"""The notes folder: its files, and safe ways to read and write them."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.report import Report
from gema0.core.text import one_line
from gema0.notes.report import read_report
from gema0.workspace.files import read_typed, remove, write_atomic
from gema0.workspace.repository import NOTES_FOLDER

CONTRACT = "CONTRACT.md"
START = "00_IDEALNY_START.md"
ROADMAP = "00_ROADMAP.md"
STEP = "10_step_current.md"
CMD = "cmd.md"
REPORT = "20_agent_report.md"
BRIEF = "30_gemini_brief.md"
SESSION_LOG = "40_session_log.md"
BLOCK = "HANDOFF_BLOCK.md"
ATTACHMENTS = "attachments"
STATE = ".gema0_state"
LARGEST_NOTE = 16 * 1024 * 1024
QUEUE_FOLDERS = ("incoming", "active", "done", "failed")


def template(name: str) -> str:
    return files("gema0.notes").joinpath("templates", name).read_text(encoding="utf-8")


def stamp(path: Path) -> str | None:
    """Changes whenever the file is saved, also with the same text."""
    with suppress(OSError):
        status = path.lstat()
        return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
    return None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _digest_file(name: str) -> str:
    return f"{STATE}/.{name}.own"


@dataclass(frozen=True)
class Notes:
    path: Path

    @property
    def is_intact(self) -> bool:
        return (self.path / STATE).is_dir() and not any(folder.is_symlink() for folder in self._own_folders)

    @property
    def _own_folders(self) -> list[Path]:
        """Folders that must not be symlinks, or an agent could make Gema0 read or write outside the sandbox."""
        return [*([self.path] if self.path.name == NOTES_FOLDER else []), self.path / STATE]

    def ensure(self) -> None:
        """Create the folder, or repair it after an agent deleted or replaced it."""
        self.reserve()
        if not (self.path / CONTRACT).exists():
            self.restore(CONTRACT, template(CONTRACT))

    def reserve(self) -> None:
        """Creates the folder with no note in it, and keeps it out of git."""
        for folder in self._own_folders:
            if folder.is_symlink() or folder.is_file():
                folder.unlink()
        (self.path / STATE).mkdir(parents=True, exist_ok=True)
        if self.path.name == NOTES_FOLDER and not (self.path / ".gitignore").exists():
            self.restore(".gitignore", "*\n")

    def add_templates(self) -> None:
        """Writes the templates for work by hand that are missing."""
        self.ensure()
        for name in (START, ROADMAP, STEP, REPORT):
            if not os.path.lexists(self.path / name):
                self.restore(name, template(name))

    def restore(self, name: str, text: str) -> None:
        """Write a note from the database. An identical file is not touched, so no watcher fires."""
        file, content = self.path / name, text.encode(errors="replace")
        if file.is_dir():
            remove(file)
        same_size = file.is_file() and not file.is_symlink() and file.stat().st_size == len(content)
        if not same_size or file.read_bytes() != content:
            if file.suffix == ".md":
                write_atomic(self.path / _digest_file(name), digest(text))
            write_atomic(file, content)

    def is_own(self, name: str, text: str) -> bool:
        """True if Gema0 wrote this text itself, so that watchers can ignore it."""
        return name == SESSION_LOG or self.text(_digest_file(name)) == digest(text)

    def names(self) -> list[str]:
        """The Markdown files, without an editor's temporary ones."""
        found = self.path.glob("[!.~#]*.[mM][dD]")
        return sorted(f.name for f in found if f.is_file() and not f.is_symlink() and f.name.isprintable())

    def text(self, name: str) -> str:
        """A note's text, or an empty string when it is absent or is no readable text file."""
        if not any(path.is_symlink() for path in (self.path / name, *self._own_folders)):
            with suppress(InputError):
                return read_typed(self.path / name, LARGEST_NOTE)
        return ""

    def write_state(self, name: str, document: Mapping[str, object]) -> None:
        self.restore(f"{STATE}/{name}", json.dumps(document, indent=2, ensure_ascii=False) + "\n")

    def report(self, *, stale: str | None = None) -> Report | None:
        """The report, or None when none was saved since `stale`. Raises InputError for an invalid one."""
        file = self.path / REPORT
        if stamp(file) in (None, stale):
            return None
        if any(path.is_symlink() for path in (file, *self._own_folders)):
            raise InputError(f"{REPORT} is a link. Write the report into the file itself.")
        return read_report(file)

    def block_reason(self) -> str | None:
        """The text of HANDOFF_BLOCK.md, under any letter case, while it exists."""
        for file in self.path.glob("*.[mM][dD]"):
            if file.name.lower() == BLOCK.lower():
                if file.is_symlink() or not file.is_file():
                    return "no reason given"
                with file.open(encoding="utf-8-sig", errors="replace") as text:
                    return one_line(text.read(4000), 600) or "no reason given"
        return None
