"""Finds the paths of this machine that a text names: a command, a variable, a setting or an error."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_START = re.compile(r"(?:(?<![\w./~$})*-])|(?<=file://))(~|\$HOME|\$\{HOME\})?(?=/[^\s/])")
_REST = re.compile(r"""[^\n\0'"`<>|]{1,1024}""")
_END = re.compile(r"[\s:;,&()\[\]{}\\]|\.(?:\s|$)|$")
_MOST_ENDS, _MOST_PATHS = 8, 2000


def paths_in(text: str) -> Iterator[Path]:
    """Yields the paths in a text. One may hold spaces, so it is the longest reading that exists, or the shortest."""
    seen = set[str]()
    for start in _START.finditer(text):
        if len(seen) >= _MOST_PATHS:
            return
        if (rest := _REST.match(text, start.end())) is None:
            continue
        whole = (str(Path.home()).rstrip("/") if start[1] else "") + rest[0]
        if whole in seen:
            continue
        seen.add(whole)
        ends = [end.start() for end in _END.finditer(whole, len(whole) - len(rest[0]))][:_MOST_ENDS]
        readings = [whole[:end] for end in reversed(ends)]
        # A file that is still to be made lies in a folder that exists.
        found = next(filter(os.path.lexists, readings), None) or next(
            (each for each in readings if os.path.isdir(os.path.dirname(each))),  # noqa: PTH112, PTH120
            readings[-1],
        )
        yield Path(os.path.normpath(found))
