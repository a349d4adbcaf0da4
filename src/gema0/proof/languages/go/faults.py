"""The faults that can be planted in Go. Each keeps the code that it disables, since an unused name is an error."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from gema0.proof.source.calls import callee
from gema0.proof.source.faults import Fault, FaultRules, Operator, Splice, around, quoted, squeezed, wrapped
from gema0.proof.source.node_types import FUNCTIONS, STRINGS
from gema0.proof.source.syntax import above, ancestors, children, line, text

_BLOCKS = {"block", "statement_list", "expression_case", "default_case", "type_case", "communication_case"}
_REMOVABLE = {
    *("expression_statement", "assignment_statement", "inc_statement", "dec_statement", "send_statement"),
    *("defer_statement", "go_statement", "break_statement", "continue_statement"),
}
_LITERALS = {"nil", "true", "false", "int_literal", "float_literal", "rune_literal", *STRINGS}
# Such a value is empty already, or behaves as an empty one does.
_EMPTY = re.compile(r"make\(\[\][^,]+,0(,.*)?\)|(?!map|&)[\w.\[\]*]+\{\}|\w+\(0\)")
_DECLARES = re.compile(r"return(nil,?)*|var[^=]*|var_.*")


class GoFaults(FaultRules):
    idle_line = "var _ = 0 // {}"
    structure = {
        *(
            "function_declaration",
            "method_declaration",
            "parameter_declaration",
            "variadic_parameter_declaration",
        ),
        *("type_declaration", "type_parameter_declaration", "labeled_statement", "for_statement"),
        *("expression_switch_statement", "type_switch_statement", "select_statement"),
        *("expression_case", "default_case", "type_case", "communication_case"),
    }

    def is_skipped(self, node: Node) -> bool:
        return node.type in ("comment", "package_clause", "import_declaration")

    def needs_fault(self, statement: Node) -> bool:
        if statement.type == "field_declaration":
            return statement.child_by_field_name("tag") is not None
        if statement.type == "short_var_declaration" and _is_empty(statement.child_by_field_name("right")):
            return False
        return super().needs_fault(statement) and not _DECLARES.fullmatch(squeezed(statement))

    def is_free_literal(self, node: Node) -> bool:
        holder = node.parent
        if not (holder and holder.parent) or holder.type in ("field_declaration", "array_type"):
            return True
        if holder.parent.type == "return_statement":
            # What is returned beside an error, or beside `false`, is not meant to be used.
            last, types = children(holder)[-1], _result_types(holder)
            return node != last and (last.type == "false" or (types[-1:] == ["error"] and last.type != "nil"))
        return _is_capacity(node)

    def without_operand(self, operation: Node, kept: Node, dropped: Node) -> tuple[Splice, ...]:
        is_and = text(operation.child_by_field_name("operator")) == "&&"
        return around(dropped, "((", ") || true)" if is_and else ") && false)")

    def faults(self, node: Node) -> list[Fault]:
        return [] if node.type == "binary_expression" and _is_capacity(node) else super().faults(node)

    def control_faults(self, node: Node) -> Iterator[Fault]:
        inner = children(node)
        match node.type:
            case "if_statement":
                yield from self.never_true(node.child_by_field_name("condition"))
            case "expression_case" if node.parent and not node.parent.child_by_field_name("value"):
                yield from self.never_true(children(inner[0])[0])
            case "for_statement" if len(inner) > 1:
                start = inner[-1].start_byte + 1
                splice, description = (
                    (start, start, " if true { break };"),
                    f"the loop {quoted(inner[0])} left out",
                )
                yield Fault(Operator.REMOVAL, line(node), description, (splice,), squeezed(inner[0]))
            case kind if kind in _REMOVABLE and _is_in_block(node):
                yield wrapped(Operator.REMOVAL, node, "if false { ", " }", f"{quoted(node)} left out")

    def value_faults(self, node: Node) -> Iterator[Fault]:
        inner = children(node)
        match node.type:
            case "rune_literal":
                yield wrapped(Operator.NUMBER, node, "(", " + 1)", f"{quoted(node)} as the next character")
            case "return_statement" if inner:
                yield from _of_return(node, children(inner[0]))
            case "short_var_declaration" if _is_in_block(node) and not _is_empty(inner[-1]):
                yield from _zeroed(node, children(inner[0]))
            case "var_declaration" if _is_in_block(node) and (value := inner[0].child_by_field_name("value")):
                yield from () if _is_empty(value) else _zeroed(node, inner[0].children_by_field_name("name"))
            case "keyed_element" if (after := node.next_sibling) and after.type == ",":
                splice = (node.start_byte, after.end_byte, "")
                yield Fault(
                    Operator.ARGUMENT, line(node), f"{quoted(node)} left out", (splice,), squeezed(node)
                )


def _of_return(statement: Node, values: list[Node]) -> Iterator[Fault]:
    types = _result_types(statement)
    if len(types) != len(values):
        zeros = ", ".join(f"*new({kind})" for kind in types)
        description = f"{quoted(values[0])} as zero values"
        yield wrapped(Operator.VALUE, statement, "if false { ", f" }}; return {zeros}", description)
        return
    for value, kind in reversed(list(zip(values, types, strict=True))):
        if value.type not in _LITERALS and not _is_empty(value):
            description = f"{quoted(value)} as {'`nil`' if kind == 'error' else 'a zero value'}"
            yield wrapped(
                Operator.VALUE, value, f"func() {kind} {{ _ = ", f"; return *new({kind}) }}()", description
            )
    if types[-1] == "error" and values[-1].type == "nil":
        splices = (
            _importing(statement, "errors"),
            (values[-1].start_byte, values[-1].end_byte, 'errors_.New("x")'),
        )
        yield Fault(Operator.VALUE, line(values[-1]), "`nil` as an error", splices, squeezed(statement))


def _zeroed(statement: Node, names: list[Node]) -> Iterator[Fault]:
    """Only reflection can give a zero value to a variable whose type is not written."""
    for name in (name for name in names if text(name) != "_"):
        variable = f"reflect_.ValueOf(&{text(name)}).Elem()"
        reset = f"; {variable}.Set(reflect_.Zero({variable}.Type()))"
        fault = wrapped(Operator.VALUE, statement, "", reset, f"{quoted(name)} as a zero value")
        yield replace(fault, splices=(_importing(statement, "reflect"), *fault.splices))


def _importing(node: Node, package: str) -> Splice:
    clause = children(list(ancestors(node))[-1])[0]
    return clause.end_byte, clause.end_byte, f'; import {package}_ "{package}"'


def _result_types(node: Node) -> list[str]:
    function = above(node, FUNCTIONS)
    result = function and function.child_by_field_name("result")
    if not result or result.type != "parameter_list":
        return [text(result)] if result else []
    return [
        text(each.child_by_field_name("type"))
        for each in children(result)
        for _ in each.children_by_field_name("name") or [each]
    ]


def _is_in_block(node: Node) -> bool:
    """False in the head of an `if` or a `for`, where no other statement can be put."""
    return node.parent is not None and node.parent.type in _BLOCKS


def _is_empty(value: Node | None) -> bool:
    return value is not None and bool(_EMPTY.fullmatch(squeezed(value)))


def _is_capacity(node: Node) -> bool:
    call = above(node, {"call_expression"})
    given = children(call.child_by_field_name("arguments")) if call else []
    if not (call and given) or node.start_byte < given[-1].start_byte:
        return False
    is_made = callee(call) == "make" and (len(given) == 3 or given[0].type == "map_type")
    return is_made or callee(call).endswith(".Grow")


FAULTS = GoFaults()
