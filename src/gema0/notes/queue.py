"""The folder queue: files move from incoming/ to active/, and on to done/ or failed/, each by one rename."""

import itertools
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gema0.notes.folder import QUEUE_FOLDERS, Notes
from gema0.workspace.files import write_atomic

# A file that has not been touched for this long, and that nobody has open for writing, is complete.
SETTLE_SECONDS = 1.0
_OUTCOME = b"\n\n<!-- Gema0 outcome -->\n"
_LARGEST_REWRITE = 1024 * 1024
Subfolder = Literal["done", "failed"]


@dataclass(frozen=True)
class Queue:
    """A notes folder's queue of task files. Only its one dispatcher uses it, so a free name stays free."""

    notes: Notes

    def folder(self, name: str) -> Path:
        return self.notes.path / "queue" / name

    def ensure(self) -> None:
        self.notes.ensure()
        for folder in (self.notes.path / "queue", *map(self.folder, QUEUE_FOLDERS)):
            if folder.is_symlink():
                folder.unlink()
            folder.mkdir(exist_ok=True)

    def incoming(self) -> tuple[list[Path], bool]:
        """The complete files, oldest first; and whether others are still being written."""
        complete, unfinished = [], False
        for file in self._files("incoming"):
            with suppress(FileNotFoundError):
                status = file.stat()
                # An empty file is one that an editor has just created. Its first save wakes the dispatcher.
                if status.st_size and (
                    abs(time.time() - status.st_mtime) < SETTLE_SECONDS or _is_being_written(file)
                ):
                    unfinished = True
                elif status.st_size:
                    complete.append((status.st_mtime_ns, file))
        return [file for _, file in sorted(complete)], unfinished

    def active(self) -> list[Path]:
        return self._files("active")

    def claim(self, file: Path) -> Path | None:
        with suppress(FileNotFoundError):  # The file was removed meanwhile.
            return file.rename(self._free_name("active", file))
        return None

    def file_under(self, subfolder: Subfolder, file: Path, outcome: str) -> None:
        """Moves a task file to a subfolder with its outcome. Safe to repeat: an earlier outcome is replaced."""
        with suppress(FileNotFoundError):
            with file.open("rb") as opened:
                original = opened.read(_LARGEST_REWRITE + 1)
            if len(original) <= _LARGEST_REWRITE:
                write_atomic(
                    file, original.partition(_OUTCOME)[0] + _OUTCOME + f"## Outcome\n\n{outcome}\n".encode()
                )
                file.rename(self._free_name(subfolder, file))
            else:
                filed = file.rename(self._free_name(subfolder, file))
                write_atomic(filed.with_suffix(".outcome.txt"), f"{outcome}\n")

    def _files(self, name: str) -> list[Path]:
        # Editors keep `.name.swp`, `~$name.md`, `#name.md#` and `name.md~` beside a file.
        return sorted(
            file
            for file in self.folder(name).glob("[!.~#]*")
            if file.suffix.lower() in (".md", ".markdown") and file.is_file() and not file.is_symlink()
        )

    def _free_name(self, folder: str, file: Path) -> Path:
        stem = os.fsdecode(os.fsencode(file.stem)[:200])
        names = itertools.chain(
            [file.name], (f"{stem}-{number}{file.suffix}" for number in itertools.count(2))
        )
        return next(path for name in names if not os.path.lexists(path := self.folder(folder) / name))


def without_outcome(text: str) -> str:
    """Strips the appended outcome, so that a task moved back to incoming/ keeps its original goal."""
    return text.partition(_OUTCOME.decode())[0]


def _is_being_written(file: Path) -> bool:
    if sys.platform != "linux":
        return False
    import fcntl
    import signal

    # Linux refuses a read lease on a file that some process has open for writing.
    try:
        with file.open("rb") as opened:
            # If a writer arrives in this instant, the signal that tells of it must not be the fatal SIGIO.
            fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
