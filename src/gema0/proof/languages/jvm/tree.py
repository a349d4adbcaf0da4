"""Rebuilds the syntax trees of Java and Kotlin with the node types that the queries in `source/` know."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from tree_sitter import Node

from gema0.proof.source.syntax import text

_LEAVES = {
    **dict.fromkeys(("line_comment", "block_comment"), "comment"),
    **dict.fromkeys(("string_literal", "multiline_string_literal", "character_literal"), "string"),
    "null_literal": "null",
    "class_literal": "identifier",
}
_KEYWORDS = {"true": "true", "false": "false", "null": "null"}
_KEYWORDS |= {"break": "break_statement", "continue": "continue_statement"}
# By a node's type: its new type, and the fields that its named children fill, in order.
_TYPES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("field_access", "method_reference", "navigation_expression"), ("member_expression",)),
    **dict.fromkeys(("array_access", "index_expression"), ("subscript_expression",)),
    **dict.fromkeys(
        ("array_initializer", "element_value_array_initializer", "collection_literal"), ("array",)
    ),
    **dict.fromkeys(
        ("class_declaration", "object_declaration", "interface_declaration"), ("class_definition",)
    ),
    **dict.fromkeys(("method_declaration", "function_declaration"), ("function_declaration",)),
    **dict.fromkeys(("assignment", "assignment_expression"), ("assignment_expression",)),
    "constructor_declaration": ("method_definition",),
    "lambda_expression": ("arrow_function",),
    "cast_expression": ("as_expression",),
    "resource": ("variable_declarator",),
    "try_with_resources_statement": ("try_statement",),
    "try_expression": ("try_statement", "body"),
    "catch_block": ("catch_clause",),
    "if_expression": ("if_statement", "condition", "consequence", "alternative"),
    "return_expression": ("return_statement",),
    "throw_expression": ("throw_statement",),
}
# Kotlin's grammar names few fields. By the types of a node and of its child, the child's field.
_FIELDS = {
    ("function_declaration", "function_value_parameters"): "parameters",
    ("function_declaration", "function_body"): "body",
    ("property_declaration", "variable_declaration"): "name",
    ("property_declaration", "multi_variable_declaration"): "name",
    ("for_statement", "variable_declaration"): "left",
    ("for_statement", "multi_variable_declaration"): "left",
}
_ANNOTATIONS = ("annotation", "marker_annotation")


@dataclass(eq=False, repr=False)
class Item:
    """Has the members of tree-sitter's `Node` that the queries use. A `Node` itself cannot be built or changed."""

    type: str
    text: bytes
    start_byte: int
    end_byte: int
    start_point: tuple[int, int]
    end_point: tuple[int, int]
    is_named: bool = True
    children: list["Item"] = field(default_factory=list)
    named_children: list["Item"] = field(default_factory=list)
    fields: dict[str, "Item"] = field(default_factory=dict)
    parent: "Item | None" = None
    prev_named_sibling: "Item | None" = None

    @classmethod
    def at(cls, place: "Node | Item", kind: str, spelling: str | None = None) -> Self:
        """Returns a node without children, at the place of another."""
        content = (place.text or b"") if spelling is None else spelling.encode()
        return cls(kind, content, place.start_byte, place.end_byte, place.start_point, place.end_point)

    def holding(self, children: Iterable["Item"] = (), /, **fields: "Item") -> Self:
        """Adds children and names fields. A field that is not yet a child becomes one."""
        for child in (*children, *fields.values()):
            if child.parent is not self:
                child.parent = self
                self.children.append(child)
                if child.is_named:
                    child.prev_named_sibling = self.named_children[-1] if self.named_children else None
                    self.named_children.append(child)
        self.fields |= fields
        return self

    @property
    def id(self) -> int:
        return id(self)

    @property
    def child_count(self) -> int:
        return len(self.children)

    @property
    def named_child_count(self) -> int:
        return len(self.named_children)

    def child_by_field_name(self, name: str) -> "Item | None":
        return self.fields.get(name)

    def children_by_field_name(self, name: str) -> list["Item"]:
        return [self.fields[name]] if name in self.fields else []


@dataclass
class Call:
    """A call in either language. Kotlin's trailing lambda is its last argument."""

    node: Node
    receiver: Node | None
    name: Node
    arguments: list[Node]
    type_arguments: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, node: Node | None) -> "Call | None":
        if node is None:
            return None
        inner, get = parts(node), node.child_by_field_name
        if node.type == "method_invocation":
            return cls(node, get("object"), get("name") or node, parts(get("arguments")))
        if node.type == "infix_expression" and len(inner) == 3:
            return cls(node, inner[0], inner[1], [inner[2]])
        if node.type == "binary_expression" and inner[-1].type == "lambda_literal" and parts(inner[0])[1:]:
            # The grammar reads `f<T> { ... }` as two comparisons.
            target, *types = parts(inner[0])
            return cls(node, *_receiver_and_name(target), inner[-1:], types)
        if node.type != "call_expression":
            return None
        target, *rest = inner
        given = [each for group in rest if group.type != "type_arguments" for each in parts(group)]
        if rest and rest[0].type == "annotated_lambda" and (call := cls.of(target)):
            return cls(node, call.receiver, call.name, call.arguments + given, call.type_arguments)
        types = [each for group in rest if group.type == "type_arguments" for each in parts(group)]
        return cls(node, *_receiver_and_name(target), given, types)


class Builder:
    """Rebuilds the syntax alone. A subclass translates calls and annotations by what they mean."""

    def build(self, node: Node) -> Item:
        kind, inner = node.type, parts(node)
        if call := Call.of(node):
            return self.call(call)
        if leaf := self._leaf(node):
            return leaf
        match kind:
            case "block":
                return self.block(node, node.named_children)
            case "function_body":
                return self.build(inner[0]) if inner[0].type == "block" else self._returning(inner[0])
            case "value_argument" | "array_creation_expression" | "element_value_pair" if inner:
                return self.build(inner[-1])
            case "unary_expression" if text(node).endswith("!!"):
                return self.build(inner[0])
            case "formal_parameter" | "parameter" | "variable_declaration":
                return Item.at(node.child_by_field_name("name") or _first(node, "identifier"), "identifier")
            case "object_creation_expression":
                return self._construction(node)
            case "lambda_literal":
                return self._lambda(node)
        return self._annotated(node, self._with_fields(node))

    def call(self, call: Call) -> Item:
        name = Item.at(call.name, "identifier")
        if call.receiver:
            # In `"1.0".toVersion()`, the method is all that belongs to the product.
            name.type = "identifier" if call.receiver.type.endswith("_literal") else "property_identifier"
            name = Item.at(call.receiver, "member_expression").holding([self.build(call.receiver), name])
            name.end_byte = call.name.end_byte
            name.text = (call.node.text or b"")[: name.end_byte - name.start_byte]
        return called(call.node, name, map(self.build, call.arguments))

    def annotation(self, node: Node, declaration: Item) -> Item:
        return Item.at(node, "decorator")

    def block(self, place: Node, steps: Iterable[Node]) -> Item:
        return Item.at(place, "block").holding(statement(self.build(step)) for step in steps)

    def _leaf(self, node: Node) -> Item | None:
        if re.fullmatch(r"(number|float|\w+_integer|\w+_point)_literal", node.type):
            suffix = "[uUlL]+$" if text(node)[:2].lower() == "0x" else "[uUlLfFdD]+$"
            return Item.at(node, "number", re.sub(suffix, "", text(node)))
        if kind := _LEAVES.get(node.type) or (node.type == "identifier" and _KEYWORDS.get(text(node))):
            return Item.at(node, kind).holding(
                self.build(n) for n in parts(node) if n.type == "interpolation"
            )
        is_tested_type = node.parent and node.parent.type in ("is_expression", "instanceof_expression")
        if node.type == "identifier" or (is_tested_type and "type" in node.type):
            return Item.at(node, "identifier", text(node).strip("`"))
        return None

    def _with_fields(self, node: Node) -> Item:
        kind, *placed = _TYPES.get(node.type, (node.type,))
        item = Item.at(node, kind)
        item.is_named = node.is_named
        for index, child in enumerate(node.children):
            if child.type != "modifiers":
                built = self.build(child)
                name = _FIELDS.get((node.type, child.type)) or node.field_name_for_child(index)
                item.holding([statement(built) if node.type == "if_expression" else built])
                item.fields |= {name: built} if name else {}
        own = [each for each in item.named_children if each.type != "comment"]
        item.fields |= dict(zip(placed, own, strict=False))
        if kind == "member_expression" and own:
            own[-1].type = "property_identifier"
        elif kind == "assignment_expression" and item.fields["operator"].type != "=":
            item.type = "augmented_assignment_expression"
        elif kind == "property_declaration" and "name" in item.fields and b"=" in item.text:
            item.type, item.fields["value"] = "variable_declarator", own[-1]
        elif kind == "enhanced_for_statement":
            item.type = "for_in_statement"
            item.fields |= {"left": item.fields.pop("name"), "right": item.fields["value"]}
        elif kind == "for_statement" and "left" in item.fields:
            item.type, item.fields["right"] = "for_in_statement", own[1]
        return item

    def _annotated(self, node: Node, item: Item) -> Item:
        modifiers = next((each for each in node.children if each.type == "modifiers"), None)
        marks = [each for each in parts(modifiers) if each.type in _ANNOTATIONS]
        if not (marks and (name := item.fields.get("name")) and item.type != "variable_declarator"):
            return item
        item.start_point = name.start_point
        return Item.at(node, "decorated_definition").holding(
            [*(self.annotation(m, item) for m in marks), item]
        )

    def _returning(self, value: Node) -> Item:
        built = self.build(value)
        if built.type == "block":
            return built
        return Item.at(value, "expression_body_block").holding(
            [Item.at(value, "return_statement").holding([built])]
        )

    def _construction(self, node: Node) -> Item:
        name = Item.at(node, "identifier", text(node.child_by_field_name("type")).partition("<")[0])
        item = called(node, name, map(self.build, parts(node.child_by_field_name("arguments"))))
        return item.holding(self.build(each) for each in parts(node) if each.type == "class_body")

    def _lambda(self, node: Node) -> Item:
        item = Item.at(node, "arrow_function")
        if declared := next((each for each in parts(node) if each.type == "lambda_parameters"), None):
            item.holding(parameters=self.build(declared))
        body = self.block(node, (each for each in node.named_children if each.type != "lambda_parameters"))
        return item.holding(body=body)


def called(place: Node | Item, function: Item, arguments: Iterable[Item]) -> Item:
    listed = Item.at(place, "arguments").holding(arguments)
    return Item.at(place, "call_expression").holding(function=function, arguments=listed)


def statement(item: Item) -> Item:
    """Wraps an expression that stands alone, for which Kotlin's grammar has no node."""
    is_bare = item.type in ("call_expression", "assignment_expression")
    return Item.at(item, "expression_statement").holding([item]) if is_bare else item


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")] if node else []


def _receiver_and_name(target: Node) -> tuple[Node | None, Node]:
    inner = parts(target)
    return (inner[0], inner[1]) if target.type == "navigation_expression" and inner[1:] else (None, target)


def _first(node: Node, kind: str) -> Node:
    return next((each for each in parts(node) if each.type == kind), node)
