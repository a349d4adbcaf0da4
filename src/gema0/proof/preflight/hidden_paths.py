"""Finds the paths that the sandbox does not show: all of them, or those that a failure may be about."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gema0.workspace import placeholders, platform
from gema0.workspace.files import text_or_empty
from gema0.workspace.sandbox import View
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.sandbox.view import Access
from gema0.workspace.worktree import WorkTree

_MOST_ENTRIES, _DEEPEST = 2000, 3
_SHARED_FOLDERS = (".config", ".local", "share", "state", ".cache")
_MOST_OF_A_FOLDER, _MOST_TEMPORARY, _MOST_INSIDE_TEMPORARY = 100, 30, 10
# Nothing that a test reads, or ways out of the sandbox: the person's login session, and the engines of containers.
_NOT_TRIED = re.compile(
    r"/(proc|dev|boot|lost\+found|var/(log|cache|spool|backups)|run/(secrets|credentials|systemd|udev|lock|user|dbus"
    r"|docker.*|podman|containerd))|.*/(ssh-\w+|tmux-\d+|dbus-\w+|\.\w+-unix|systemd-private-.*)"
)
# macOS asks the person before a program may list one of these.
_ASKED_FOR = re.compile(
    r"/(System|Volumes|Users/[^/]+/(Library|Desktop|Documents|Downloads|Pictures|Movies|Music))"
)


def every(work: WorkTree, *, with_logins: bool) -> Iterator[Path]:
    """Yields the hidden paths, each as wide as it can be shown without what the sandbox covers inside it."""
    if not (sandbox := (exec_env := work.exec_env).sandbox):
        return
    view = View(sandbox, exec_env.path, exec_env.env)
    closed = [path.resolve() for path in (*sandbox.hidden, *sandbox.checkouts)]
    covered = [*view.temporary, *(path for path, rule in view.rules.items() if rule is not Access.READ)]
    to_open = {folder for path in map(Path, covered) for folder in (path, *path.parents)}
    # The folder of a listening socket may be among the oldest.
    sockets = set(re.findall(r"(?<=/)[^/\n]+", text_or_empty(Path("/proc/net/unix"))))
    folders = [Path("/")]
    for folder in folders:
        is_temporary = any(map(folder.is_relative_to, view.temporary)) and not folder.is_relative_to(
            Path.home()
        )
        most = _MOST_INSIDE_TEMPORARY if is_temporary else None
        found = entries(folder, first=sockets)[: _MOST_TEMPORARY if str(folder) in view.temporary else most]
        for path in dict.fromkeys([*found, *(each for each in to_open if each.parent == folder != each)]):
            real = path.resolve()
            if _is_left_out(real) or any(map(real.is_relative_to, closed)) or view.shows(path):
                continue
            if real in to_open or (path.name in _SHARED_FOLDERS and holds_settings(path)):
                folders += [path] * (path == real)
            elif not isinstance(view.rules.get(str(real)), bytes) and (
                with_logins or not placeholders.is_login_store(real)
            ):
                yield path
    if with_logins and os.path.exists("/run/docker.sock"):  # noqa: PTH110
        yield Path("/run/docker.sock")


def _is_left_out(path: Path) -> bool:
    is_anothers_home = path.parent in (Path("/home"), Path("/Users")) and not Path.home().is_relative_to(path)
    is_asked_for = platform.IS_MACOS and _ASKED_FOR.fullmatch(str(path))
    return bool(is_anothers_home or is_asked_for or _NOT_TRIED.fullmatch(str(path)))


def entries(folder: Path, *, first: Collection[str] = ()) -> list[Path]:
    """Returns what can be read in a folder, within a limit: the `first` names, then sockets, then the newest."""
    found = {}
    with suppress(OSError):
        for path in islice(folder.iterdir(), 10 * _MOST_ENTRIES):
            with suppress(OSError):
                if os.access(path, os.R_OK):
                    found[path] = (path.name not in first, not path.is_socket(), -path.stat().st_mtime)
    return sorted(found, key=found.__getitem__)[:_MOST_OF_A_FOLDER]


def holds_settings(folder: Path) -> bool:
    return "/." in folder.as_posix()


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
    return path if path.is_dir() or is_broad or holds_settings(path) else folder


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
