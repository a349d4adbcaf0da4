"""The rules that a project states for its contributors."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from gema0.workspace.private_git import PrivateGitDir

_TEXT = r"(\.(md|mdx|rst|txt|adoc))?"
# These hold for their folder, and for all below it.
_FOR_AGENTS = re.compile(r"(AGENTS|CLAUDE|GEMINI)\.md|\.cursorrules")
_FOR_PEOPLE = re.compile(
    rf"(?i)((\.github|\.gitlab|docs?)/)?(contributing|conventions|hacking|style([-_]?guide)?|copilot-instructions){_TEXT}"
)
_LARGEST_READ = 1 << 20


async def read(private_git: PrivateGitDir, base: str, changed: Collection[str]) -> dict[str, str]:
    """Returns the text of each such file by its path. They are the base's, so the work cannot rewrite them."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    files = {
        path: entry for path, entry in (await private_git.files(base)).items() if entry.mode.startswith("100")
    }
    paths = [
        path
        for path in files
        if _FOR_AGENTS.fullmatch(path.rpartition("/")[2]) and PurePosixPath(path).parent in folders
    ]
    paths += filter(_FOR_PEOPLE.fullmatch, files)
    by_content = {files[path].object_id: path for path in reversed(paths)}
    return {
        path: (await private_git.read(base, path) or b"")[:_LARGEST_READ].decode(
            "utf-8-sig", errors="replace"
        )
        for path in paths
        if path in by_content.values()
    }
