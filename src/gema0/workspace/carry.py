"""Brings the ignored files that a project needs from the user's checkout into a work tree."""

import shutil
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from gema0.core.errors import InputError
from gema0.workspace import python_env
from gema0.workspace.files import remove

# Installed packages, and what an editable install generates inside the sources.
_NEEDED = ("node_modules", "_version.py", "__version__.py", "version.py", "*.so", "*.pyd", "*.egg-info")
_VENVS = (".venv", "venv", "env")


def needed(checkout: Path, ignored: Iterable[str], named: Iterable[str]) -> list[str]:
    """The paths to carry: those that `carry` names, and those that every project of its kind needs."""
    found = [
        path
        for path in (*_VENVS, "node_modules", *ignored)
        if (checkout / path).exists()
        and (
            python_env.is_venv(checkout / path)
            or any(fnmatchcase(PurePosixPath(path).name, pattern) for pattern in _NEEDED)
        )
    ]
    for pattern in named:
        if Path(pattern).anchor or ".." in Path(pattern).parts or not Path(pattern).parts:
            raise InputError(
                f'carry: "{pattern}" is not inside the repository. Give a path relative to its root.'
            )
        found += [match.relative_to(checkout).as_posix() for match in checkout.glob(pattern.rstrip("/"))]
    return list(dict.fromkeys(found))


def bring(checkout: Path, tree: Path, path: str) -> None:
    """Copy, so that nothing done in the tree reaches the checkout, and relative links stay in the tree."""
    source, target = checkout / path, tree / path
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if python_env.is_venv(source):
        python_env.borrow_venv(source, target, checkout, tree)
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".cache"))
    else:
        shutil.copy2(source, target)
