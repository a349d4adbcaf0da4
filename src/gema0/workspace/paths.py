"""Paths that someone else gives, kept inside a workspace."""

import os
from pathlib import Path, PureWindowsPath

from gema0.core.errors import InputError
from gema0.core.text import one_line

LONGEST = 4096


def inside(root: Path, path: str, *, start: Path | None = None) -> Path:
    """The real location of `path`, which need not exist yet. Links are followed before it is judged."""
    if len(path) > LONGEST or "\0" in path or any("\ud800" <= character <= "\udfff" for character in path):
        raise InputError(f'"{one_line(path)}" cannot be a path. Give one such as src/app.py.')
    real = Path(os.path.realpath((start or root) / path))
    # After a loop of links, realpath leaves the rest of the path unresolved.
    if not real.is_relative_to(os.path.realpath(root)) or Path(os.path.realpath(real)) != real:
        raise InputError(
            f'"{one_line(path)}" leads outside the workspace. Give a path inside it.', code="PATH_TRAVERSAL"
        )
    return real


def repository_inside(root: Path, repo_path: str) -> Path:
    """The folder that a `repo_path` names: relative, with no "..", and "." for the workspace itself."""
    invalid = InputError(
        f'"{one_line(repo_path)}" is not a folder of the workspace. '
        'Give a relative path with no "..", such as services/api.',
        code="REPO_PATH_INVALID",
        field="repo_path",
    )
    parsed = PureWindowsPath(repo_path)  # This class knows both separators, and drives.
    if parsed.anchor or ".." in parsed.parts:
        raise invalid
    try:
        return inside(root, repo_path)
    except InputError:
        raise invalid from None
