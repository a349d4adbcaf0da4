"""What an agent or a person has added to the .git of a run's tree.

That folder is not trusted, so git never runs in it: its files are read here, and no link in it is followed.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from gema0.workspace.files import write_atomic
from gema0.workspace.git import GitError, line_separated
from gema0.workspace.git_config import quoted
from gema0.workspace.private_git import OBJECT_ID, SUBMODULE, PrivateGitDir, index_entries

_REF = re.compile(r"refs(/[^/.\\\0][^/\\\0]*)+")
# Copies of what a remote has.
_FETCHED = ("refs/remotes/", "refs/prefetch/")


def new_refs(dot_git: Path, given: Mapping[str, str], branch: str) -> dict[str, str]:
    """Returns the stash, branches and tags that differ from `given`, apart from the run's own `branch`."""
    packed = (line.split(" ", 1) for line in _lines(dot_git / "packed-refs") if " " in line)
    found = {name: target for target, name in packed}
    for file in _files(dot_git / "refs"):
        found[file.relative_to(dot_git).as_posix()] = "".join(_lines(file)[:1])
    return {
        name: target
        for name, target in found.items()
        if _REF.fullmatch(name) and OBJECT_ID.fullmatch(target) and given.get(name) != target
        if name != f"refs/heads/{branch}" and not name.startswith(_FETCHED)
    }


async def has_unsaved_content(private_git: PrivateGitDir, dot_git: Path, head: str) -> bool:
    """True if the tree's index, or a commit that its HEAD has been at, holds a file that Gema0 never saved."""
    objects = dot_git / "objects"
    if not any(file.parent.name != "info" for file in _files(objects)):
        return False
    logs = [*_files(dot_git / "logs"), *_files(dot_git / "refs" / "heads"), dot_git / "HEAD"]
    logs += [file for file in _files(dot_git / "worktrees") if file.name == "HEAD"]
    words = (word for file in logs for line in _lines(file) for word in line.split()[:2])
    tips = {word for word in words if OBJECT_ID.fullmatch(word) and word.strip("0")}
    # Quoted, since the variable is a list.
    git = private_git.git.with_env(
        GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(str(objects)), GIT_INDEX_FILE=dot_git / "index"
    )
    query = ("rev-list", "--objects", "--no-object-names", "--filter=object:type=blob", "--missing=allow-any")
    try:
        committed = await git(
            *query, "--filter-provided-objects", "--stdin", stdin=line_separated([*tips, f"^{head}"])
        )
        staged = [entry.object_id for _, entry in await index_entries(git) if entry.mode != SUBMODULE]
    except GitError:
        return True
    blobs = {*committed.split(), *staged}
    return await git.blob_sizes(blobs) != await private_git.git.blob_sizes(blobs)


def move(old: Path, new: Path, refs: Mapping[str, str]) -> None:
    """Takes these refs, the objects and the reflogs from one .git into a fresh one. Safe to repeat."""
    for name, target in refs.items():
        write_atomic(new / name, f"{target}\n")
    for folder in ("objects", "logs", "worktrees", "modules", "lfs"):
        for file in _files(old / folder):
            if (path := file.relative_to(old)).parts[:2] != ("objects", "info"):
                (new / path).parent.mkdir(parents=True, exist_ok=True)
                file.replace(new / path)


def _files(folder: Path) -> list[Path]:
    walked = () if folder.is_symlink() else os.walk(folder)
    return [file for place, _, names in walked for name in names if _is_plain(file := Path(place, name))]


def _lines(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).splitlines() if _is_plain(file) else []


def _is_plain(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()
