"""Managed mode's restrictions on a repository, whose files any editor of its project can write."""

import os
import re
from pathlib import Path

from gema0.core.errors import ForbiddenError
from gema0.core.options import OPTIONS
from gema0.core.project import Project
from gema0.service.config import REPO_CONFIG, Layer
from gema0.service.installation import Installation
from gema0.store.projects import around
from gema0.workspace.git import Git, GitError
from gema0.workspace.repository import Repository

_SERVERS_KEYS = ("agents", *(name for name, option in OPTIONS.items() if option.is_for_admins), "notify")
# Anything else may name a program to run or a file to read.
_PLAIN_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|precomposeunicode)"
    r"|core\.(autocrlf|eol)"
    r"|(user|pull|push|init|color|advice)\.\w+|extensions\.objectformat|lfs\.repositoryformatversion"
    r"|remote\..+\.(url|fetch)|branch\..+\.(remote|merge|rebase)|submodule\.(.+\.)?(url|active)"
)


def vet_configuration(app: Installation, layer: Layer) -> Layer:
    if app.settings.is_managed and (found := [key for key in _SERVERS_KEYS if key in layer]):
        raise ForbiddenError(
            f'In managed mode a repository\'s {REPO_CONFIG} cannot set "{found[0]}". Leave that to an admin.'
        )
    return layer


async def vet_repository(app: Installation, folder: Path, project: Project) -> None:
    """Refuses a repository whose configuration could steer Gema0's own git calls, which are not sandboxed."""
    if not app.settings.is_managed:
        return
    git_dir = folder / ".git"
    borrows = any(os.path.lexists(git_dir / name) for name in ("commondir", "objects/info/alternates"))
    if not git_dir.is_dir() or borrows or (folder / REPO_CONFIG).is_symlink() or _has_links(git_dir):
        raise ForbiddenError(
            f'A repository of "{project.name}" points outside itself, which managed mode refuses. Clone it again.'
        )
    for file in (git_dir / "config", *git_dir.glob("modules/**/config")):
        try:
            names = await Git(git_dir.parent.parent).fields(
                "config", "-z", "--name-only", "--list", "--file", str(file)
            )
        except GitError:
            names = ["its whole content"]
        allowed = {"core.worktree"} if file.parent != git_dir else set()
        if odd := [name for name in names if not _PLAIN_SETTING.fullmatch(name) and name not in allowed]:
            raise ForbiddenError(
                f"Managed mode refuses the git setting {odd[0]} in {file.relative_to(folder)}. Remove it."
            )


async def open_repository(app: Installation, folder: Path) -> Repository:
    """Opens the repository of a stored run, which an editor of its project may have changed since."""
    if app.settings.is_managed and folder.exists() and (project := await app.db.read(around, folder)):
        await vet_repository(app, folder, project)
    return await Repository.open(folder)


def _has_links(git_dir: Path) -> bool:
    children = (
        Path(folder, name) for folder, subfolders, files in os.walk(git_dir) for name in subfolders + files
    )
    return git_dir.is_symlink() or any(child.is_symlink() for child in children)
