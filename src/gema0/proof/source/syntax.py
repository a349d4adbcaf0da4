"""A parsed file, and syntax tree queries that work for every supported language."""

import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

if TYPE_CHECKING:
    from gema0.proof.source.grammar import Grammar

CALLS = {"call", "call_expression", "new_expression"}
MEMBERS = {"attribute", "member_expression", "selector_expression"}
SUBSCRIPTS = {"subscript", "subscript_expression", "index_expression"}
STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal"}
ASSIGNMENTS = {"assignment", "assignment_expression", "assignment_statement", "short_var_declaration"}
STEPS = {"augmented_assignment", "augmented_assignment_expression", "update_expression", "inc_statement"}
DECLARATIONS = {"variable_declarator", "var_spec", "const_spec"}
OPERATIONS = {"binary_operator", "binary_expression", "comparison_operator", "boolean_operator"}
FUNCTIONS = {
    *("function_definition", "lambda", "function_declaration", "function_expression", "arrow_function"),
    *("method_definition", "method_declaration", "func_literal"),
}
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


def callee(call: Node) -> str:
    return "".join(text(part(call, "function") or part(call, "constructor")).split())


def arguments(call: Node) -> list[Node]:
    return children(call.child_by_field_name("arguments"))


def operator(node: Node) -> str:
    return " ".join(child.type for child in node.children if not child.is_named)


def names_in(node: Node) -> set[str]:
    return {text(name) for name in below(node, {"identifier", "shorthand_property_identifier"})}


def name_of(function: Node) -> str:
    holder = function.parent
    named = part(function, "name") or (
        holder and (part(holder, "name") or part(holder, "left") or part(holder, "key"))
    )
    return text(named).rpartition(".")[2]


def parameters(function: Node) -> set[str]:
    declared = part(function, "parameters") or part(function, "parameter")
    listed = (children(declared) or [declared]) if declared else []
    found = {text(next(below(one, {"identifier"}), None)) for one in listed}
    return found - {"", "self", "cls"}
