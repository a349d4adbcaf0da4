"""Small faults that can be planted in a line of code. A language's `faults.py` adds what is particular to it."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from tree_sitter import Node

from gema0.core.text import one_line
from gema0.proof.source.calls import callee
from gema0.proof.source.node_types import CALLS, OPERATIONS, STRINGS
from gema0.proof.source.syntax import ancestors, bare, children, line, text

# A range of bytes, and what takes its place.
Splice = tuple[int, int, str]


class Operator(IntEnum):
    """The kinds of fault. Those that are harder to notice come first, since noticing one shows more."""

    BOUNDARY = auto()
    OPERAND = auto()
    NUMBER = auto()
    CONDITION = auto()
    ARITHMETIC = auto()
    BOOLEAN = auto()
    EQUALITY = auto()
    STRING = auto()
    REMOVAL = auto()
    ARGUMENT = auto()
    VALUE = auto()


@dataclass(frozen=True)
class Fault:
    operator: Operator
    line: int
    description: str  # Such as "`a < b` as `a <= b`".
    splices: tuple[Splice, ...]
    # The code that it is about, without white space. That tells whether a change has touched it.
    context: str
    # Whether it alters only an error's text or a log, which few tests check.
    is_wording: bool = False


# fmt: off
_SWAPS = {
    Operator.BOUNDARY: {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    Operator.EQUALITY: {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is"},
    Operator.ARITHMETIC: {
        "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "<<": ">>", ">>": "<<", "&": "|", "|": "&"
    },
}
# fmt: on
_LOGICAL = {"and", "or", "&&", "||", "??"}
_STRING_PARTS = re.compile(r"string_(content|fragment)|\w+_literal_content")
# A letter that is no part of an escape, a format or a placeholder.
_FIRST_LETTER = re.compile(rb"(?<![%\\{(<$\w])[A-Za-z]")
_LOGS = re.compile(r"(?i)(^|\.)_?(log|logger|logging)\.\w+$|^console\.(debug|warn)$|^debug$|^warnings\.warn$")
_MAKES_ERROR = re.compile(r"(Error|Exception|Warning|Errorf)$|^errors\.(New|Wrapf?)$|^panic$")


class FaultRules:
    """Finds the faults of each node. Those of operators and literals are alike in all languages."""

    # A last line for a file that does nothing, with {} for any word.
    idle_line = ""
    # What is appended to a condition so that it never holds.
    never = " && false"
    # The types of statements that need no fault, since they only arrange or declare other code.
    structure: Collection[str] = ()

    def is_skipped(self, node: Node) -> bool:
        """True for what is not code that runs, such as a comment or a type, with all that is in it."""
        return node.type == "comment"

    def needs_fault(self, statement: Node) -> bool:
        return statement.type not in self.structure

    def control_faults(self, node: Node) -> Iterable[Fault]:
        """Returns the faults that keep some code from running."""
        return ()

    def value_faults(self, node: Node) -> Iterable[Fault]:
        """Returns the faults that make it compute something else."""
        return ()

    def is_free_literal(self, node: Node) -> bool:
        """True for a literal whose value makes no difference, such as a capacity."""
        return False

    def faults(self, node: Node) -> list[Fault]:
        found = [*self.control_faults(node), *self.value_faults(node)]
        if node.type in OPERATIONS:
            found += self._of_operation(node)
        elif not self.is_free_literal(node):
            found += _of_literal(node)
        return [replace(fault, is_wording=True) for fault in found] if found and _is_wording(node) else found

    def never_true(self, condition: Node | None) -> Iterator[Fault]:
        if condition and (condition := bare(condition)).type not in ("true", "false"):
            description = f"{quoted(condition)} never true"
            yield wrapped(Operator.CONDITION, condition, "(", f"){self.never}", description)

    def without_operand(self, operation: Node, kept: Node, dropped: Node) -> tuple[Splice, ...]:
        is_last = dropped.start_byte > kept.start_byte
        start, end = (kept.end_byte, dropped.end_byte) if is_last else (dropped.start_byte, kept.start_byte)
        return ((start, end, ""),)

    def _of_operation(self, node: Node) -> Iterator[Fault]:
        signs, operands = [child for child in node.children if not child.is_named], children(node)
        if not signs or len(operands) < 2:
            return
        sign, (left, right) = signs[0], operands[:2]
        if sign.type in _LOGICAL:
            for kept, dropped in ((left, right), (right, left)):
                splices = self.without_operand(node, kept, dropped)
                description = f"{quoted(node)} without {quoted(dropped)}"
                yield Fault(Operator.OPERAND, line(dropped), description, splices, squeezed(dropped))
        for operator, swaps in _SWAPS.items():
            is_text = operator is Operator.ARITHMETIC and any(map(_is_text, (left, right)))
            is_same = operator is Operator.BOUNDARY and _picks_an_extreme(node, left, right)
            if sign.type in swaps and not (is_text or is_same):
                yield replaced(operator, sign, swaps[sign.type], within=node)


def replaced(operator: Operator, node: Node, new: str, *, within: Node | None = None) -> Fault:
    """Returns the fault that writes `new` in place of a node. It is described by the node `within`."""
    shown = within or node
    code, start = shown.text or b"", shown.start_byte
    if len(code) > 60 or b"\n" in code:
        before, after = text(node), new
    else:
        changed = code[: node.start_byte - start] + new.encode() + code[node.end_byte - start :]
        before, after = text(shown), changed.decode(errors="replace")
    description = f"`{one_line(before, 60)}` as `{one_line(after, 64)}`"
    return Fault(operator, line(node), description, ((node.start_byte, node.end_byte, new),), squeezed(shown))


def wrapped(operator: Operator, node: Node, before: str, after: str, description: str) -> Fault:
    """Returns a fault that keeps a node's code, so that no name becomes unused, which a compiler may refuse."""
    context = node.parent if operator is Operator.ARGUMENT and node.parent else node
    return Fault(operator, line(node), description, around(node, before, after), squeezed(context))


def around(node: Node, before: str, after: str) -> tuple[Splice, ...]:
    return (node.start_byte, node.start_byte, before), (node.end_byte, node.end_byte, after)


def quoted(node: Node) -> str:
    return f"`{one_line(text(node), 60)}`"


def squeezed(node: Node) -> str:
    return "".join(text(node).split())


def _of_literal(node: Node) -> Iterator[Fault]:
    is_argument = node.parent is not None and node.parent.type in ("arguments", "argument_list")
    holder = node.parent.parent if is_argument and node.parent else node.parent
    if node.type in ("true", "false"):
        opposite = {"true": "false", "false": "true", "True": "False", "False": "True"}[text(node)]
        yield replaced(Operator.BOOLEAN, node, opposite, within=holder)
    elif node.type in ("integer", "float", "number", "int_literal", "float_literal"):
        if successor := _successor(text(node)):
            yield replaced(Operator.NUMBER, node, successor, within=holder)
    elif node.type in STRINGS and node.child_count > 1:
        yield _of_string(node)


def _successor(number: str) -> str | None:
    try:
        if re.fullmatch(r"0[0-7]+", number):
            return f"0{int(number, 8) + 1:o}"
        if number[:2].lower() in ("0x", "0o", "0b"):
            return hex(int(number, 0) + 1)
        if re.fullmatch(r"[\d_]+", number):
            return str(int(number) + 1)
        value = float(number)
    except ValueError:  # An imaginary number, or one with a suffix.
        return None
    return repr(value + 1 if value + 1 != value else value / 2)


def _of_string(node: Node) -> Fault:
    """Changes a letter, or else adds one. Adding alone would change nothing in a set of characters."""
    start = end = node.children[0].end_byte
    new = "X"
    for piece in (child for child in node.children if _STRING_PARTS.fullmatch(child.type)):
        content = piece.text or b""
        if found := _FIRST_LETTER.search(content) or re.match(rb"[ !#&*+,./:;=@_|~\d-]", content):
            start, end = piece.start_byte + found.start(), piece.start_byte + found.end()
            new = "Q" if found[0] in b"xX" else "X"
            break
    code = node.text or b""
    after = code[: start - node.start_byte] + new.encode() + code[end - node.start_byte :]
    description = f"{quoted(node)} as `{one_line(after.decode(errors='replace'), 60)}`"
    return Fault(Operator.STRING, line(node), description, ((start, end, new),), squeezed(node))


def _is_text(node: Node) -> bool:
    node = bare(node)
    is_joined = node.type in OPERATIONS and any(child.type in STRINGS for child in children(node))
    return is_joined or node.type in (*STRINGS, "concatenated_string", "list", "tuple")


def _picks_an_extreme(comparison: Node, left: Node, right: Node) -> bool:
    """True for `if a > b: b = a` and its like, where it makes no difference what happens when both are equal."""
    choice = next((each for each in ancestors(comparison) if each.type != "parenthesized_expression"), None)
    if not choice or not re.match("if_|ternary|conditional", choice.type):
        return False
    chosen = squeezed(choice.child_by_field_name("consequence") or children(choice)[0]).strip("{};")
    a, b = squeezed(left), squeezed(right)
    if choice.type != "if_statement":
        return chosen in (a, b)
    following = squeezed(choice.next_named_sibling).rstrip(";") if choice.next_named_sibling else ""
    return chosen in (f"{a}={b}", f"{b}={a}") or {chosen, following} == {f"return{a}", f"return{b}"}


def _is_wording(node: Node) -> bool:
    inner = children(node)[:1] if node.type == "expression_statement" else []
    for outer in (*inner, *ancestors(node)):
        if outer.type in CALLS and _LOGS.search(callee(outer)):
            return True
        if outer.type in CALLS and outer not in inner and _MAKES_ERROR.search(callee(outer)):
            return True
        if outer.type.endswith(("statement", "block")):
            break
    return False
