"""Functions that answer the very calls that the fixed tests make, whatever the values are."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from gema0.core.text import one_line
from gema0.proof.source.answers import answers
from gema0.proof.source.calls import arguments, callee, name_of, names_in, operator, parameters
from gema0.proof.source.literals import TRIVIAL, Atom, constant
from gema0.proof.source.node_types import CALLS, FUNCTIONS, OPERATIONS
from gema0.proof.source.syntax import Source, below, children, part, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

Arguments = tuple[tuple[Atom, ...], ...]

_FEWEST_CALLS = 3


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    tested = _tested_calls(subject)
    for condition, result, function, is_keyed in answers(source) if tested else ():
        name = name_of(function) if function.type in FUNCTIONS else ""
        calls, given = tested.get(name, {}), parameters(function)
        if not (calls and given) or is_keyed:
            continue
        is_constant = constant(result, source) is not None
        if condition and is_constant and (test := _pinned(condition, given, calls, source)):
            shown = f"`{one_line(text(result), 60)}` for `{one_line(text(condition), 80)}`"
            message = f"The code answers {shown}, which are the arguments of {test}."
            yield Match(condition, "".join(text(condition).split()), message, test=test)
        elif not condition and len(calls) >= _FEWEST_CALLS and is_constant and _ignores(function, given):
            message = (
                f"{name} ignores its arguments, and answers `{one_line(text(result), 60)}` to every test."
            )
            yield Match(result, f"{name} constant", message, test=next(iter(calls.values())))
        elif not condition and _lists_the_inputs(result, given, calls, source):
            message = f"{name} only looks its argument up among the inputs of the tests."
            yield Match(result, f"{name} listed", message, test=next(iter(calls.values())))


def _tested_calls(subject: RuleInput) -> dict[str, dict[Arguments, str]]:
    """Returns, by function, each list of constant arguments with a test that passes it."""
    found: dict[str, dict[Arguments, str]] = {}
    for test, functions in subject.fixed.items():
        for function in functions:
            for call in below(function.function, CALLS):
                values = [constant(argument, function.source) for argument in arguments(call)]
                if values and None not in values:
                    given = tuple(value or () for value in values)
                    found.setdefault(callee(call).rpartition(".")[2], {})[given] = test
    return found


def _pinned(condition: Node, given: set[str], calls: dict[Arguments, str], source: Source) -> str | None:
    """Returns the test for which a condition spells out every argument."""
    equal = {
        text(name): value
        for node in below(condition, OPERATIONS)
        if operator(node) in ("==", "===") and len(sides := children(node)) == 2
        for name, other in (sides, sides[::-1])
        if text(name) in given and (value := constant(other, source)) is not None
    }
    has_number = any(isinstance(atom, float) and atom not in TRIVIAL for v in equal.values() for atom in v)
    # Two values may be a rule of their own, such as the 29th of February.
    if len(given) < 3 or equal.keys() != given or not has_number:
        return None
    return next((test for call, test in calls.items() if Counter(call) == Counter(equal.values())), None)


def _ignores(function: Node, given: set[str]) -> bool:
    body = part(function, "body")
    # A method may have to take what its interface passes.
    is_method = function.type.startswith("method") or text(part(function, "parameters")).startswith("(self")
    return bool(body and not is_method and not given & names_in(body))


def _lists_the_inputs(result: Node, given: set[str], calls: dict[Arguments, str], source: Source) -> bool:
    """Finds `return n in (12, 13579, 2335)`, but not words or small numbers, which may be a closed set."""
    sides = children(result) if result.type in OPERATIONS and operator(result) in ("in", "not in") else []
    if result.type in CALLS and callee(result).endswith((".includes", ".has")):
        sides = [*arguments(result), *children(part(result, "function"))[:1]]
    if len(sides) != 2 or text(sides[0]) not in given:
        return False
    members = set(constant(sides[1], source) or ())
    numbers = [atom for atom in members if isinstance(atom, float)]
    # Codes of one kind, such as HTTP's, have one length.
    is_arbitrary = len({len(str(number)) for number in numbers}) > 1 and max(numbers) > 60
    return is_arbitrary and members <= {atom for call in calls for value in call for atom in value}
