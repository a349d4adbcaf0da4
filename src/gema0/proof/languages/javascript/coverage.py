"""Coverage of JavaScript and TypeScript under any runner, from V8's own counters."""

import re
from collections.abc import Iterator

from gema0.proof.languages.javascript import JavaScript
from gema0.proof.languages.javascript.node import add_node_hook
from gema0.proof.runners.coverage import FileLines, read_answers, write_request
from gema0.proof.runners.launch import Launch, Reporter

_FOLDER = "node-lines"
_BUILDS = re.compile(r"\b(tsc|tsup|babel|rollup|webpack|esbuild|build|karma|playwright|cypress)\b")


def _prepare(launch: Launch) -> None:
    if folder := write_request(launch, _FOLDER, JavaScript.suffixes):
        launch.env["PROOF_NODE_LINES"] = str(folder)
        add_node_hook(launch, "lines.cjs")


def _read(launch: Launch) -> Iterator[FileLines]:
    for file in read_answers(launch, _FOLDER, JavaScript.suffixes):
        # A file that Node never loaded may have run in a bundle, or in a browser.
        yield file._replace(is_complete=False) if not file.run and _BUILDS.search(launch.recipe) else file


COLLECTOR = Reporter(_prepare, _read)
