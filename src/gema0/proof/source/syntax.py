"""A parsed file, and syntax tree queries that work for every supported language."""

import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

from gema0.proof.source.node_types import ASSIGNMENTS, DECLARATIONS, FUNCTIONS, STEPS

if TYPE_CHECKING:
    from gema0.proof.source.grammar import Grammar

_WRAPPERS = {"parenthesized_expression", "expression_list", "literal_element", "case_pattern"}


@dataclass(frozen=True, eq=False)
class Source:
    path: str
    grammar: "Grammar"
    content: bytes
    root: Node

    @functools.cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in below(self.root):
            found.setdefault(node.type, []).append(node)
        return found

    def all(self, types: Collection[str]) -> list[Node]:
        nodes = [node for kind in types for node in self._by_type.get(kind, ())]
        return sorted(nodes, key=lambda node: node.start_byte)

    @functools.cached_property
    def assignments(self) -> list[tuple[Node, Node]]:
        pairs = [(part(node, "left"), part(node, "right")) for node in self.all(ASSIGNMENTS)]
        pairs += [(part(node, "name"), part(node, "value")) for node in self.all(DECLARATIONS)]
        return [(target, value) for target, value in pairs if target and value]

    @functools.cached_property
    def assignments_by_function(self) -> dict[Node | None, list[tuple[Node, Node]]]:
        found: dict[Node | None, list[tuple[Node, Node]]] = {}
        for target, value in self.assignments:
            found.setdefault(above(target, FUNCTIONS), []).append((target, value))
        return found

    @functools.cached_property
    def stepped(self) -> set[str]:
        return {text(children(node)[0]) for node in self.all(STEPS)}

    @functools.cached_property
    def values(self) -> dict[str, list[Node]]:
        """Everything that is assigned to each name, in any scope."""
        found: dict[str, list[Node]] = {}
        for target, value in self.assignments:
            found.setdefault(text(target), []).append(value)
        return found


def below(node: Node, types: Collection[str] | None = None) -> Iterator[Node]:
    """Yields a node and its descendants in source order, however deep they nest."""
    pending = [node]
    while pending:
        current = pending.pop()
        if types is None or current.type in types:
            yield current
        pending += reversed(current.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def above(node: Node, types: Collection[str]) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def bare(node: Node) -> Node:
    """Returns the expression inside any parentheses."""
    while node.type in _WRAPPERS and len(inner := children(node)) == 1 and text(node)[:1] != "-":
        node = inner[0]
    return node


def part(node: Node, field: str) -> Node | None:
    found = node.child_by_field_name(field)
    return found and bare(found)
