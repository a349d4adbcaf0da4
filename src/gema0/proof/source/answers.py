"""The places where code picks a result: a branch, a case, a row of a table, or a bare return."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee
from gema0.proof.source.literals import COLLECTIONS
from gema0.proof.source.node_types import ASSIGNMENTS, CALLS, FUNCTIONS
from gema0.proof.source.syntax import Source, above, bare, children, part

_IFS = {"if_statement", "elif_clause"}
_CASES = {"case_clause", "switch_case", "expression_case"}
_BLOCKS = {"block", "statement_block", "statement_list"}


class Answer(NamedTuple):
    # A test of the input; for a case or a row, the value that the input must have; None for a bare return.
    condition: Node | None
    result: Node
    # The function or the table that this answer shares with its siblings.
    home: Node
    is_keyed: bool = False


def answers(source: Source) -> Iterator[Answer]:
    for node in source.all(_IFS | _CASES):
        inner = children(node)
        condition = part(node, "condition") or part(node, "value") or inner[0]
        body = part(node, "consequence") or (inner[1] if len(inner) > 1 else None)
        if body:
            yield Answer(
                condition, _result(body) or body, above(node, FUNCTIONS) or source.root, node.type in _CASES
            )
    for node in source.all({"conditional_expression", "ternary_expression"}):
        if len(inner := [bare(child) for child in children(node)]) == 3:
            condition = inner.pop(1 if node.type == "conditional_expression" else 0)
            yield from (Answer(condition, result, above(node, FUNCTIONS) or source.root) for result in inner)
    for node in source.all({"pair", "keyed_element", "tuple", "array"}):
        is_row = node.parent is not None and node.parent.type in COLLECTIONS
        if node.parent and is_row and len(inner := children(node)) == 2:
            yield Answer(bare(inner[0]), bare(inner[1]), node.parent, is_keyed=True)
    for call in source.all(CALLS):
        if callee(call).endswith((".replace", ".replaceAll")) and len(given := arguments(call)) == 2:
            yield Answer(given[0], given[1], above(call, FUNCTIONS) or source.root, is_keyed=True)
    for function in source.all(FUNCTIONS):
        if (body := part(function, "body")) and (result := _result(body, returns_only=True)):
            yield Answer(None, result, function)


def _result(body: Node, *, returns_only: bool = False) -> Node | None:
    """Returns the value that a block ends by returning, assigning or printing."""
    is_expression = body.type not in _BLOCKS and not body.type.endswith("statement")
    while body.type in _BLOCKS | {"expression_statement"} and children(body):
        steps = children(body)
        is_exit = len(steps) > 1 and steps[-1].type in ("return_statement", "break_statement")
        body = steps[-2] if is_exit and not children(steps[-1]) else steps[-1]
    if body.type == "return_statement":
        return next(map(bare, children(body)), None)
    if returns_only:
        return body if is_expression else None
    if body.type in CALLS and callee(body) in ("print", "console.log", "echo"):
        return next(iter(arguments(body)), None)
    return part(body, "right") if body.type in ASSIGNMENTS or body.type.startswith("augmented") else None
