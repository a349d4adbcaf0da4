"""The constant values in a piece of source."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee, operator
from gema0.proof.source.node_types import CALLS, OPERATIONS, STRINGS
from gema0.proof.source.syntax import Source, bare, children, part, text

# Truth values and the absent value are spelled as strings in brackets, as True would equal 1.
Atom = str | float
TRIVIAL: set[Atom] = {"", " ", 0, 1, -1, "<true>", "<false>", "<none>"}

_NUMBERS = {"integer", "float", "number", "int_literal", "float_literal"}
_KEYWORDS = {"true": "<true>", "false": "<false>"} | dict.fromkeys(("none", "null", "nil"), "<none>")
COLLECTIONS = {
    *("list", "tuple", "set", "dictionary", "array", "object", "literal_value", "expression_list"),
    *("list_pattern", "tuple_pattern"),
}
_CONVERSIONS = re.compile(
    r"(\w+\.)?(float|int|str|list|tuple|set|frozenset|dict|Decimal|Number|String|Set|Map|freeze)"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_DEEPEST = 12


def constant(node: Node | None, source: Source, depth: int = 0) -> tuple[Atom, ...] | None:
    """Returns the atoms of an expression that has one value whatever the input, or None."""
    if node is None or depth > _DEEPEST:
        return None
    node = bare(node)
    if node.type in STRINGS or node.type in _NUMBERS or node.type in _KEYWORDS or node.type == "case_pattern":
        atom = _atom(node)
        return None if atom is None else (atom,)
    if node.type == "property_identifier":
        return (text(node),)
    if node.type == "identifier":
        return _named(text(node), source, depth + 4)
    if node.type == "composite_literal":
        return constant(part(node, "body"), source, depth + 1)
    is_conversion = node.type in CALLS and _CONVERSIONS.fullmatch(callee(node))
    is_joined = node.type in (
        "pair",
        "keyed_element",
        "concatenated_string",
        "unary_operator",
        "unary_expression",
    )
    if not (is_conversion or is_joined or node.type in COLLECTIONS or node.type in OPERATIONS):
        return None
    found: list[Atom] = []
    for inner in arguments(node) if is_conversion else children(node):
        if (value := constant(inner, source, depth + 1)) is None:
            return None
        found += value
    if node.type in OPERATIONS or node.type.startswith(("unary", "concatenated")):
        return _folded(operator(node) or "+", found)
    return (_number(str(found[0])) or found[0],) if is_conversion and len(found) == 1 else tuple(found)


@functools.lru_cache(maxsize=1024)
def _named(name: str, source: Source, depth: int) -> tuple[Atom, ...] | None:
    values = source.values.get(name, [])
    # An empty collection is there to be filled, and a variable that is added to is not constant.
    return (
        (constant(values[0], source, depth) or None)
        if len(values) == 1 and name not in source.stepped
        else None
    )


def constants(node: Node, source: Source) -> Iterator[tuple[Node, tuple[Atom, ...]]]:
    """Yields the largest constant expressions under a node."""
    pending = [node]
    while pending:
        current = pending.pop()
        if current.type != "property_identifier" and (value := constant(current, source)) is not None:
            yield current, value
        else:
            pending += reversed(children(current))


def atoms(node: Node, source: Source) -> set[Atom]:
    return {atom for _, value in constants(node, source) for atom in value}


def strings(source: Source) -> Iterator[tuple[Node, str]]:
    """Yields each string that the code uses, also one that is joined from pieces, but no docstring."""
    for node in source.all(STRINGS | {"binary_operator", "binary_expression", "concatenated_string"}):
        if node.parent and node.parent.type != "expression_statement":
            value = constant(node, source) or ((_unquoted(node),) if node.type in STRINGS else ())
            if len(value) == 1 and isinstance(value[0], str):
                yield node, value[0]


def plain_value(node: Node) -> Atom | None:
    """Returns the value of a single string, number or keyword."""
    if node.type in ("integer_literal", "boolean_literal", "char_literal", "string_literal", "rune_literal"):
        return text(node)
    return _atom(node) if node.type in STRINGS or node.type in _NUMBERS or node.type in _KEYWORDS else None


def _atom(node: Node) -> Atom | None:
    if node.type in STRINGS:
        is_template = any(
            child.type in ("interpolation", "template_substitution") for child in children(node)
        )
        return None if is_template else _unquoted(node)
    return _KEYWORDS.get(node.type) or _number(text(node))


def _unquoted(node: Node) -> str:
    inside = re.sub(r"""(?s)^[a-zA-Z]*(\"\"\"|'''|["'`])(.*)\1$""", r"\2", text(node))
    return re.sub(r"\\([ntr\\'\"])", lambda escape: _ESCAPES.get(escape[1], escape[1]), inside)


def _number(spelling: str) -> float | None:
    try:
        return float(int(spelling, 0) if spelling[:2].lower() in ("0x", "0o", "0b") else spelling)
    except (ValueError, OverflowError):
        return None


def _folded(sign: str, operands: list[Atom]) -> tuple[Atom, ...] | None:
    match sign, operands:
        case "-", [float(number)]:
            return (-number,)
        case "+", [str(), *_] if all(isinstance(operand, str) for operand in operands):
            return ("".join(map(str, operands))[:100_000],)
        case (("+" | "-" | "*" | "/"), [float(left), float(right)]) if right:
            return ({"+": left + right, "-": left - right, "*": left * right, "/": left / right}[sign],)
    return None
