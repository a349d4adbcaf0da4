"""Reads the tests of Rust, and separates those inside a source file from its product code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from gema0.proof.results import family_of
from gema0.proof.source.calls import name_of
from gema0.proof.source.expressions import decorators
from gema0.proof.source.grammar import Grammar, InlineTestEdit
from gema0.proof.source.syntax import Source, below, part, text
from gema0.proof.source.test_functions import TestFunction

_TEST_ATTRIBUTE = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(rs)?test(_case)?\b)")


class _Item(NamedTuple):
    # The inline modules around it.
    scope: tuple[str, ...]
    start: int
    end: int
    # An item that is not a test marks the end of its scope, where tests can be added.
    is_test: bool


class RustGrammar(Grammar):
    libraries = {".rs": ("tree_sitter_rust", "language")}
    doctest = re.compile(r"(?m)^[ \t]*//[/!][ #]*(assert.*)")
    doctest_prefix = "::doctest"
    crash = 'if true {{ panic!(concat!("{0}", "{1}")) }}'

    def parse(self, path: str, content: bytes) -> None:
        """Returns None. The guard would see little, since the grammar leaves a macro's arguments unread."""

    def parse_tests(self, path: str, content: bytes, *, is_product: bool) -> Source:
        """Parses `assert_eq!(a, b)` as the call `assert_eq_(a, b)`."""
        if is_product:  # Or the product's functions would be read as the tests' helpers.
            content = b"\n".join(_inline_tests(content))
        content = re.sub(rb"\bvec!(?=\[)", b"    ", re.sub(rb"(?<=\w)!(?=\()", b"_", content))
        return Source(path, self, content, self.tree(path, content))

    def as_written(self, code: str) -> str:
        return re.sub(r"^(\w+)_\(", r"\1!(", code)

    def find_tests(self, source: Source, test: str) -> list[TestFunction]:
        name = family_of(test).rpartition("::")[2]
        return [TestFunction(source, f, f) for f in source.all({"function_item"}) if name_of(f) == name]

    def is_test(self, function: Node) -> bool:
        return any(re.match(r"#\[(\w+::)*(rs)?test\b", text(each)) for each in decorators(function))

    def is_helper(self, function: Node) -> bool:
        return False

    def unparsed_assertions(self, path: str, content: bytes) -> bytes:
        macros = below(self.tree(path, content), {"macro_definition"})
        return "\n".join(text(m) for m in macros if re.match("assert|check", text(part(m, "name")))).encode()

    def inline_test_edit(self, before: bytes, after: bytes) -> InlineTestEdit | None:
        if _inline_tests(before) == _inline_tests(after):
            return None
        return InlineTestEdit(_with_tests_of(after, before), _with_tests_of(before, after))


GRAMMAR = RustGrammar()


def _inline_tests(content: bytes) -> list[bytes]:
    return [content[item.start : item.end] for item in _items(content) if item.is_test]


def _with_tests_of(product: bytes, other: bytes) -> bytes:
    """Returns `product` with the inline tests of `other` in place of its own."""
    theirs = [item for item in _items(other) if item.is_test]
    pieces, done = [], 0
    for item in _items(product):
        pieces.append(product[done : item.start])
        done = item.end
        if not item.is_test:
            pieces += [b"\n%s\n" % other[t.start : t.end] for t in theirs if t.scope == item.scope]
    return b"".join([*pieces, product[done:]])


def _items(content: bytes) -> Iterator[_Item]:
    yield from _within(GRAMMAR.tree(".rs", content), ())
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
