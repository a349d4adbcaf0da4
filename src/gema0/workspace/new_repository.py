"""Gives an empty folder what work needs to start from: a repository and a commit."""

from collections.abc import Collection
from pathlib import Path

from gema0.workspace.git import Git
from gema0.workspace.repository import NOTES_FOLDER

_NO_CONTENT = (".git", NOTES_FOLDER, ".DS_Store", "Thumbs.db", ".idea", ".vscode")


async def start(folder: Path, *, ignoring: Collection[str]) -> bool:
    """Returns False, and changes nothing, unless the folder is empty and no repository with history holds it."""
    if not folder.is_dir() or any(each.name not in (*_NO_CONTENT, *ignoring) for each in folder.iterdir()):
        return False
    git = Git(folder)
    if not (folder / ".git").exists():
        if await git("rev-parse", "--git-dir", ok=(0, 128)):
            return False
        await git("init", "--quiet")
    if not await git("rev-parse", "--git-dir", ok=(0, 128)) or await git("rev-list", "-1", "--all"):
        return False
    for role in ("AUTHOR", "COMMITTER"):
        if not await git("var", f"GIT_{role}_IDENT", ok=(0, 128)):
            git = git.with_env(**{f"GIT_{role}_NAME": "Gema0", f"GIT_{role}_EMAIL": "gema0@localhost"})
    commit = await git("commit-tree", await git("mktree"), "-m", "Start")
    await git("update-ref", "HEAD", commit, "")
    return True
