"""The faults that can be planted in Python."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.calls import callee
from gema0.proof.source.faults import Fault, FaultRules, Operator, quoted, replaced, squeezed, wrapped
from gema0.proof.source.syntax import children, line, part, text

_LITERALS = {"none", "true", "false", "integer", "float", "string", "concatenated_string", "ellipsis"}
_NO_VALUES = {"list_splat", "dictionary_splat", "parenthesized_list_splat", "pair", "keyword_argument"}
_FOR_TYPE_CHECKERS = re.compile(r"@(\w+\.)?(overload|override|final|abstractmethod|runtime_checkable)$")
_DECLARES = re.compile(
    r"__(all|slots)__\b|\w+\s*(:\s*(\w+\.)?TypeAlias\b|=\s*(\w+\.)?(TypeVar|ParamSpec|NewType)\()"
)


class PythonFaults(FaultRules):
    idle_line = "pass  # {}"
    never = " and False"
    structure = {
        *("import_statement", "import_from_statement", "future_import_statement", "global_statement"),
        *("nonlocal_statement", "function_definition", "class_definition", "pass_statement", "try_statement"),
        *(
            "else_clause",
            "except_clause",
            "finally_clause",
            "match_statement",
            "case_clause",
            "while_statement",
        ),
    }

    def is_skipped(self, node: Node) -> bool:
        match node.type:
            case "expression_statement":
                first = children(node)[0]
                is_annotation = first.type == "assignment" and not first.child_by_field_name("right")
                return is_annotation or first.type in _LITERALS or bool(_DECLARES.match(text(node)))
            case "if_statement":
                is_for_types = text(part(node, "condition")).endswith("TYPE_CHECKING")
                return is_for_types and not node.child_by_field_name("alternative")
            case "decorator":
                return bool(_FOR_TYPE_CHECKERS.match(text(node)))
        return node.type in ("comment", "type", "type_alias_statement", "line_continuation")

    def needs_fault(self, statement: Node) -> bool:
        return super().needs_fault(statement) and not re.fullmatch(r"return|[^=]+=None", squeezed(statement))

    def is_free_literal(self, node: Node) -> bool:
        holder = node.parent
        if holder and holder.type == "argument_list" and holder.parent:
            return callee(holder.parent).rpartition(".")[2] == "cast"
        return bool(holder and holder.type == "while_statement")

    def control_faults(self, node: Node) -> Iterator[Fault]:
        inner = children(node)
        match node.type:
            case "if_statement" | "elif_clause" | "while_statement":
                yield from self.never_true(node.child_by_field_name("condition"))
            case "conditional_expression":
                yield from self.never_true(inner[1])
            case "if_clause":
                description = f"{quoted(inner[0])} always true"
                yield wrapped(Operator.CONDITION, inner[0], "(", ") or True", description)
            case "for_statement" | "for_in_clause" if not text(node).startswith("async"):
                if items := node.child_by_field_name("right"):
                    yield wrapped(Operator.REMOVAL, items, "((", "), ())[1]", f"{quoted(items)} as empty")
            case "except_clause" if len(inner) > 1:
                caught = children(inner[0])[0] if inner[0].type == "as_pattern" else inner[0]
                yield replaced(Operator.CONDITION, caught, "()")
            case "with_clause" if not any(children(item)[0].type == "as_pattern" for item in inner):
                yield _removed(node, '__import__("contextlib").nullcontext()')
            case "decorator":
                yield _removed(node, "")
            case "raise_statement" | "break_statement" | "continue_statement" | "delete_statement":
                yield _removed(node, "pass")
            case "expression_statement" if inner[0].type != "assignment":
                yield _removed(node, "pass")

    def value_faults(self, node: Node) -> Iterator[Fault]:
        inner = children(node)
        match node.type:
            case "return_statement" if inner and inner[0].type == "none":
                yield replaced(Operator.VALUE, inner[0], "True", within=node)
            case "return_statement" if inner:
                yield from _as_none(Operator.VALUE, inner[0])
            case "assignment" | "lambda":
                value = node.child_by_field_name("right") or node.child_by_field_name("body")
                yield from _as_none(Operator.VALUE, value)
            case "with_item" if inner[0].type == "as_pattern":
                yield from _as_none(Operator.ARGUMENT, children(inner[0])[0])
            case "pair" | "keyword_argument":
                yield from _as_none(Operator.ARGUMENT, node.child_by_field_name("value"))
            case "argument_list" if node.parent and node.parent.type == "call":
                # The first argument of `cast` is a type.
                for value in reversed(inner[callee(node.parent).rpartition(".")[2] == "cast" :]):
                    yield from _as_none(Operator.ARGUMENT, value)
            case "list" | "tuple" | "set":
                for value in reversed(inner):
                    yield from _as_none(Operator.ARGUMENT, value)


def _removed(node: Node, filler: str) -> Fault:
    splice = (node.start_byte, node.end_byte, filler)
    return Fault(Operator.REMOVAL, line(node), f"{quoted(node)} left out", (splice,), squeezed(node))


def _as_none(operator: Operator, value: Node | None) -> Iterator[Fault]:
    if value and value.type not in (*_LITERALS, *_NO_VALUES, "assignment"):
        yield wrapped(operator, value, "((", "), None)[1]", f"{quoted(value)} as `None`")


FAULTS = PythonFaults()
