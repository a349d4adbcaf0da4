"""Reads Java and Kotlin."""

import re
from collections.abc import Sequence
from typing import cast

from tree_sitter import Node

from gema0.proof.languages.jvm.frameworks import TestAwareBuilder
from gema0.proof.languages.jvm.tree import Item
from gema0.proof.results import family_of
from gema0.proof.source.calls import name_of
from gema0.proof.source.expressions import decorators
from gema0.proof.source.grammar import Grammar, SyntaxProblem
from gema0.proof.source.probe import Rewritten, Target, spliced
from gema0.proof.source.syntax import Source, above, below, part, text
from gema0.proof.source.test_functions import TestFunction, class_of, find_by_title
from gema0.workspace.process import ExecEnv

_TEST = re.compile(r"@([\w.]+\.)?((Parameterized|Repeated)?Test|Test(Factory|Template))\b")
_NAMES_ITS_CASES = re.compile(r"@((Parameterized|Repeated)Test|Test(Factory|Template))\b")
_PARSE_ONLY = (
    'd=$(mktemp -d) && cat >"$d/File.java" && javac -proc:none -encoding UTF-8 -XDshould-stop.ifError=PARSE '
    '-XDshould-stop.ifNoError=PARSE "$d/File.java"; status=$?; rm -rf "$d"; exit $status'
)
_COMMENT_OR_STRING = re.compile(
    rb"""(?s)//[^\n]*|/\*.*?\*/|"{3}.*?"{3,}|"(?:\\.|\$\{[^}\n]*\}|[^"\n])*"|'(?:\\.|[^'\n])+'|`[^`\n]*`"""
)


class JvmGrammar(Grammar):
    libraries = {".java": ("tree_sitter_java", "language"), ".kt": ("tree_sitter_kotlin", "language")}
    declarations = {"package_declaration", "import_declaration", "package_header", "import", "decorator"}
    crash = 'java.lang.Integer.parseInt("{0}" + "{1}")'  # Valid in both languages.

    def parse(self, path: str, content: bytes) -> Source:
        tree = self.tree(path, content)
        try:
            root = TestAwareBuilder(content).build(tree)
        except RecursionError:
            root = Item.at(tree, "ERROR")
        return Source(path, self, content, cast(Node, root))

    def syntax_problem(self, path: str, content: bytes) -> SyntaxProblem | None:
        # Kotlin's grammar rejects some valid code, so its word counts only where brackets do not match either.
        code = _COMMENT_OR_STRING.sub(b"", content)
        is_balanced = all(code.count(left) == code.count(right) for left, right in (b"()", b"[]", b"{}"))
        return None if path.endswith(".kt") and is_balanced else super().syntax_problem(path, content)

    async def project_accepts(self, content: bytes, exec_env: ExecEnv, recipe: str) -> bool:
        return (
            await exec_env.run(_PARSE_ONLY, stdin=content.decode(errors="replace"), timeout=60)
        ).exit_code == 0

    def find_tests(self, source: Source, test: str) -> list[TestFunction]:
        *_, scope, name = family_of(test).split("::")
        functions = source.all({"function_declaration"})
        own = [each for each in functions if class_of(each) == scope.rpartition("$")[2]] or functions
        # Gradle reports the name for display, and for one case of a table only that case's title.
        named = [each for each in own if name_of(each) == name or f'("{name}")' in _marks(each)]
        named = list(filter(self.is_test, named)) or named
        if not named and (titled := find_by_title(source, name)):
            return titled
        tables = [each for each in own if _NAMES_ITS_CASES.search(_marks(each))]
        return [TestFunction(source, each, each.parent or each, len(named) == 1) for each in named or tables]

    def is_test(self, function: Node) -> bool:
        is_junit_3 = name_of(function).startswith("test") and b"extends TestCase" in _class_text(function)
        return is_junit_3 or bool(_TEST.search(_marks(function)))

    def failure_handles(self, parameters: set[str]) -> set[str]:
        return {"this"}

    def unparsed_assertions(self, path: str, content: bytes) -> bytes:
        return b"\n".join(each.text or b"" for each in below(self.parse(path, content).root, {"ERROR"}))

    def probe(self, source: Source, targets: Sequence[Target]) -> Rewritten:
        failure = f" if (true) throw {'new ' * source.path.endswith('.java')}AssertionError();"
        probed, edits = [], []
        for target in targets:
            body = part(target.test.function, "body")
            # A test may expect the very error that is planted.
            if body and text(body).startswith("{") and "expected" not in _marks(target.test.function):
                edits.append((body.start_byte + 1, body.start_byte + 1, failure))
                probed.append(target)
        return Rewritten(spliced(source.content, edits), probed)


GRAMMAR = JvmGrammar()


def _marks(function: Node) -> str:
    return " ".join(map(text, decorators(function)))


def _class_text(function: Node) -> bytes:
    return (above(function, {"class_definition"}) or function).text or b""
