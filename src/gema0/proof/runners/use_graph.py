"""What the tests of one check were seen to use: a graph from each node to the nodes that it uses.

test:PATH     the tests of a file
PATH          a module, as it is once it has been loaded
PATH::NAME    one of its functions
PATH::*       all that is in a file: it was opened, or its calls were not seen
PATH/         the names in a folder
"""

import functools
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from gema0.proof.runners.launch import Launch, records

UseGraph = Mapping[str, Collection[str]]
Use = tuple[str, str]

EVERY_TEST = ""  # As for a shared fixture.
ANYTHING = "?"  # As for a program that was started, and whose files were not seen.
ANY_DATA = "*"  # Any file that is not code, where opening one is not seen.
TESTS, CONTENT = "test:", "::*"


def graph_of(uses: Iterable[Use]) -> UseGraph:
    graph: dict[str, set[str]] = {}
    for owner, node in uses:
        graph.setdefault(owner, set()).add(node)
    return {owner: sorted(nodes) for owner, nodes in graph.items()}


def united(*graphs: UseGraph) -> UseGraph:
    return graph_of((owner, node) for graph in graphs for owner, nodes in graph.items() for node in nodes)


def path_of(node: str) -> str:
    return node.removeprefix(TESTS).partition("::")[0]


def inverted(graph: UseGraph) -> UseGraph:
    return graph_of((node, owner) for owner, nodes in graph.items() for node in nodes)


def with_modules(graph: UseGraph) -> UseGraph:
    """Adds that to call a function is to use its module."""
    called = {node for nodes in graph.values() for node in nodes if "::" in node}
    return united(graph, {node: [path_of(node)] for node in called})


def reached(graph: UseGraph, nodes: Iterable[str]) -> set[str]:
    """Returns these nodes and all that one leads to, directly or not."""
    pending = list(found := set(nodes))
    while pending:
        pending += (new := set(graph.get(pending.pop(), ())) - found)
        found |= new
    return found


def write_request(launch: Launch, name: str) -> Path:
    """Makes the folder through which a hook is asked to record uses, and answers."""
    (folder := launch.results / name).mkdir()
    request = {"root": str(launch.tree.resolve()), "marks_functions": launch.marks_functions}
    (folder / "request.json").write_text(json.dumps(request))
    return folder


def read_answers(launch: Launch, name: str) -> Iterator[Use]:
    """Reads a hook's rows: what an `owner` `uses`, and each process that it `started` or that `joined` it."""
    relative, unseen = functools.cache(launch.relative), Counter[str | None]()

    @functools.cache
    def node_of(text: str) -> str | None:
        if text in (EVERY_TEST, ANYTHING):
            return text
        file = path_of(text)
        if (path := relative(file)) is None:
            return None
        return text.replace(file, f"{path}/" if file.endswith(("/", "\\")) else path, 1)

    for row in records(launch, f"{name}/*.jsonl"):
        for key, count in (("started", 1), ("joined", -1)):
            if key in row:
                unseen[node_of(row[key])] += count
        if "owner" in row and (owner := node_of(row["owner"])) is not None:
            yield from ((owner, node) for node in map(node_of, row["uses"]) if node)
    yield from ((owner, ANYTHING) for owner in +unseen if owner is not None)
