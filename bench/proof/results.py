"""What the long benchmarks share: results that survive an interruption, and an installation of their own."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.proof.projects import NODE_MODULES


class Results:
    def __init__(self, file: Path) -> None:
        self._file = file
        self.rows: dict[str, dict] = (
            dict(map(json.loads, file.read_text().splitlines())) if file.exists() else {}
        )

    def add(self, name: str, row: dict) -> None:
        self.rows[name] = row
        with self._file.open("a") as file:
            print(json.dumps([name, row]), file=file)


@contextmanager
def own_installation() -> Iterator[None]:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as home:
        os.environ["GEMA0_HOME"] = home
        # The projects' node_modules are links to it.
        Path(home, "config.toml").write_text(f"readable = [{json.dumps(str(NODE_MODULES))}]\n")
        yield
