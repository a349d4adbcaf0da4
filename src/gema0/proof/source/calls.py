"""The parts of calls, operations and functions."""

from tree_sitter import Node

from gema0.proof.source.syntax import below, children, part, text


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
