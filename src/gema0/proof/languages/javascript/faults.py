"""The faults that can be planted in JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.faults import Fault, FaultRules, Operator, quoted, replaced, squeezed, wrapped
from gema0.proof.source.node_types import FUNCTIONS
from gema0.proof.source.syntax import children, line, part, text

_TYPES = {
    *("type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation", "literal_type"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"),
    *("method_signature", "abstract_method_signature", "implements_clause"),
}
_NO_VALUES = {
    *("null", "undefined", "true", "false", "number", "string", "spread_element", "class"),
    *("generator_function", *FUNCTIONS),
}
_REQUIRES = re.compile(r"""(require|import)\(["'][^"']*["']\)[\w.]*""")
# Such as `let a, b;` and `let a = null;`
_DECLARES = re.compile(r"(var|let)[^=]*(=(null|undefined))?;?|return;?|break;?")


class JavaScriptFaults(FaultRules):
    idle_line = "void 0; // {}"
    # TypeScript would take a plain `false` for unreachable code.
    never = " && Boolean(0)"
    structure = {
        *("import_statement", "export_statement", "function_declaration", "generator_function_declaration"),
        *("class_declaration", "abstract_class_declaration", "method_definition", "try_statement"),
        *(
            "else_clause",
            "catch_clause",
            "finally_clause",
            "switch_statement",
            "switch_case",
            "empty_statement",
        ),
        *("while_statement", "do_statement", "for_statement", "labeled_statement", "enum_declaration"),
        *("field_definition", "public_field_definition"),
    }

    def is_skipped(self, node: Node) -> bool:
        is_directive = node.type == "expression_statement" and children(node)[0].type == "string"
        return is_directive or node.type in ("comment", "hash_bang_line", *_TYPES)

    def needs_fault(self, statement: Node) -> bool:
        declared = [part(each, "value") for each in children(statement) if each.type == "variable_declarator"]
        if declared and all(not value or value.type in FUNCTIONS or _is_import(value) for value in declared):
            return False
        return super().needs_fault(statement) and not _DECLARES.fullmatch(squeezed(statement))

    def is_free_literal(self, node: Node) -> bool:
        if not (holder := node.parent):
            return False
        is_module = node == holder.child_by_field_name("source") or _is_import(holder.parent)
        is_endless = node.type == "true" and holder.type == "parenthesized_expression"
        return is_module or is_endless

    def control_faults(self, node: Node) -> Iterator[Fault]:
        match node.type:
            case "if_statement" | "while_statement" | "do_statement" | "ternary_expression":
                yield from self.never_true(node.child_by_field_name("condition"))
            case "for_in_statement" if items := node.child_by_field_name("right"):
                yield wrapped(Operator.REMOVAL, items, "[", "].slice(1).flat()", f"{quoted(items)} as empty")
            case "expression_statement" | "throw_statement" | "continue_statement" | "break_statement":
                if not _ends_a_switch(node) and not (node.parent and node.parent.type == "for_statement"):
                    yield wrapped(
                        Operator.REMOVAL, node, "{ if (Boolean(0)) ", " }", f"{quoted(node)} left out"
                    )

    def value_faults(self, node: Node) -> Iterator[Fault]:
        inner = children(node)
        match node.type:
            case "return_statement" if inner and inner[0].type in ("null", "undefined"):
                yield replaced(Operator.VALUE, inner[0], 'JSON.parse("true")', within=node)
            case "return_statement" if inner:
                yield from _as_undefined(Operator.VALUE, inner[0])
            case "variable_declarator" | "field_definition" | "public_field_definition":
                yield from _as_undefined(Operator.VALUE, node.child_by_field_name("value"))
            case "arrow_function" if (
                body := node.child_by_field_name("body")
            ) and body.type != "statement_block":
                yield from _as_undefined(Operator.VALUE, body)
            case "pair":
                yield from _as_undefined(Operator.ARGUMENT, node.child_by_field_name("value"))
            case "shorthand_property_identifier":
                yield wrapped(
                    Operator.ARGUMENT, node, f"{text(node)}: [", _SECOND, f"{quoted(node)} as `undefined`"
                )
            case "arguments" | "array" | "jsx_expression":
                for value in reversed(inner):
                    yield from _as_undefined(Operator.ARGUMENT, value)
            case "regex_pattern":
                yield wrapped(Operator.STRING, node, "(?!)(?:", ")", f"{quoted(node)} never matching")
            case "jsx_text" if word := re.search(rb"\w+", node.text or b""):
                start, number = (
                    node.start_byte + word.start(),
                    line(node) + word.string.count(b"\n", 0, word.start()),
                )
                splice = (start, start + len(word[0]), "Xx")
                yield Fault(Operator.STRING, number, f"{quoted(node)} reworded", (splice,), squeezed(node))


# This is `undefined`. Its type is `any`, without syntax that only TypeScript has.
_SECOND = ', JSON.parse("{}").none][1]'


def _as_undefined(operator: Operator, value: Node | None) -> Iterator[Fault]:
    if value and value.type not in _NO_VALUES and not _is_import(value):
        yield wrapped(operator, value, "[(", f"){_SECOND}", f"{quoted(value)} as `undefined`")


def _is_import(node: Node | None) -> bool:
    is_call = node is not None and node.type in ("call_expression", "member_expression")
    return is_call and bool(_REQUIRES.fullmatch(text(node)))


def _ends_a_switch(node: Node) -> bool:
    case = node.parent.parent if node.parent and node.parent.type == "statement_block" else node.parent
    is_case = case is not None and case.type in ("switch_case", "switch_default")
    return node.type == "break_statement" and is_case and not (case and case.next_named_sibling)


FAULTS = JavaScriptFaults()
