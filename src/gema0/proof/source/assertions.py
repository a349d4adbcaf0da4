"""What a test asserts, and on what conditions, in a form that is the same for every framework."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee, name_of, names_in
from gema0.proof.source.claims import IFS, claims_of, failing_branch, has_check, is_for_effect
from gema0.proof.source.expressions import (
    FUNCTIONS,
    LOOPS,
    Definitions,
    Expression,
    Resolver,
    decorators,
    tables_of,
)
from gema0.proof.source.node_types import ASSIGNMENTS, CALLS
from gema0.proof.source.syntax import Source, above, ancestors, below, children, holds, part, text

EQUAL, RUNS = "==", "runs"
_LEAVES = re.compile(r"(?i)(^|\.)(skip(f|now|test)?|importorskip|xfail|_?exit|recover|retries)$")
_EXCUSES = re.compile(
    r"(?i)\b(skip\w*|xfail|expectedFailure|flaky|retr(y|ies)\w*|reruns?|should_panic|fails|todo)\b"
)
_PATCHES = re.compile(r"(^|\.)(patch(\.object)?|setattr|spyOn|stub|(do)?[mM]ock(\.method)?)$")
_FOR_ALL_TESTS = re.compile(r"autouse|^set_?[uU]p|before(Each|All)?$|^pytest_")
_CALLS_BACK = re.compile(
    r"(?s).*\.(forEach|map|for_each|Run)|(\w+\.)?(test|it|describe|suite|context|specify)\b.*"
)
_TOLERATES = re.compile(r"(?i)approx|almost|(is|all)close|close_?to|in(delta|epsilon)|within")
_QUIET = re.compile(r"(?i)(^|\.)(print|log)(f|ln)?_?$|^t\.|^console\.|sleep$")
_ORDERING = re.compile(
    r"\b(list|tuple|sorted|sort|toSorted|(frozen)?set|new Set|Counter|assert(Count|List|Set)?Equal)\b|[][(){}.\s]"
)
_BRANCHES = {"conditional_expression", "ternary_expression", "boolean_operator", "binary_expression"}
_EXITS = {"return_statement", "continue_statement", "break_statement"}
_EXITS |= {"return_expression", "continue_expression", "break_expression"}


@dataclass(frozen=True)
class Assertion:
    kind: str
    sides: tuple[Expression, ...]
    # What the test does to the values beforehand, and the loops that it is in.
    steps: Expression
    # Whatever may keep it from running, or from failing the test.
    conditions: frozenset[str]
    node: Node

    @cached_property
    def whole(self) -> Expression:
        return Expression.of(self.kind, [*self.sides, self.steps])

    @cached_property
    def form(self) -> tuple[str, ...]:
        labels = [side.label for side in self.sides]
        return self.kind, *(sorted(labels) if self.kind in ("==", "!=") else labels)

    @property
    def rows(self) -> frozenset[frozenset[str]]:
        return self.whole.rows or frozenset({frozenset()})

    @property
    def can_fail(self) -> bool:
        """False for `assert True`, `assert x == x` and `assert x or True`."""
        is_constant = not any(side.label or any(map(str.isidentifier, side.terms)) for side in self.sides)
        is_same = len(self.sides) == 2 and self.sides[0].identity == self.sides[1].identity
        is_excused = self.form[1:] in (("or",), ("||",)) and any(not p.label for p in self.sides[0].parts)
        return self.kind == "fails" or not (self.kind == RUNS or is_constant or is_same or is_excused)

    def implies(self, old: "Assertion", row: frozenset[str]) -> bool:
        """True if this assertion checks at least what `old` did for one row of its table."""
        if not self.conditions <= old.conditions:
            return False
        if old.kind != RUNS and self.form != old.form:
            return not row and self._pins(old)
        if _TOLERATES.search(" ".join(self.form)) and sum(len(s.terms) for s in self.sides) > sum(
            len(side.terms) for side in old.sides
        ):
            return False
        # Columns may be added to a row, so the order of its cells does not count.
        lacking = (old.whole.terms | {term for term in row if term[0] != "["}) - self.whole.terms
        if (row in self.rows and lacking <= row) or any(lacking <= own for own in self.rows):
            return True
        new = (self.whole.terms | own for own in self.rows if own not in old.rows or not own)
        return any(
            len(lacking - own) == 1 and _is_reworded(min(lacking - own), own - old.whole.terms) for own in new
        )

    def implies_but_for_order(self, old: "Assertion") -> bool:
        """True if this is `old`, written to take the same items in any order."""
        values = {term for term in old.whole.terms if term[0] != "["}
        is_as_sure = self.conditions <= old.conditions and values <= self.whole.terms
        return is_as_sure and old.kind == EQUAL and _without_order(self.node) == _without_order(old.node)

    def _pins(self, old: "Assertion") -> bool:
        """True if this assertion states the exact value of something that `old` only inspected."""
        values = [side for side in self.sides if side.label]
        return (
            self.kind == EQUAL
            and len(values) == 1
            and old.whole.contains(values[0])
            and old.steps.terms <= self.whole.terms
            and all(side.only_inspects(values[0]) for side in old.sides)
        )


@dataclass
class Body:
    """One test, helper or script."""

    function: Node
    resolver: Resolver
    # The helpers whose assertions were read as this body's own.
    helpers: set[Node] = field(default_factory=set)

    @cached_property
    def assertions(self) -> list[Assertion]:
        """The body's assertions. In a test that has none, each call counts as asserting that it returns."""
        found = list(self._assertions())
        if found or self.resolver.callers or self.function.type not in FUNCTIONS:
            return found
        calls = (n for n in self._nodes if n.type in CALLS and not _QUIET.search(callee(n)))
        return [self._assertion(RUNS, [call], call) for call in calls if self.resolver.read(call).terms]

    @cached_property
    def _nodes(self) -> list[Node]:
        is_script = self.function.type not in FUNCTIONS
        nodes = below(self.function if is_script else part(self.function, "body") or self.function)
        return [node for node in nodes if not (is_script and above(node, FUNCTIONS))]

    def _assertions(self) -> Iterator[Assertion]:
        last: Node | None = None
        for node in self._nodes:
            if last and holds(last, node) and above(node, FUNCTIONS) == above(last, FUNCTIONS):
                continue
            helper = self.resolver.helper(node) if node.type in CALLS else None
            if helper and not holds(self.function, helper[0]):
                yield from self._through(node, Body(*helper, self.helpers))
            elif claims := list(claims_of(node)):
                last = node
                yield from (self._assertion(kind, sides, node) for kind, sides in claims)

    def _through(self, call: Node, helper: "Body") -> Iterator[Assertion]:
        if helper.assertions:
            self.helpers.add(helper.function)
            own = self._assertion(RUNS, arguments(call), call)
            for inner in helper.assertions:
                steps = Expression.of("", [inner.steps, own.steps, *own.sides])
                yield replace(inner, steps=steps, conditions=inner.conditions | own.conditions, node=call)

    def _assertion(self, kind: str, sides: list[Node], node: Node) -> Assertion:
        values = [self.resolver.read(side) for side in sides]
        if kind in (">", ">="):
            kind, values = kind.replace(">", "<"), values[::-1]
        if kind in ("==", "!=") and len(values) == 1:
            values.append(Expression("", frozenset({repr("<none>")})))
        elif kind in ("raises", "warns"):
            values = [Expression.of("", values)]
        tables = [self.resolver.cases(table) for table in self._tables_around(node)]
        used = set[str]().union(*map(names_in, sides))
        steps = [
            self.resolver.read(step)
            for step, names in self._steps
            if step.end_byte <= node.start_byte and names & used
        ]
        is_awaited = node.parent and node.parent.type in ("await_expression", "return_statement")
        awaited = ["await"] if is_awaited and re.search("rejects|resolves", callee(node)) else []
        terms = frozenset[str]().union(*(value.terms for value in values))
        conditions = {*self._conditions(node), *(f"patched {name}" for name in self._patched & terms)}
        before = Expression.of("", [*tables, *steps], *awaited)
        return Assertion(kind, tuple(values), before, frozenset(conditions), node)

    @cached_property
    def _steps(self) -> list[tuple[Node, set[str]]]:
        """The calls that are made for their effect, each with the test's variables that it is given."""
        calls = (
            node
            for node in self._nodes
            if node.type in CALLS
            and is_for_effect(node)
            and not (_QUIET.search(callee(node)) or has_check(node))
        )
        own = self.resolver.definitions.bound.keys()
        return [(call, names_in(call) & own) for call in calls if not self.resolver.helper(call)]

    @cached_property
    def _patched(self) -> set[str]:
        """The names that this test, or its whole file, replaces with a mock."""
        return patched_names(self.resolver.definitions, self.function)

    def _tables_around(self, node: Node) -> Iterator[Node]:
        for holder in ancestors(node):
            if holder.type in LOOPS and (table := _iterated(holder)):
                yield table
            elif holder.type in FUNCTIONS:
                yield from (table for _, table in tables_of(holder))

    def _conditions(self, node: Node) -> Iterator[str]:
        inner, own = node, failing_branch(node)
        for holder in ancestors(node):
            if holder != own and (condition := self._condition(holder, inner)):
                yield condition
            inner = holder
        for leaving, conditions in self._exits:
            if leaving.end_byte <= node.start_byte and holds(above(leaving, FUNCTIONS) or node, node):
                yield conditions
        yield from self._excuses

    @cached_property
    def _excuses(self) -> set[str]:
        """Marks that let a test be skipped, fail or be tried again."""
        marks = [text(each).partition("(")[0] for each in decorators(self.function)]
        marks += [text(value) for _, _, value in self.resolver.definitions.bound.get("pytestmark", ())]
        marks += ["retry"] * (b".retryTimes(" in self.resolver.definitions.source.content)
        for call in (holder for holder in ancestors(self.function) if holder.type in CALLS):
            marks += [
                callee(call).partition("(")[0],
                *(text(a) for a in arguments(call) if a.type == "object"),
            ]
        return {word.lower() for mark in marks for word, _ in _EXCUSES.findall(mark)}

    @cached_property
    def _exits(self) -> list[tuple[Node, str]]:
        """Each early exit that no assertion guards, with its condition."""
        found = []
        for node in self._nodes:
            if node.type in _EXITS or (node.type in CALLS and _LEAVES.search(callee(node))):
                branch = above(node, IFS)
                if callee(node) == "recover" and not has_check(above(node, FUNCTIONS) or node):
                    found.append((above(node, {"defer_statement"}) or node, "recover"))
                elif not (branch and holds(self.function, branch)):
                    found.append((node, "leaves"))
                elif not has_check(part(branch, "consequence") or branch):
                    found.append((node, f"if {self._spelled(part(branch, 'condition'))}"))
        return found

    def _condition(self, holder: Node, inner: Node) -> str | None:
        kind = holder.type
        if kind in IFS and inner not in (part(holder, "condition"), part(holder, "initializer")):
            branches = [part(holder, "consequence"), *holder.children_by_field_name("alternative")]
            if not any(each and each != inner and has_check(each) for each in branches):
                return f"if {self._spelled(part(holder, 'condition'))}"
        elif kind in _BRANCHES:
            return f"if {self._spelled(children(holder)[0])}"
        elif kind in LOOPS:
            cases = (table := _iterated(holder)) and self.resolver.cases(table)
            if not (cases and cases.rows and not cases.label) and not _counts_up(holder):
                return f"for {cases.parts[0].label if cases and cases.parts else ''}"
        elif kind == "try_statement" and inner == part(holder, "body"):
            handlers = (each for each in children(holder) if each.type in ("except_clause", "catch_clause"))
            return "try" if any(not has_check(each) for each in handlers) else None
        elif kind == "with_statement" and inner == part(holder, "body"):
            return "try" if re.search(r"suppress|[rR]aises", text(children(holder)[0])) else None
        elif kind in FUNCTIONS and holder != self.function and holds(self.function, holder):
            return _when_called(holder, self.function)
        return None

    def _spelled(self, condition: Node | None) -> str:
        return " ".join(sorted(self.resolver.read(condition).terms)) if condition else ""


def patched_names(file: Definitions, test: Node | None = None) -> set[str]:
    """Returns the names that a file mocks for all its tests, or for this test."""
    names: set[str] = set()
    for node in _patches(file.source):
        owner = above(node, FUNCTIONS | {"decorated_definition"})
        is_shared = not owner or _FOR_ALL_TESTS.search(_heading(owner))
        if is_shared or (test and owner and (holds(owner, test) or holds(test, node))):
            given = arguments(node)[:2] if node.type in CALLS else children(node)[:1]
            names.update(word for each in given for word in re.findall(r"\w+", text(each))[-1:])
            modules = set(map(text, given[:1]))
            names.update(name for module, name in file.imported.values() if module in modules)
    return names


def _heading(function: Node) -> str:
    """Returns a function's name, its decorators, and the call that it is handed to."""
    call = function.parent and function.parent.parent
    return " ".join([name_of(function), *map(text, decorators(function)), callee(call) if call else ""])


@lru_cache(maxsize=16)
def _patches(source: Source) -> list[Node]:
    calls = [call for call in source.all(CALLS) if _PATCHES.search(callee(call))]
    return calls + [node for node in source.all(ASSIGNMENTS) if re.match(r"(?!self)\w+\.\w+ = ", text(node))]


def _is_reworded(sentence: str, terms: frozenset[str]) -> bool:
    """True if one of the terms is this sentence with a word or so changed, as a case's title or a typo is."""
    is_sentence = sentence.count(" ") >= 3 and len(sentence) < 300
    similar = difflib.get_close_matches(sentence, terms, cutoff=0.85) if is_sentence else []
    return any(each.count(" ") >= sentence.count(" ") for each in similar)


def _when_called(function: Node, test: Node) -> str | None:
    """Returns why a function inside a test may never run, or None."""
    holder = function.parent
    if holder and holder.type in ("arguments", "argument_list") and holder.parent:
        name = callee(holder.parent)
        return None if _CALLS_BACK.fullmatch(name) else f"callback of {name.rpartition('.')[2]}"
    name = name_of(function)
    return "unused" if name and len(re.findall(rf"\b{re.escape(name)}\b", text(test))) < 2 else None


def _iterated(loop: Node) -> Node | None:
    clause = next((each for each in children(loop) if each.type in ("range_clause", "for_clause")), loop)
    return part(clause, "right") or part(clause, "value") or part(clause, "condition")


def _counts_up(loop: Node) -> bool:
    return bool(re.search(r"(range[( ]|< ?|\b0\.\.=?)[1-9]\d*\)?$", text(_iterated(loop))))


def _without_order(assertion: Node) -> str:
    return _ORDERING.sub("", text(assertion))
