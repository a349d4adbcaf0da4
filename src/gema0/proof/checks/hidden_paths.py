"""Finds paths of the user's that a failure may be about, and that the sandbox does not show."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gema0.workspace.sandbox import View
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.worktree import WorkTree

_MOST_ENTRIES, _DEEPEST = 2000, 3
_SHARED_FOLDERS = (".config", ".local", "share", "state", ".cache")


def named_in(work: WorkTree, text: str, sources: str = "") -> list[Path]:
    """Returns the hidden paths that `text` names, or that the test code in `sources` builds from parts."""
    if not work.sandbox:
        return []
    exec_env = work.exec_env if work.is_ready else work.bare_env
    assert exec_env.sandbox
    view, checkouts = View(exec_env.sandbox, exec_env.path, exec_env.env), exec_env.sandbox.checkouts
    quoted = {
        word
        for string in re.findall(r"""["'`]([^"'`\n]{1,200})["'`]""", sources)
        for word in string.split("/")
    }
    found = [*paths_in(f"{text}\n{sources}"), *_in_folder(Path.home(), quoted), *_link_targets(work)]
    off_limits = [*exec_env.sandbox.hidden, work.path, Path("/proc"), Path("/dev"), Path("/run")]
    hidden = dict.fromkeys(
        _to_hand_over(path, checkouts)
        for path in found
        if os.access(path, os.R_OK)
        and len(path.parts) > 2
        and not view.shows(path)
        and not any(map(path.is_relative_to, off_limits))
        and not any(
            folder.is_relative_to(path) for folder in (Path.home(), *checkouts, *exec_env.sandbox.hidden)
        )
    )
    return [path for path in hidden if hidden.keys().isdisjoint(path.parents)]


def as_typed(path: Path) -> str:
    return f"~/{path.relative_to(Path.home()).as_posix()}" if path.is_relative_to(Path.home()) else str(path)


def _to_hand_over(path: Path, checkouts: Iterable[Path]) -> Path:
    """Returns the path to make readable: a fixture's whole folder, but only the file for settings and logins."""
    folder = path.parent
    is_broad = len(folder.parts) < 3 or any(each.is_relative_to(folder) for each in (Path.home(), *checkouts))
    return path if path.is_dir() or is_broad or "/." in path.as_posix() else folder


def _in_folder(folder: Path, words: set[str], depth: int = 1) -> Iterator[Path]:
    """Yields the deepest paths below a folder whose every part is one of the words."""
    for name in sorted(words - {"", ".", ".."}):
        if "\0" not in name and os.path.lexists(path := folder / name):
            deeper = list(_in_folder(path, words, depth + 1)) if depth < _DEEPEST and path.is_dir() else []
            yield from deeper or ([] if name in _SHARED_FOLDERS else [path])


def _link_targets(work: WorkTree) -> Iterator[Path]:
    """Yields the targets of absolute links at the tree's top and among its packages, as `npm link` makes."""
    for pattern in ("*", "*/*", "node_modules/@*/*"):
        for link in islice(work.path.glob(pattern), _MOST_ENTRIES):
            with suppress(OSError):
                if link.is_symlink() and link.readlink().is_absolute():
                    yield link.readlink()
