"""Which files and lines differ between two commits, with renames detected."""

import codecs
import os
import re
from collections.abc import Collection
from typing import NamedTuple

from gema0.core.text import printable
from gema0.core.verdict import ChangedFile, FileStatus
from gema0.workspace.private_git import LINK, PrivateGitDir

_STATUS: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
_MOST_PATHS = 200
_HEADER = re.compile(rb"^--- .*\n\+\+\+ (.*)\n(?=@@ )|^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class DiffStat(NamedTuple):
    files: list[ChangedFile]
    # The new path of each renamed file, by its old one.
    renames: dict[str, str]


async def diffstat(private_git: PrivateGitDir, base: str, head: str) -> DiffStat:
    fields = iter(
        await private_git.git.fields("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", base, head)
    )
    statuses: dict[str, FileStatus] = {}
    links: dict[str, str] = {}
    stat = DiffStat([], {})
    for field in fields:
        if field.startswith(":"):
            letter, path = field.split()[-1][0], next(fields)
            if letter == "R":
                stat.renames[path] = next(fields)
            statuses[path := stat.renames.get(path, path)] = _STATUS.get(letter, "modified")
            if field.split()[1] == LINK:
                links[path] = printable(await private_git.git("cat-file", "blob", field.split()[3]))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:
            path = [next(fields), next(fields)][1]
        # Git counts no lines in a binary file.
        plus, minus = (int(count.replace("-", "0")) for count in (added, removed))
        # Not validated, since a name need not be UTF-8.
        stat.files.append(
            ChangedFile.model_construct(
                path=path, status=statuses[path], added=plus, removed=minus, link_to=links.get(path)
            )
        )
    return stat


async def added_lines(
    private_git: PrivateGitDir, base: str, head: str, paths: Collection[str]
) -> dict[str, list[int]]:
    """Returns the numbers of the new and changed lines, by path. For a renamed file, give its old path too."""
    named = paths if len(paths) <= _MOST_PATHS else ()  # A command line has a limit.
    query = ("diff-tree", "-r", "-p", "-M", "-U0", "--no-prefix", base, head, "--", *named)
    found: dict[str, list[int]] = {}
    lines: list[int] = []
    for header in _HEADER.finditer(await private_git.git.raw(*query) if paths else b""):
        if header[1]:
            lines = found.setdefault(_unquoted(header[1].removesuffix(b"\t")), [])
        else:
            lines += range(int(header[2]), int(header[2]) + int(header[3] or 1))
    return {path: lines for path, lines in found.items() if lines and path in paths}


def _unquoted(name: bytes) -> str:
    is_quoted = name.startswith(b'"')
    return os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1") if is_quoted else name)
