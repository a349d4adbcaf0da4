"""Finds new symbolic links to something that the commit does not hold, which no diff shows and nothing screened."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.blobs import read_blobs
from gema0.workspace.private_git import LINK, SUBMODULE, Change, Entry, PrivateGitDir

_MOST_HOPS = 40  # As in Linux.


async def leading_outside(private_git: PrivateGitDir, changes: Sequence[Change], tree: str) -> list[Finding]:
    if not (new := {c.path: c.after for c in changes if c.after and c.after.mode == LINK}):
        return []
    files = await private_git.files(tree)
    links = {path: entry for path, entry in files.items() if entry.mode == LINK}
    await private_git.fetch_blobs(links.values())
    blobs = await read_blobs(private_git, links.values())
    targets = {path: os.fsdecode(blobs.get(entry, b"/")) for path, entry in links.items()}
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents}
    return [
        Finding.of(
            Kind.LINK_OUTSIDE,
            f"The file is a link to {one_line(targets[path], 200)}, which the commit does not hold.",
            path=path,
            change=entry.object_id[:16],
        )
        for path, entry in new.items()
        if not _stays_inside(path, files, folders, targets)
    ]


def _stays_inside(
    path: str, files: Mapping[str, Entry], folders: set[str], targets: Mapping[str, str]
) -> bool:
    """Follows the path as the system would, since `..` after a link leaves that link's target."""
    reached, ahead, hops = list[str](), path.split("/"), 0
    while ahead:
        name = ahead.pop(0)
        place = "/".join([*reached, name])
        if name == "..":
            if not reached:
                return False
            reached.pop()
        elif place in targets:
            if (hops := hops + 1) > _MOST_HOPS or re.match(r"[/\\]|[A-Za-z]:", targets[place]):
                return False
            ahead[:0] = targets[place].split("/")
        elif place in files:
            return not ahead or (files[place].mode == SUBMODULE and ".." not in ahead and ".git" not in ahead)
        elif place in folders and name not in ("", "."):
            reached.append(name)
        elif name not in ("", "."):
            return False
    return True
