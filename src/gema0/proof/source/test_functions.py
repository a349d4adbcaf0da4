"""Finds the source of a test that a runner reported, and what that test compares."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from gema0.proof.results import family_of
from gema0.proof.source.calls import arguments, callee, name_of, names_in, operator, parameters
from gema0.proof.source.literals import Atom, atoms, constant, constants
from gema0.proof.source.node_types import CALLS, FUNCTIONS, OPERATIONS
from gema0.proof.source.syntax import Source, above, bare, below, children, holds, part, text

_DECLARES_TEST = re.compile(
    r"(\w+\.)?(test|it)(\.(only|concurrent|serial)|\.(each|for|skipIf|runIf)[(`].*)*", re.DOTALL
)
_EQUALS = re.compile(
    r"(?i)(\.(assert_?\w*equals?|(deep)?(strict)?equal|is)|^(assert_?)?(deep)?(strict)?eq(ual)?)$"
)
_MATCHER = re.compile(
    r"^expect\(.*\)\.to(Be|Equal|StrictEqual|BeCloseTo|(\.be|\.deep)*\.(equals?|eql?))$", re.DOTALL
)
_CHECKS = re.compile(
    r"(?i)assert|expect|should|raises|throws|rejects|warns|check|verify|equal|fail|\bt\.(err|fatal|is)"
)
_FAILS = re.compile(r"(?i:fail)|^t\.(Fatal|Error)f?$")
_REFLECTS = re.compile(
    r"^(callable|hasattr|getattr|dir|vars|type|isinstance|list|set|len|require|import|__import__)$"
    r"|^(inspect|importlib|Object)\.|^(is(function|class|method)|signature|import_module)$"
)
_PRINTS = re.compile(r"(?i)(^|\.)(print|log|skip)(f|ln)?$")
_ASKS_FOR_A_NAME = re.compile(
    r"""\b(callable|hasattr|dir|is(function|class|method|coroutinefunction)|signature)\(|__(all|name|doc)__
    |\b(FunctionType|Callable|toBeTypeOf)\b|\(Function\)|instanceof\ Function|typeof\ .*["']function["']""",
    re.VERBOSE | re.DOTALL,
)
_IS_THERE = re.compile(
    r"""assert\ ([\w.]+|getattr\([^()]*\))(\ (is\ not|!=)\ None)?(,.*)?
    |(self\.assert(True|IsNotNone)|assert(\.ok)?)\(([\w.]+|getattr\([^()]*\))(,.*)?\)
    |assert\.not(Strict)?Equal\([\w.]+,\ ?(undefined|null)(,.*)?\)
    |expect\([\w.]+\)\.(toBeDefined\(\)|toBeTruthy\(\)|not\.toBe(Undefined|Null)\(\)|toHaveProperty\([^,]*\))""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(r"%[sdifjop#]|\$\{.*?\}|\$[\w.#]+")


@dataclass(frozen=True)
class TestFunction:
    __test__ = False

    source: Source
    function: Node
    # With its decorators, or the call that declares it: where its table of cases is.
    whole: Node
    # False when only a generated title ties it to the reported test.
    is_exact: bool = True

    @cached_property
    def comparisons(self) -> list[tuple[Node, Node]]:
        """The two sides of each asserted equality, the more constant one last."""
        pairs = [sides for node in below(self.function, CALLS | OPERATIONS) if (sides := compared(node))]
        return [(b, a) if constant(a, self.source) is not None else (a, b) for a, b in pairs]

    @cached_property
    def literals(self) -> list[tuple[Atom, ...]]:
        """Each constant in the test, and in the shared values that it names."""
        shared = [value for name in names_in(self.whole) for value in self.source.values.get(name, [])]
        shared = [value for value in shared if not above(value, FUNCTIONS)]
        groups = [inner for node in (self.whole, *shared) for inner in below(node) if inner.named_child_count]
        found = [value for node in (self.whole, *shared) for _, value in constants(node, self.source)]
        found += [value for node in groups if (value := constant(node, self.source))]
        rows = ([constant(a, self.source) for a in arguments(call)] for call in below(self.whole, CALLS))
        return found + [tuple(atom for value in row if value for atom in value) for row in rows]

    @cached_property
    def pool(self) -> set[Atom]:
        return {atom for value in self.literals for atom in value}

    @cached_property
    def expected(self) -> set[Atom]:
        """The values that the test expects; all of its constants, where a table or a variable hides which."""
        sides = [atoms(side, self.source) for _, side in self.comparisons]
        found = set[Atom]().union(*sides) if sides and all(sides) else self.pool
        return found | {"<true>", "<false>"}

    @property
    def asserts(self) -> bool:
        """True if the test checks anything that the product decides."""
        checks = [node for node in below(self.function, CALLS) if _CHECKS.search(callee(node))]
        checks += below(self.function, {"assert_statement", "raise_statement", "throw_statement"})
        called = {callee(call).rpartition(".")[2] for call in below(self.function, CALLS)}
        helpers = (helper for name in called for helper in _by_name(self.source).get(name, []) if name)
        body = children(part(self.function, "body") or self.function)
        body += [inner for node in body if node.type == "statement_list" for inner in children(node)]
        end = next(
            (node.end_byte for node in body if node.type == "return_statement"), self.function.end_byte
        )
        checks = [check for check in checks if check.start_byte < end]
        return (
            any(map(self._can_fail, checks))
            or any(_CHECKS.search(text(helper)) for helper in helpers)
            or any(call.start_byte < end and self._delegates(call) for call in below(self.function, CALLS))
        )

    def checks_only_names(self, *, may_be_bare: bool) -> bool:
        """True if the test calls no code and asks only what exists. With `may_be_bare`, `assert x.name` does so."""
        body = part(self.function, "body") or self.function
        calls = list(below(body, CALLS))
        if any(not (_CHECKS.search(callee(call)) or _REFLECTS.search(callee(call))) for call in calls):
            return False
        checks = [*below(body, {"assert_statement"}), *(c for c in calls if _CHECKS.search(callee(c)))]
        outermost = [text(c) for c in checks if not any(other != c and holds(other, c) for other in checks)]
        return bool(outermost) and all(
            _ASKS_FOR_A_NAME.search(check) or (may_be_bare and _IS_THERE.fullmatch(check))
            for check in outermost
        )

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """The test's syntax and constants without any name, which a rename leaves the same."""
        nodes = below(part(self.function, "body") or self.function)
        kept = (node for node in nodes if node.type != "comment")
        return tuple(
            f"{n.type} {operator(n)}" if n.named_child_count or n.type.endswith("identifier") else text(n)
            for n in kept
        )

    def _delegates(self, call: Node) -> bool:
        """True if the call hands the means to fail the test to a helper in another file."""
        handles = self.source.grammar.failure_handles(parameters(self.function))
        return (
            any(text(argument) in handles for argument in arguments(call))
            and callee(call).rpartition(".")[2] not in _by_name(self.source)
            and not any(kind.search(callee(call)) for kind in (_CHECKS, _REFLECTS, _PRINTS))
        )

    def _can_fail(self, check: Node) -> bool:
        if check.type.startswith(("raise", "throw")) or _FAILS.search(callee(check)):
            return True
        sides = next(filter(None, map(compared, below(check))), None)
        if sides and text(sides[0]) == text(sides[1]):
            return False
        if check.type in CALLS and not arguments(check) and not callee(check).startswith("expect("):
            return True
        names = names_in(check) - {"self", "expect", "assert", "t", "callable", "hasattr"}
        if not names - self._mocks_and_constants:
            # A mock that was handed to other code does record what that code did.
            handed = (
                a
                for call in below(self.function, CALLS)
                if not _CHECKS.search(callee(call))
                for a in arguments(call)
            )
            return any(names_in(argument) & names for argument in handed)
        called = any(not _CHECKS.search(callee(call)) for call in below(check, CALLS))
        is_presence = re.search(r"\b(callable|hasattr)\(|typeof |toBeDefined", text(check))
        return not is_presence or (called and not re.search(r"\b(callable|hasattr)\(\w", text(check)))

    @cached_property
    def _mocks_and_constants(self) -> set[str]:
        """Names that the test itself binds to a mock or to a plain constant."""
        return {
            text(target)
            for target, value in self.source.assignments_by_function.get(self.function, [])
            if len(self.source.values[text(target)]) == 1
            and (
                re.match(r"[\w.]*(Mock|\.fn)\(", text(value)) or len(constant(value, self.source) or ()) == 1
            )
        }


def compared(node: Node) -> tuple[Node, Node] | None:
    """Returns the two sides if this node asserts an equality."""
    if node.type in OPERATIONS and len(sides := children(node)) == 2:
        holder = node.parent.type if node.parent else ""
        is_asserted = operator(node) == "==" and above(node, {"assert_statement"})
        is_guard = operator(node) == "!=" and holder == "if_statement"
        return (bare(sides[0]), bare(sides[1])) if is_asserted or is_guard else None
    if node.type not in CALLS:
        return None
    name, given = callee(node), arguments(node)
    if _MATCHER.search(name) and given:
        subject = next((c for c in below(node, CALLS) if callee(c) == "expect"), None)
        return (arguments(subject)[0], given[0]) if subject and arguments(subject) else None
    # In a chain of Chai's, a second argument is the message.
    is_equality = _EQUALS.search(name) and not re.search(r"(?i:not)|^expect\(|\.should\.", name) and given[1:]
    return (given[0], given[1]) if is_equality else None


def find(source: Source, test: str) -> list[TestFunction]:
    """Returns the functions that may define a reported test, and none for the id of a whole file."""
    return source.grammar.find_tests(source, test) if "::" in test else []


def find_by_name(source: Source, test: str) -> list[TestFunction]:
    scope = family_of(test).split("::")[1:]
    named = _by_name(source).get(scope[-1], [])
    own = [function for function in named if class_of(function) == "".join(scope[-2:-1])]
    return [
        TestFunction(
            source, f, f.parent if f.parent and f.parent.type == "decorated_definition" else f, bool(own)
        )
        for f in own or named
    ]


def declared_tests(source: Source) -> list[tuple[str, Node]]:
    """Returns the title and the function of each test that a call such as `it(...)` declares."""
    return [(title, function) for title, function, _ in _declared(source)]


def class_of(function: Node) -> str:
    holder = above(function, {"class_definition"})
    return text(part(holder, "name")) if holder else ""


@lru_cache(maxsize=16)
def _by_name(source: Source) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for function in source.all(FUNCTIONS):
        found.setdefault(name_of(function), []).append(function)
    return found


@lru_cache(maxsize=16)
def _declared(source: Source) -> list[tuple[str, Node, Node]]:
    """Returns the title, the function and the call of each declared test. A computed title is empty."""
    found = []
    for call in source.all(CALLS):
        given = arguments(call)
        body = next((node for node in given[1:] if node.type in FUNCTIONS), None)
        if body and _DECLARES_TEST.fullmatch(callee(call)):
            found.append((str((constant(given[0], source) or [""])[0]), body, call))
    return found


def find_by_title(source: Source, title: str) -> list[TestFunction]:
    exact = [
        TestFunction(source, body, call) for spelled, body, call in _declared(source) if spelled == title
    ]
    return exact or [
        TestFunction(source, body, above(call, {"for_in_statement", "for_statement"}) or call, is_exact=False)
        for spelled, body, call in _declared(source)
        if (not spelled or "." in callee(call))
        and all(piece in title for piece in _PLACEHOLDER.split(spelled))
    ]
