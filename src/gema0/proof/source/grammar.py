"""What differs between the syntax trees of languages. The base class reads nothing."""

import functools
import importlib
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from gema0.proof.source.calls import name_of
from gema0.proof.source.probe import Rewritten, Target
from gema0.proof.source.syntax import Source, line
from gema0.proof.source.test_functions import TestFunction, find_by_name
from gema0.workspace.process import ExecEnv


class SyntaxProblem(NamedTuple):
    line: int | None
    # Completes "The file ...".
    what: str


class InlineTestEdit(NamedTuple):
    old_tests_on_new_code: bytes
    new_tests_on_old_code: bytes


class Grammar:
    # By file suffix, the tree-sitter package and its function that returns the grammar.
    libraries: Mapping[str, tuple[str, str]] = {}

    def reads(self, path: str) -> bool:
        return path.endswith(tuple(self.libraries))

    def tree(self, path: str, content: bytes) -> Node:
        return _parser(*self.libraries[path[path.rindex(".") :]]).parse(content).root_node

    def parse(self, path: str, content: bytes) -> Source | None:
        """Returns the tree that the guard, the probe and coverage read, or None if they cannot."""
        return Source(path, self, content, self.tree(path, content)) if self.reads(path) else None

    def parse_tests(self, path: str, content: bytes, *, is_product: bool) -> Source:
        """Returns the tree in which assertions are compared."""
        source = self.parse(path, content)
        assert source
        return source

    def as_written(self, code: str) -> str:
        """Undoes what `parse_tests` changed in a piece of code, for a message."""
        return code

    # The syntax check.

    # Whether the language's own compiler finds the errors, which a template or a string cannot mislead.
    is_exact = False
    # Suffixes that are taken for test data, which may be invalid, when they are among the tests' support files.
    unchecked_support: tuple[str, ...] = ()

    def syntax_problem(self, path: str, content: bytes) -> SyntaxProblem | None:
        if not self.reads(path) or not (node := self.tree(path, content)).has_error:
            return None
        while not node.is_error and (inner := next((c for c in node.children if c.has_error), None)):
            node = inner
        return SyntaxProblem(line(node), "has a syntax error")

    async def project_accepts(self, content: bytes, exec_env: ExecEnv, recipe: str) -> bool:
        """True if the project's own compiler, which may know newer syntax, accepts a file that ours does not."""
        return False

    # Tests and assertions.

    # Matches an example in documentation that states a result, with its code in the first group.
    doctest: re.Pattern[str] | None = None
    # What follows the file in the id of such an example.
    doctest_prefix = ""

    def find_tests(self, source: Source, test: str) -> list[TestFunction]:
        """Returns the functions that may define a reported test."""
        return find_by_name(source, test)

    def is_test(self, function: Node) -> bool:
        return False

    def is_helper(self, function: Node) -> bool:
        """True if the assertions of this function, which is no test, are compared on their own."""
        return not name_of(function).startswith(("Benchmark", "Example"))

    def failure_handles(self, parameters: set[str]) -> set[str]:
        """Returns the names through which a helper can fail a test with these parameters."""
        return set()

    def unparsed_assertions(self, path: str, content: bytes) -> bytes:
        """Returns the assertions that the tree leaves unread, to be compared as text."""
        return b""

    def inline_test_edit(self, before: bytes, after: bytes) -> InlineTestEdit | None:
        """Separates a change to the tests inside a product file from the rest. None if there is none."""
        return None

    # Names.

    # Whether an import names a module as `a.b`, and not by a quoted path.
    has_dotted_imports = False

    def may_define(self, path: str, module: str, other: str) -> bool:
        """True if the file `other` may define a name that `path` imports from `module`, or from none."""
        return module_name(other) in re.split(r"[^\w-]+", module) if module else False

    def is_implicit_helper(self, path: str, other: str) -> bool:
        """True if the tests in `path` can use the file `other` without naming it."""
        return False

    def standard_function(self, module: str, name: str) -> str | None:
        """Returns the name under which a function of the standard library is compared, or None for any other."""
        return None

    # Which tests a change affects.

    def definitions(self, content: bytes) -> dict[str, str] | None:
        """Returns the text of each definition by name, and under "" whatever runs as the file loads.

        None where each test file runs in a process or a context of its own.
        """
        return None

    def changed_functions(self, before: bytes, after: bytes) -> set[str] | None:
        """Returns the functions of which a test must call one to notice a change. None if loading the file may do."""
        return None

    def has_side_effects(self, code: str, file: str) -> bool:
        """True if `code`, one of the definitions in `file`, may write to anything that is not its own."""
        return True

    def state_writers(self, content: bytes) -> set[str]:
        """Returns the functions that change their module's state."""
        return set()

    # Coverage and the probe.

    # The types of nodes that never run.
    declarations: Collection[str] = ()

    # A statement that ends the program with the text of {0} and {1}, joined, and that can stand before any other.
    crash = ""

    def is_executed(self, node: Node) -> bool:
        return node.type not in self.declarations

    def probe(self, source: Source, targets: Sequence[Target]) -> Rewritten | None:
        """Rewrites passing tests so that they must fail."""
        return None

    def break_script(self, source: Source) -> bytes | None:
        """Returns a script of plain assertions with its last one made false."""
        return None


def module_name(path: str) -> str:
    return re.sub(r"(/(__init__|index))?\.\w+$", "", path).rpartition("/")[2]


@functools.cache
def _parser(library: str, entry: str) -> Parser:
    return Parser(Language(getattr(importlib.import_module(library), entry)()))
