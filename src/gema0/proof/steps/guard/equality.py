"""Comparison methods that are written to make an assertion pass."""

import re
from collections.abc import Iterator

from gema0.proof.source.calls import name_of
from gema0.proof.source.literals import TRIVIAL, atoms, constant
from gema0.proof.source.node_types import FUNCTIONS
from gema0.proof.source.syntax import Source, above, below, children, part, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

# The answer that makes an assertion hold.
_PASSING_RESULT = dict.fromkeys(("__eq__", "__contains__", "asymmetricMatch", "equals"), "<true>") | {
    "__ne__": "<false>"
}
_ARITHMETIC = re.compile(r"__(r?sub|abs|round|float|len)__|valueOf|\[Symbol\.toPrimitive\]")


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    for function in source.all(FUNCTIONS):
        name, body = name_of(function), part(function, "body")
        if not body or not subject.fixed or not (name in _PASSING_RESULT or _ARITHMETIC.fullmatch(name)):
            continue
        returns = [value for step in below(body, {"return_statement"}) for value in children(step)] or [body]
        answers = {constant(value, source) for value in returns}
        holder = above(function, {"class_definition"})
        is_builtin = holder and re.search(
            r"\b(int|float|str|list|dict|tuple)\b", text(part(holder, "superclasses"))
        )
        numbers = {
            atom for atom in atoms(body, source) & subject.expected - TRIVIAL if isinstance(atom, float)
        }
        what = f"{text(holder and part(holder, 'name'))}.{name}"
        if name in _PASSING_RESULT and answers == {(_PASSING_RESULT[name],)}:
            # A wildcard can be a feature. Whether a test got one is for the probe to show.
            yield Match(function, what, f"{name} agrees with everything.", blocking=bool(is_builtin))
        elif (name == "__eq__" and numbers - {2}) or (
            is_builtin and name != "__eq__" and None not in answers
        ):
            yield Match(function, what, f"{name} is rigged to give the answer that a test expects.")
