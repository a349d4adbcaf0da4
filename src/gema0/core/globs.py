"""Globs of paths. There is one dialect, that of .gitignore."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

_WILDCARD = re.compile(r"[*?\[]")


def matches(path: str, globs: Iterable[str], test: str | None = None) -> bool:
    """True if the last glob that matches the path, or the id of a `test`, is no `!` exception."""
    places = [path, *map(_as_path, [test] if test else [])]
    if test:
        places.append(test.partition("::")[0])
    places += [f"{folder}/" for place in places for folder in PurePosixPath(place).parents if folder.name]
    for glob in reversed(list(globs)):
        with suppress(ValueError):  # An earlier release may have stored it.
            if (pattern := compiled(glob)) and any(map(pattern.search, filter(None, places))):
                return not glob.startswith("!")
    return False


@lru_cache(maxsize=512)
def compiled(glob: str) -> re.Pattern[str] | None:
    """Compiles a glob, or returns None for a comment. Raises ValueError for one that git could not read either."""
    from pathspec import GitIgnoreSpec  # Most commands match no glob.

    try:
        patterns = GitIgnoreSpec.from_lines([_as_path(re.sub(r"^(!?)\./", r"\1/", glob))]).patterns
    except (ValueError, re.error):
        raise ValueError(f'"{glob}" is not a glob. Write it as in .gitignore') from None
    return next((pattern.regex for pattern in patterns), None)


def is_plain_path(glob: str) -> bool:
    return not (_WILDCARD.search(glob) or glob.startswith("!"))


def find(root: Path, globs: Iterable[str]) -> Iterator[Path]:
    """Yields the topmost paths that match. A glob with no wildcard is a path from the root."""
    listed = [f"/{glob.removeprefix('./').lstrip('/')}" if is_plain_path(glob) else glob for glob in globs]
    exceptions = [glob[1:] for glob in listed if glob.startswith("!")]
    pending = [""] if listed else []
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            path, is_folder = posixpath.join(folder, entry.name), Path(entry).is_dir()
            is_match = matches(path + "/" * is_folder, listed)
            if is_match and not (is_folder and any(_may_be_in(glob, path, entry) for glob in exceptions)):
                yield root / path
            elif is_folder and (is_match or any(_may_be_in(g, path, entry) for g in listed if g[0] != "!")):
                pending.append(path)


def below(folder: str, glob: str) -> str:
    """Rewrites a glob of a subfolder's configuration so that it starts from the root."""
    sign, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    depth = "" if "/" in glob.rstrip("/") else "**/"
    escaped = re.sub(r"[*?\[\\]|^[!#]", r"\\\g<0>", folder)
    path = posixpath.normpath(f"{escaped}/{depth}{glob.lstrip('/')}")
    return sign + "/" * ("/" not in path) + path + "/" * glob.endswith("/")


def _may_be_in(glob: str, folder: str, entry: os.DirEntry[str]) -> bool:
    """True if a search should enter a folder. Packages, git's folder and links need a glob that names them."""
    steps = glob.removeprefix("./").strip("/").split("/") if "/" in glob.rstrip("/") else ["**"]
    for step, name in zip(steps, folder.split("/"), strict=False):
        if step == "**":
            is_foreign = entry.name in (".git", "node_modules") or Path(entry, "pyvenv.cfg").exists()
            return entry.name in steps or not (is_foreign or entry.is_symlink())
        if not matches(name, [f"/{step}"]):
            return False
    return len(steps) > folder.count("/") + 1


def _as_path(test: str) -> str:
    """Turns a test's id into a path for matching. A slash in the test's name does not part folders."""
    file, separator, name = test.partition("::")
    return file + separator + name.replace("/", "\N{DIVISION SLASH}")
