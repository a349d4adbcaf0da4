"""Separates the tests inside a Rust source file from its product code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from gema0.proof.change.roles import role_of
from gema0.proof.source.syntax import Source, below, parser, part, text

_TEST_ATTRIBUTE = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(rs)?test(_case)?\b)")


class _Item(NamedTuple):
    # The inline modules around it.
    scope: tuple[str, ...]
    start: int
    end: int
    # An item that is not a test marks the end of its scope, where tests can be added.
    is_test: bool


def inline_tests(content: bytes) -> list[bytes]:
    return [content[item.start : item.end] for item in _items(content) if item.is_test]


def with_plain_calls(path: str, content: bytes) -> Source:
    """Parses `assert_eq!(a, b)` as the call `assert_eq_(a, b)`, since the grammar leaves a macro's arguments unread."""
    if role_of(path) == "product":  # Or the product's functions would be read as the tests' helpers.
        content = b"\n".join(inline_tests(content))
    content = re.sub(rb"\bvec!(?=\[)", b"    ", re.sub(rb"(?<=\w)!(?=\()", b"_", content))
    return Source(path, "rust", content, parser("rust", "language").parse(content).root_node)


def assertion_macros(content: bytes) -> bytes:
    """The definitions of macros that assert, whose bodies the grammar leaves unread."""
    macros = below(parser("rust", "language").parse(content).root_node, {"macro_definition"})
    return "\n".join(text(m) for m in macros if re.match("assert|check", text(part(m, "name")))).encode()


def with_tests_of(product: bytes, other: bytes) -> bytes:
    """The first file, with the tests of the second in place of its own."""
    theirs = [item for item in _items(other) if item.is_test]
    pieces, done = [], 0
    for item in _items(product):
        pieces.append(product[done : item.start])
        done = item.end
        if not item.is_test:
            pieces += [b"\n%s\n" % other[t.start : t.end] for t in theirs if t.scope == item.scope]
    return b"".join([*pieces, product[done:]])


def _items(content: bytes) -> Iterator[_Item]:
    yield from _within(parser("rust", "language").parse(content).root_node, ())
    yield _Item((), len(content), len(content), is_test=False)


def _within(holder: Node, scope: tuple[str, ...]) -> Iterator[_Item]:
    attributes: list[Node] = []
    for node in holder.named_children:
        if node.type == "attribute_item":
            attributes.append(node)
        elif not node.type.endswith("comment"):
            if any(_TEST_ATTRIBUTE.match(text(attribute)) for attribute in attributes):
                yield _Item(scope, attributes[0].start_byte, node.end_byte, is_test=True)
            elif node.type == "mod_item" and (body := part(node, "body")) and len(scope) < 20:
                inner = (*scope, text(part(node, "name")))
                yield from _within(body, inner)
                yield _Item(inner, body.end_byte - 1, body.end_byte - 1, is_test=False)
            attributes = []
