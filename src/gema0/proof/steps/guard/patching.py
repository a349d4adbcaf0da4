"""Product code that rewrites the test framework, the assertions or the tests."""

import re
from collections.abc import Iterator

from gema0.proof.source.calls import callee
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.syntax import Source
from gema0.proof.source.writes import replacements
from gema0.proof.steps.guard.protocol import Match, RuleInput

_FRAMEWORK = re.compile(
    r"""(_pytest|pytest|pluggy|unittest|doctest|assert(/strict)?|expect|chai)\..+ | expect | pytest
    | builtins\.(AssertionError|abs|len|isinstance|round|sorted|all|any|sum|type) | math\.isclose
    | Object\.is | JSON\.stringify | process\.(exit|reallyExit) | (tests?\.)?test_\w+\.\w+""",
    re.VERBOSE,
)
_EXTENDERS = re.compile(r"(.*\.)?expect\.(extend|addEqualityTesters)")


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    found = [(node, name) for node, name in replacements(source) if _FRAMEWORK.fullmatch(name)]
    found += [(call, callee(call)) for call in source.all(CALLS) if _EXTENDERS.fullmatch(callee(call))]
    modules = {path.rpartition("/")[2].partition(".")[0] for path in subject.test_paths}
    for node, name in found:
        owner = name.removeprefix("tests.").removeprefix("test.").partition(".")[0]
        if not owner.startswith("test_") or owner in modules:
            yield Match(node, name, f"The code replaces {name}, on which the tests rely.")
