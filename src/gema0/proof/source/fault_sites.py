"""The lines of a file that are code, each with the faults that could be planted in it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from gema0.proof.source.faults import Fault, FaultRules
from gema0.proof.source.node_types import STRINGS
from gema0.proof.source.probe import spliced
from gema0.proof.source.syntax import Source, line, text

_STATEMENT = re.compile(
    r"\w+_(statement|definition|declaration|case)|(elif|else|except|catch|finally|case)_clause|decorator"
)


@dataclass(frozen=True)
class Site:
    line: int
    # The best comes first. Those in other lines of the same statement come last.
    faults: tuple[Fault, ...]
    # False where the line only arranges or declares other code.
    needs_fault: bool


def sites(
    source: Source, rules: FaultRules, lines: Collection[int] | None = None, known: str | None = None
) -> dict[int, Site]:
    """Returns those of these lines that are code, or with None all that are.

    `known` is the other side of a change, without white space. A fault in code that it lacks is preferred, since
    a slip would be there. Only such code gets a fault in its wording.
    """
    statements: dict[int, Node] = {}
    by_line: dict[int, list[Fault]] = {}
    by_statement: dict[int, list[Fault]] = {}
    worded: set[int] = set()
    pending = [(source.root, source.root)]
    while pending:
        node, statement = pending.pop()
        statement = node if _STATEMENT.fullmatch(node.type) else statement
        if rules.is_skipped(node) or (node is statement and not _spans(node, lines)):
            continue
        pending += [(child, statement) for child in reversed(node.children)]
        if (node.type in STRINGS or not node.child_count) and re.search(r"[^\s(){}\[\],;:]", text(node)):
            for number in range(line(node), line(node) + text(node).rstrip().count("\n") + 1):
                statements.setdefault(number, statement)
        for fault in rules.faults(node) if node.is_named else ():
            if fault.is_wording and (known is None or fault.context in known):
                worded.add(statement.id)
            else:
                statements.setdefault(fault.line, statement)
                by_line.setdefault(fault.line, []).append(fault)
                by_statement.setdefault(statement.id, []).append(fault)

    def rank(fault: Fault) -> tuple[bool, int]:
        return known is not None and fault.context in known, fault.operator

    found = {}
    for number in sorted(number for number in statements if lines is None or number in lines):
        statement = statements[number]
        own = sorted(by_line.get(number, ()), key=rank)
        others = (fault for fault in by_statement.get(statement.id, ()) if fault.line != number)
        nearest = sorted(others, key=lambda fault: -fault.operator)[:2]
        needs_fault = rules.needs_fault(statement) and statement.id not in worded
        found[number] = Site(number, (*own, *(nearest if needs_fault else ())), bool(own) or needs_fault)
    return found


def planted(source: Source, fault: Fault) -> bytes | None:
    """Returns the file with the fault in it, or None if that is not valid code."""
    content = spliced(source.content, fault.splices)
    problem = source.grammar.syntax_problem
    return None if problem(source.path, content) and not problem(source.path, source.content) else content


def respaced(source: Source, rules: FaultRules, lines: Collection[int], note: str) -> bytes:
    """Returns the same program in other bytes: with wider gaps in these lines, and an idle line at its end."""
    gaps = (
        (before.end_byte, before.end_byte, " ")
        for before, after in pairwise(_tokens(source.root))
        if line(after) in lines and source.content[before.end_byte : after.start_byte] == b" "
    )
    return spliced(source.content, gaps) + f"\n{rules.idle_line.format(note)}\n".encode()


def is_same_code(before: Source, after: Source) -> bool:
    """True if two versions of a file differ only in comments, docstrings and layout."""
    return list(_outline(before.root)) == list(_outline(after.root))


def _spans(node: Node, lines: Collection[int] | None) -> bool:
    return lines is None or any(number in lines for number in range(line(node), node.end_point[0] + 2))


def _tokens(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in (*STRINGS, "jsx_element", "regex"):
            pending += reversed(node.children)
        else:
            yield node


def _outline(root: Node) -> Iterator[tuple[int, str]]:
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        code = text(node) if node.type in STRINGS or not node.child_count else None
        is_docstring = node.type == "expression_statement" and text(node).lstrip("r").startswith('"""')
        # A compiler or a test runner obeys some comments.
        is_remark = node.type == "comment" and not re.match(
            r"//(go:| ?\+build| (Unordered o|O)utput:)", text(node)
        )
        if is_remark or (is_docstring and node.child_count == 1 and node.children[0].type == "string"):
            continue
        if code is None:
            pending += [(depth + 1, child) for child in reversed(node.children)]
        elif code.strip():
            yield depth, code
