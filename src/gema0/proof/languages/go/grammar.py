"""Reads Go."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from gema0.proof.results import folder_of
from gema0.proof.source.calls import name_of, parameters
from gema0.proof.source.grammar import Grammar
from gema0.proof.source.probe import Rewritten, Target, spliced
from gema0.proof.source.side_effects import RUNNER_HOOK, SIDE_EFFECTS
from gema0.proof.source.syntax import Source, children, part, text

_ASSIGNED = re.compile(r"(?m)^\s*(\w+)[\w.\[\]\"]*\s*[-+|]?=(?!=)")
# A call that stands alone, and is not given the test to fail.
_CALLED = re.compile(r"(?m)^\s*(\w+)[\w.]*\((?![tbf][,)]).*\)$")


class GoGrammar(Grammar):
    libraries = {".go": ("tree_sitter_go", "language")}
    declarations = {"package_clause", "import_declaration", "type_declaration", "const_declaration"}
    crash = 'if true {{ panic("{0}" + "{1}") }}'

    def is_test(self, function: Node) -> bool:
        return bool(re.match("Test(?!Main$)|Fuzz", name_of(function)))

    def failure_handles(self, parameters: set[str]) -> set[str]:
        return parameters

    def may_define(self, path: str, module: str, other: str) -> bool:
        return folder_of(path) == folder_of(other) and (not module or super().may_define(path, module, other))

    def is_implicit_helper(self, path: str, other: str) -> bool:
        return other.endswith("_test.go") and folder_of(path) == folder_of(other)

    def standard_function(self, module: str, name: str) -> str | None:
        return name if module and "." not in module else None

    def definitions(self, content: bytes) -> dict[str, str]:
        parts = {"": "".join(re.findall(r"(?m)^// ?(?:go:|\+build).*", content.decode(errors="replace")))}
        for node in children(self.tree("_test.go", content)):
            if node.type == "function_declaration" and not RUNNER_HOOK.match(name_of(node)):
                parts[name_of(node)] = text(node)
            elif node.type in (
                "type_declaration",
                "const_declaration",
                "var_declaration",
                "method_declaration",
            ):
                name = next(iter(re.findall(r"^\w+\W+(\w+(?: \*?\w+\) \w+)?)", text(node))), "")
                key = (
                    ""
                    if node.type == "var_declaration" and "func(" in text(node)
                    else name.rpartition(" ")[2]
                )
                parts[key] = parts.get(key, "") + text(node)
            elif node.type != "package_clause" and (node.type != "import_declaration" or '_ "' in text(node)):
                parts[""] += text(node)
        return parts

    def has_side_effects(self, code: str, file: str) -> bool:
        declared = " ".join(re.findall(r"[\w, ]+:=|\bvar +[\w, ]+|\bfunc\b.*", code))
        touched = {*_ASSIGNED.findall(code), *_CALLED.findall(code)}
        own = {"_", "fmt", "panic", "close", *re.findall(r"\w+", declared)}
        return bool(SIDE_EFFECTS.search(code) or touched - own)

    def probe(self, source: Source, targets: Sequence[Target]) -> Rewritten:
        """Plants a failure in each test. That is enough, since equality cannot be overridden in Go."""
        rewritten = Rewritten(b"")
        edits = []
        for target in targets:
            body, names = part(target.test.function, "body"), parameters(target.test.function) - {"_"}
            # A subtest has a result of its own, which its parent's failure leaves alone.
            if body and names and (own := [test for test in target.ids if not test.endswith("]")]):
                edits.append((body.start_byte + 1, body.start_byte + 1, f" defer {names.pop()}.Fail();"))
                rewritten.probed.append(Target(target.test, own, target.is_fixed))
        rewritten.content = spliced(source.content, edits)
        return rewritten


GRAMMAR = GoGrammar()
