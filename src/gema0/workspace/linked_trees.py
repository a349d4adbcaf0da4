"""Finds a repository's work trees from git's own files. The hook's quick answer uses it, so it starts no process."""

import os
from contextlib import suppress
from pathlib import Path


def root_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def git_dir_of(root: Path) -> Path:
    """Returns the git directory that all work trees of the repository share."""
    own = _named_in(root / ".git") or root / ".git"
    return (_named_in(own / "commondir") or own).resolve()


def all_of(git_dir: Path) -> list[Path]:
    dot_gits = [git_dir, *(tree / ".git" for tree in recorded(git_dir))]
    return [each.parent.resolve() for each in dot_gits if each.name == ".git" and each.exists()]


def recorded(git_dir: Path) -> list[Path]:
    """Returns where git last saw each linked work tree."""
    return [each.parent for each in map(_named_in, sorted(git_dir.glob("worktrees/*/gitdir"))) if each]


def is_second_tree(folder: Path, root: Path) -> bool:
    """True if a folder inside the work tree `root` is another work tree of its repository."""
    return (folder / ".git").is_file() and git_dir_of(folder) == git_dir_of(root)


def _named_in(file: Path) -> Path | None:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                line = os.fsdecode(opened.readline(4096)).replace("\0", "")
            return file.parent / line.removeprefix("gitdir: ").rstrip("\r\n")
    return None
