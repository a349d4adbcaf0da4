"""How a check is made to report the lines that it runs."""

import functools
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gema0.proof.runners.launch import Launch, records


class FileLines(NamedTuple):
    path: str
    run: Collection[int]
    # The lines that are code, where the source of the data knows that.
    executable: Collection[int] | None = None
    # False when other lines may have run without being recorded.
    is_complete: bool = True
    # The lines that each test ran, by the runner's own name for it. Those outside any test are under "".
    by_test: Mapping[str, Collection[int]] | None = None


def write_request(launch: Launch, name: str, extensions: tuple[str, ...]) -> Path | None:
    """Makes the folder through which a coverage hook is told the statements to watch, and answers."""
    root = launch.tree.resolve()
    files = {
        str(root / path): [sorted(statement) for statement in set(lines.values())]
        for path, lines in launch.changed.items()
        if path.endswith(extensions)
    }
    if not files:
        return None
    (folder := launch.results / name).mkdir()
    request = {"root": str(root), "files": files, "by_test": launch.lines_by_test}
    (folder / "request.json").write_text(json.dumps(request))
    return folder


def read_answers(launch: Launch, name: str, extensions: tuple[str, ...]) -> Iterator[FileLines]:
    """Reads a hook's rows: `lines` of a `file`; `active` if the project's code ran; and a count of `gaps`.

    A row of lines may name the `test` that ran them.
    """
    rows = list(records(launch, f"{name}/*.jsonl"))
    run: dict[str | None, set[int]] = {}
    by_test: dict[str | None, dict[str, set[int]]] = {}
    relative = functools.cache(launch.relative)
    for row in (row for row in rows if "file" in row):
        run.setdefault(relative(row["file"]), set()).update(row["lines"])
        if "test" in row:
            by_test.setdefault(relative(row["file"]), {}).setdefault(str(row["test"]), set()).update(
                row["lines"]
            )
    whole = {launch.relative(row["file"]) for row in rows if row.get("whole")}
    has_gaps = sum(row.get("gaps", 0) for row in rows) > 0
    if run or has_gaps or any(row.get("active") for row in rows):
        for path in (path for path in launch.changed if path.endswith(extensions)):
            tests = by_test.get(path, {}) if by_test and not has_gaps else None
            yield FileLines(path, run.get(path, ()), is_complete=path in whole or not has_gaps, by_test=tests)
