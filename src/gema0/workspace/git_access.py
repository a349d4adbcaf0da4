"""What a confined tree's git may read of the user's repository."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gema0.workspace import filters
from gema0.workspace.credentials import without_url_logins
from gema0.workspace.files import text_or_empty
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository

_LOGIN_LINE = re.compile(r"(?im)^\s*(extraheader|helper|\w*(token|password|secret)\w*)\s*=.*\n?")
# Git LFS stores each file that it reads, even for `git diff`. The sandbox has a /tmp of its own.
_LFS_ASIDE = "\n[lfs]\n\tstorage = /tmp/git-lfs\n"
_DEEPEST_ALTERNATE = 6  # As in git.


def checkouts(repo: Repository) -> list[Path]:
    """Returns the checkouts that the sandbox hides. For a linked work tree, the main one is among them."""
    main = repo.git_dir.parent if repo.git_dir.name == ".git" else repo.git_dir
    return list(dict.fromkeys([*repo.checkouts, main]))


def readable(private_git: PrivateGitDir) -> list[Path]:
    """Returns the paths that a tree's git must read: objects and filters, and not the configuration."""
    git_dir = private_git.repo.git_dir
    paths = [*_object_folders(git_dir / "objects"), git_dir / "lfs", private_git.path / "attributes"]
    paths += [private_git.objects.published] * private_git.is_apart
    # A filter may ask git about the repository, and git-crypt has its key there.
    if private_git.filters.exists():
        paths += [private_git.filters, *filters.outside_scripts(private_git.path)]
        paths += [git_dir / name for name in ("HEAD", "refs", "packed-refs", "git-crypt", "worktrees")]
    return paths


def configuration(git_dir: Path) -> Iterator[tuple[Path, bytes]]:
    """A repository's configuration files with no logins, for a command that can see its git directory."""
    patterns = (
        "config",
        "config.worktree",
        "worktrees/*/config.worktree",
        "modules/*/config",
        "modules/*/*/config",
    )
    for file in (file for pattern in patterns for file in git_dir.glob(pattern)):
        with suppress(OSError):
            text = os.fsdecode(file.read_bytes())
            yield file, os.fsencode(without_url_logins(_LOGIN_LINE.sub("", text)) + _LFS_ASIDE)


def _object_folders(objects: Path, depth: int = 0) -> Iterator[Path]:
    yield objects
    for line in text_or_empty(objects / "info" / "alternates").splitlines():
        folder = objects / line
        if depth < _DEEPEST_ALTERNATE and line[:1] not in ("", "#") and os.path.isdir(folder / "pack"):  # noqa: PTH112
            yield from _object_folders(folder, depth + 1)
