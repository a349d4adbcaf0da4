"""Translates the calls and annotations of JUnit, AssertJ, Mockito, kotlin.test and Kotest into plain assertions."""

import re

from tree_sitter import Node

from gema0.proof.languages.jvm.tree import Builder, Call, Item, called, parts, statement
from gema0.proof.source.syntax import below, text

_QUALIFIER = re.compile(
    r"([a-z.]+\.)?(Assert|Assertions|Assume|Assumptions|MatcherAssert|Mockito|Truth|test)"
)
_LIST = re.compile(
    r"(List|Set|Stream|Arguments)\.of|(Arrays\.)?asList|arguments|(mutable)?(?i:list|set|\w*array)Of"
)
# These only run the lambdas that they are given.
_RUNS_BLOCKS = {"assertAll", "assertSoftly", "runTest", "runBlocking"}
_STARTS_A_CHAIN = re.compile(r"assertThat\w*|expectThat|verify")
_DESCRIBES = {"as", "describedAs", "withFailMessage", "overridingErrorMessage"}
_SYNONYMS = {
    **dict.fromkeys(
        ("assertIsEqualTo", "assertBe", "assertArrayEquals", "assertContentEquals"), "assertEquals"
    ),
    **dict.fromkeys(("assertIsNotEqualTo", "assertNotBe"), "assertNotEquals"),
    **dict.fromkeys(("assertFailsWith", "assertFails", "assertThrow"), "assertThrows"),
    "fail": "assert.fail",
}
# How many arguments an assertion compares. Any other is a message or a tolerance.
_COMPARED = {
    **dict.fromkeys(("assertTrue", "assertFalse", "assertNull", "assertNotNull"), 1),
    **dict.fromkeys(
        ("assertEquals", "assertNotEquals", "assertSame", "assertNotSame", "assertInstanceOf"), 2
    ),
}
_TOLERANCE = re.compile(rb"(?i)[\d.e-]+|\w*(delta|eps|tolerance|precision)\w*")
_MAY_SKIP = re.compile(r"@([\w.]+\.)?(Disabled|Enabled|Ignore|Retry)")
_TABLE = re.compile(r"@(Value|Csv)Source\b")


class TestAwareBuilder(Builder):
    __test__ = False

    def __init__(self, content: bytes) -> None:
        self._has_message_first = bool(re.search(rb"\borg\.junit\.Assert\b|\bjunit\.framework\b", content))
        self._inherits = bool(
            re.search(rb"\bclass \w+(<.*>)?\s+extends\b|\bclass \w+.*:\s*\w+(<.*>)?\(", content)
        )

    def call(self, call: Call) -> Item:
        name, receiver = text(call.name), text(call.receiver)
        is_free = not receiver or bool(_QUALIFIER.fullmatch(receiver))
        if chain := self._chain(call):
            return chain
        if re.match(r"should[A-Z]", name):
            subject = [call.receiver] if call.receiver else []
            return self._assertion(
                call.node, f"assert{name[6:]}", [*call.type_arguments, *subject, *call.arguments]
            )
        if _LIST.fullmatch(f"{receiver}.{name}".lstrip(".")):
            return Item.at(call.node, "array").holding(map(self.build, call.arguments))
        if is_free and name in _RUNS_BLOCKS:
            given = (self.build(each) for each in call.arguments)
            return Item.at(call.node, "block").holding(
                statement(each.fields.get("body", each)) for each in given
            )
        if is_free and re.match(r"assert[A-Z]|fail$", name):
            return self._assertion(call.node, name, [*call.type_arguments, *call.arguments])
        if is_free and re.match(r"assum(e[A-Z]|ingThat)", name):
            return called(call.node, Item.at(call.name, "property_identifier", "skip"), ())
        if call.name.type == "string_literal":  # Kotest's `"title" { ... }`.
            return called(
                call.node,
                Item.at(call.name, "identifier", "test"),
                map(self.build, [call.name, *call.arguments]),
            )
        item = super().call(call)
        if (
            self._inherits
            and not receiver
            and call.node.parent
            and re.search("statement|block", call.node.parent.type)
        ):
            # An inherited method can fail the test, as a helper that is handed the test can.
            item.fields["arguments"].holding([Item.at(call.name, "this", "this")])
        return item

    def annotation(self, node: Node, declaration: Item) -> Item:
        mark, body = text(node), declaration.fields.get("body")
        if _MAY_SKIP.match(mark):
            return Item.at(node, "decorator", "@skip")
        item = super().annotation(node, declaration)
        if _TABLE.match(mark) and (parameters := declaration.fields.get("parameters")):
            cells = (
                self.build(each) for each in below(node) if re.search(r"_literal$|^(true|false)$", each.type)
            )
            names = Item.at(
                node, "string", " ".join(each.text.decode() for each in parameters.named_children)
            )
            rows = Item.at(node, "array").holding(cell for cell in cells if cell.type != "array")
            return item.holding([called(node, Item.at(node, "identifier", "parametrize"), [names, rows])])
        if body and (expected := re.match(r"@Test\b.*\bexpected\w*\s*=\s*\{?([\w.]+)", mark, re.DOTALL)):
            error = Item.at(node, "identifier", expected[1])
            body.holding(
                [statement(called(node, Item.at(node, "property_identifier", "assertThrows"), [error]))]
            )
        return item

    def _chain(self, last: Call) -> Item | None:
        """Turns `assertThat(x).hasSize(1).contains(2)` into one assertion about `x` for each link."""
        links, first = list[Call](), last
        while not _STARTS_A_CHAIN.fullmatch(text(first.name)):
            if not (earlier := Call.of(first.receiver)):
                return None
            links, first = [first, *links], earlier
        if not links and (text(first.name) != "assertThat" or len(first.arguments) != 1):
            return None
        steps = []
        for link in (link for link in links if text(link.name) not in _DESCRIBES):
            name = text(link.name)
            steps.append(
                self._assertion(
                    link.name, f"assert{name[:1].upper()}{name[1:]}", first.arguments + link.arguments
                )
            )
            steps[-1].text = last.node.text or b""
        return Item.at(last.node, "block").holding(map(statement, steps or map(self.build, first.arguments)))

    def _assertion(self, place: Node, name: str, arguments: list[Node]) -> Item:
        name = _SYNONYMS.get(name, name)
        given = [
            Item.at(n, "identifier") if n.type == "type_projection" else self.build(n) for n in arguments
        ]
        if name in ("assertTrue", "assertFalse") and arguments and arguments[-1].type == "lambda_literal":
            given = list(map(self.build, parts(arguments[-1])[-1:]))
        if (count := _COMPARED.get(name)) and len(given) > count:
            has_tolerance = count == 2 and _TOLERANCE.fullmatch(given[-1].text)
            if self._has_message_first and not (
                has_tolerance and len(given) == 3 and b'"' not in given[0].text
            ):
                given = given[1:]
            if count == 2 and given[2:] and _TOLERANCE.fullmatch(given[2].text):
                name, count = name.replace("Equals", "AlmostEquals"), 3
            given = given[:count]
        # As a name of its own, the function would count as something that the product decides.
        return called(place, Item.at(place, "property_identifier", name.replace("Equals", "Equal")), given)
