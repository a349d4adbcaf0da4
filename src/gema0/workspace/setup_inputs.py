"""Observes which files of a tree its `setup` command reads, by their access times."""

import os
import posixpath
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gema0.core.frozen import Frozen
from gema0.workspace.private_git import Change

# A file system's clock can be this coarse, so a read may not move a time that is this recent.
_TICK_NS = 50_000_000


class SetupInputs(Frozen):
    """The inputs and outputs of the last `setup` that ran in a tree."""

    tree: str | None = None  # None after a failure.
    # The files that `setup` read and the folders that it listed ("" is the root). None if unknown.
    read: frozenset[str] | None = None
    made: tuple[str, ...] = ()

    def are_changed_by(self, changes: Iterable[Change]) -> bool:
        for change in changes:
            entries = [entry for entry in (change.before, change.after) if entry]
            is_plain = all(entry.mode == entries[0].mode and entry.mode[:3] == "100" for entry in entries)
            folders = _folders([change.path]) if len(entries) == 1 else ()
            if self.read is None or not is_plain or not self.read.isdisjoint([change.path, *folders]):
                return True
        return False


@dataclass(frozen=True)
class AccessTimes:
    root: Path
    before: dict[str, tuple[int, int]]
    # Git's own files. A command that read them may have got any file's content from git.
    of_git: Collection[str]

    @classmethod
    def start(cls, root: Path, files: Collection[str]) -> Self | None:
        """Begins to record which files are read. Returns None where reading leaves no trace."""
        if not _records_reads(root / ".git"):
            return None
        refs = (path for path in (root / ".git" / "refs" / "heads").rglob("*") if path.is_file())
        of_git = [".git/index", *(path.relative_to(root).as_posix() for path in refs)]
        before, now = {}, time.time_ns()
        for path in (*files, *_folders(files), *of_git):
            with suppress(OSError):
                status = os.lstat(root / path)
                # Linux records a read only if the last one was no later than the last write.
                if status.st_atime_ns > min(status.st_mtime_ns, now - _TICK_NS):
                    os.utime(root / path, ns=(0, status.st_mtime_ns), follow_symlinks=False)
                before[path] = _times(root / path)
        return cls(root, before, of_git)

    def read(self) -> frozenset[str] | None:
        """Returns the files that were read, or None if any may have been."""
        found = frozenset(path for path, times in self.before.items() if _times(self.root / path) != times)
        return found if found.isdisjoint(self.of_git) else None


def _times(path: Path) -> tuple[int, int]:
    """Returns the times that show a use of the path. Linking or moving a file changes only its status."""
    try:
        status = os.lstat(path)
    except OSError:
        return -1, -1
    return status.st_atime_ns, 0 if path.is_dir() else status.st_ctime_ns


def _folders(files: Iterable[str]) -> set[str]:
    found = {""}
    for path in files:
        while (path := posixpath.dirname(path)) not in found:
            found.add(path)
    return found


def _records_reads(folder: Path) -> bool:
    """True if the file system records reads. It is tried with `cp`, which may share blocks without reading."""
    if not (sys.platform.startswith("linux") and shutil.which("cp")):
        return False
    sample, copy = folder / "read-sample", folder / "read-sample-copy"
    try:
        sample.write_text("sample")
        for path in (sample, folder):
            os.utime(path, ns=(0, path.stat().st_mtime_ns))
        subprocess.run(["cp", sample, copy], capture_output=True)
        return bool(list(folder.iterdir()) and sample.stat().st_atime_ns and folder.stat().st_atime_ns)
    finally:
        sample.unlink(missing_ok=True)
        copy.unlink(missing_ok=True)
