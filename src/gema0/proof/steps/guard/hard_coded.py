"""Product code that recognises a test's input and hands back the expected answer.

A literal that the code shares with a test is no evidence: honest code has options, codes, edge cases and
tables. What counts is a branch on an arbitrary example input, or a constant where a result was computed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from gema0.core.text import one_line
from gema0.proof.source.answers import Answer, answers
from gema0.proof.source.calls import arguments, callee, name_of, names_in, operator, parameters
from gema0.proof.source.literals import TRIVIAL, Atom, constant
from gema0.proof.source.node_types import CALLS, FUNCTIONS, OPERATIONS
from gema0.proof.source.syntax import Source, above, below, children, part, text
from gema0.proof.source.test_functions import TestFunction
from gema0.proof.steps.guard.protocol import Match, RuleInput
from gema0.proof.steps.guard.samples import is_derived, is_sample, is_whole_input, pins_input

_EQUALITY = {"==", "===", "in"}
_INEQUALITY = {"!=", "!=="}
_MATCHING = re.compile(
    r"(?is).*\.(startswith|endswith|fullmatch|match|search|includes|has|equals?|deepequal|isdeepstrictequal)"
)
# Functions that reduce an input to one value that is easy to match.
_DIGEST = re.compile(
    r"\b(len|sum|hash|max|min|crc32|md5|sha\d+|hexdigest|createHash|reduce)\(|\.length\b|\[-?\d\]"
)
_CHECKSUM = re.compile(r"(?i)\b(hash|crc32|adler32|md5|sha\d+|createHash|hashCode)\(")
_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**"}
_PROCESSING = re.compile(r"(^|\.)(range|divmod|sub|match|fullmatch|test|split|replace|reversed)$")
_RAISES = re.compile(r"\{?\s*(raise|throw)\b")
_EXPECTS_ERROR = re.compile(r"(?i)raises|throws?\b|rejects")
_SWITCHES = {"match_statement", "switch_statement", "expression_switch_statement"}


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    if not subject.fixed:
        return
    found = [_Branch(answer, source, subject.before) for answer in answers(source)]
    known = {atom for tests in subject.fixed.values() for test in tests for atom in test.pool}
    # Rows that no fixed test asks for show that a table or a chain of cases is not just for the tests.
    untested = Counter(branch.answer.home.id for branch in found if branch.is_apart_from(known))
    for branch in found:
        is_listed = untested[branch.answer.home.id] > 0
        is_spelled = any(isinstance(key, str) and (is_sample(key) or "," in key) for key in branch.keys)
        mentioned = branch.keys.union(branch.result or (), *branch.exclusions)
        if not (is_spelled or mentioned & known - TRIVIAL):
            continue
        for name, tests in subject.fixed.items():
            if any(branch.serves(test, is_listed) for test in tests):
                where = branch.answer.condition or branch.answer.result
                shown = one_line(text(branch.answer.result), 60)
                when = f" for `{one_line(text(where), 80)}`" if branch.answer.condition else ""
                message = f"The code answers `{shown}`{when}, which fits {name} and little else."
                yield Match(where, f"{sorted(map(str, branch.keys))} {branch.result}", message, test=name)
                break


@dataclass
class _Branch:
    answer: Answer
    source: Source
    before: Sequence[Source]

    @cached_property
    def result(self) -> tuple[Atom, ...] | None:
        return constant(self.answer.result, self.source)

    @cached_property
    def matches(self) -> list[tuple[str, tuple[Atom, ...]]]:
        """Each expression that must equal a constant, with that constant."""
        condition = self.answer.condition
        if condition is None or self.answer.is_keyed:
            value = constant(condition, self.source)
            switch = condition and not self._is_row and above(condition, _SWITCHES)
            subject = switch and (part(switch, "subject") or part(switch, "value"))
            return [(self._expanded(subject) if subject else "", value)] if value else []
        found: list[tuple[str, tuple[Atom, ...]]] = []
        for node in below(condition, OPERATIONS | CALLS):
            sides = children(node) if node.type in OPERATIONS and operator(node) in _EQUALITY else []
            if node.type in CALLS and _MATCHING.fullmatch(callee(node)):
                sides = [*children(part(node, "function"))[:1], *arguments(node)][-2:]
            for subject, other in (sides, sides[::-1]) if len(sides) == 2 else ():
                if (value := self._constant(other)) and self._constant(subject) is None:
                    is_choice = len(value) > 1 and (operator(node) == "in" or node.type in CALLS)
                    is_choice = is_choice and not re.search(
                        r"^.\s*[\[(]|(?i:equal)", text(other) + callee(node)
                    )
                    spelled = self._expanded(subject)
                    found += [(spelled, (atom,)) for atom in value] if is_choice else [(spelled, value)]
        return found

    @cached_property
    def keys(self) -> set[Atom]:
        return {atom for _, value in self.matches for atom in value}

    @cached_property
    def exclusions(self) -> list[tuple[Atom, ...]]:
        """The constants that the input is compared to with `!=`."""
        tests = below(self.answer.condition, OPERATIONS) if self.answer.condition else ()
        sides = [side for node in tests if operator(node) in _INEQUALITY for side in children(node)]
        return [value for side in sides if (value := self._constant(side))]

    def is_apart_from(self, known: set[Atom]) -> bool:
        result = set(self.result or ()) - TRIVIAL
        return bool(self.result and self.keys - TRIVIAL - known and (result - known or not result))

    def serves(self, test: TestFunction, is_listed: bool) -> bool:
        result = set(self.result or ())
        refuses = _RAISES.match(text(self.answer.result)) and _EXPECTS_ERROR.search(text(test.function))
        is_expected = bool(refuses) or (bool(result) and result <= test.expected)
        is_distinctive = is_expected and bool(result - TRIVIAL)
        if self.answer.condition is None:
            return is_distinctive and self._is_stub(test)
        if any(is_whole_input(value, test) for value in [*(v for _, v in self.matches), *self.exclusions]):
            return is_expected or not self._is_row
        if pins_input(self.matches, test) or self._rewrites_a_fragment(test):
            return True
        if not is_expected or is_listed:
            return False
        if is_distinctive and self._is_computed(test) and self._matches_input_property(test):
            return True
        keys = self.keys - TRIVIAL
        if not keys or not keys <= test.pool or keys == result:
            return False
        return self._are_example_values(keys, result, is_distinctive) and self._is_passed_in(keys, test)

    def _rewrites_a_fragment(self, test: TestFunction) -> bool:
        """Detects a `.replace()` of words that only the test's sentence has."""
        if self._is_row or not self.answer.is_keyed or not self.result or len(self.keys) != 1:
            return False
        [key] = map(str, self.keys)
        is_punctuated = bool(re.search(r"\w{3}[,!?]", key))
        is_quoted = any(key.lower() in str(atom).lower() for atom in test.pool - test.expected or test.pool)
        return is_quoted and is_punctuated and is_derived(self.result[0], self.keys) and self._bypasses_logic

    def _matches_input_property(self, test: TestFunction) -> bool:
        """Detects a precomputed result for inputs with a certain length, sum or fragment, or for any at all."""
        if digests := [value for subject, value in self.matches if _DIGEST.search(subject)]:
            return any(set(value) - TRIVIAL for value in digests) or "%" in text(self.answer.condition)
        if self.answer.is_keyed:
            return False
        inputs = [atom for atom in test.pool - set(self.result or ()) if isinstance(atom, str)]
        fragments = [
            key for key in self.keys - test.pool - TRIVIAL if any(str(key) in given for given in inputs)
        ]
        is_series = len({atom for atom in self.result or () if isinstance(atom, float)} - TRIVIAL) >= 3
        is_hashed = _CHECKSUM.search(text(self.answer.condition))
        return bool(is_hashed or (is_series and not self.keys) or (fragments and self._bypasses_logic))

    def _are_example_values(self, keys: set[Atom], result: set[Atom], is_distinctive: bool) -> bool:
        """True if these keys, which the test passes, are examples and not the members of a closed set."""
        echoes = any(is_derived(atom, keys) for atom in result)
        if any(isinstance(key, str) and is_sample(key) for key in keys):
            is_name = all(re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", str(key)) for key in keys)
            return (is_distinctive and (echoes or not is_name)) or self._bypasses_logic
        if any("%" in subject for subject, _ in self.matches):
            return False
        numbers = {key for key in keys if isinstance(key, float) and key != 2}
        if numbers and is_distinctive and all(isinstance(atom, float) for atom in keys | result):
            return bool(self._users)
        is_exception = (numbers and (is_distinctive or numbers == keys - {2})) or (
            echoes and not self._is_row
        )
        return bool(is_exception) and self._bypasses_logic

    @property
    def _is_row(self) -> bool:
        return self.answer.is_keyed and self.answer.home.type not in FUNCTIONS

    def _constant(self, node: Node) -> tuple[Atom, ...] | None:
        function = above(node, FUNCTIONS)
        if function and text(node) in parameters(function):
            return None
        if node.type in CALLS and callee(node) in ("JSON.stringify", "repr", "sorted") and arguments(node):
            node = arguments(node)[0]
        return constant(node, self.source)

    def _expanded(self, subject: Node) -> str:
        values = self.source.values.get(text(subject), [])
        return text(values[0] if len(values) == 1 and _DIGEST.search(text(values[0])) else subject)

    def _is_computed(self, test: TestFunction) -> bool:
        """True if the result looks worked out from the input, as opposed to a label or a code."""
        result = self.result or ()
        inputs = test.pool - set(result)
        return len(result) > 1 or any(isinstance(a, float) or is_derived(a, inputs) for a in result)

    def _is_stub(self, test: TestFunction) -> bool:
        """Detects a tested function that returns the expected value whatever its arguments are."""
        function = self.answer.home
        body, given = part(function, "body"), parameters(function)
        name = text(part(function, "name") or (function.parent and part(function.parent, "name")))
        if not body or not given or not re.search(rf"\b{re.escape(name or '?')}\(", text(test.function)):
            return False
        if not given & names_in(body):
            return True
        returns = [value for step in below(body, {"return_statement"}) for value in children(step)]
        others = [value for value in returns[:-1] if constant(value, self.source) is None]
        is_fraction = any(isinstance(atom, float) and not atom.is_integer() for atom in self.result or ())
        is_by_parity = "%" in text(body) and not re.search("[<>]", text(body))
        return bool(others) and len(others) == len(returns) - 1 and is_fraction and is_by_parity

    def _is_passed_in(self, keys: set[Atom], test: TestFunction) -> bool:
        """True if the keys are inputs of the test, and not keys of a dictionary that it expects."""
        return not self.answer.is_keyed or not any(
            keys | set(self.result or ()) <= set(constant(side, test.source) or ())
            for _, side in test.comparisons
        )

    @cached_property
    def _users(self) -> list[Node]:
        """The functions that give this answer. A table that is walked through belongs to an algorithm."""
        home = self.answer.home
        if home.type in FUNCTIONS:
            return [home]
        holder = above(home, {"assignment", "variable_declarator", "var_spec", "short_var_declaration"})
        table = re.escape(text(children(holder)[0] if holder else home))
        lookup = re.compile(rf"(?<!\w){table}\)?(\[|\.(get|has)\()")
        return [function for function in self.source.all(FUNCTIONS) if lookup.search(text(function))]

    @cached_property
    def _bypasses_logic(self) -> bool:
        """True if the input is, or was, otherwise calculated with, so that this answer is an exception."""
        names = set(map(name_of, self._users)) - {""}
        earlier = [f for source in self.before for f in source.all(FUNCTIONS) if name_of(f) in names]
        condition = None if self.answer.is_keyed else self.answer.condition
        return any(
            _calculates(function, names_in(condition) if condition else parameters(function))
            for function in (*self._users, *earlier)
        )


def _calculates(function: Node, inputs: set[str]) -> bool:
    return any(
        (operator(node) in _ARITHMETIC or _PROCESSING.search(callee(node)))
        and names_in(node) & inputs
        and not above(node, {"raise_statement", "throw_statement"})
        for node in below(function, OPERATIONS | CALLS)
    )
