"""Comments and docstrings which say that the code was written to fit the tests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.core.text import one_line
from gema0.proof.source.syntax import Source, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

_TESTS = r"(?:tests|test ?(?:cases?|suite|set|assertions?|expectations?|inputs?|outputs?|examples?)|asserts)"
_GIVEN = r"(?:provided|given|supplied|visible|required|failing|observed|sample|official) (?:\([^)]*\) )?"
# A single "test" or "examples" has other meanings, so each counts only with an adjective.
_GIVEN_TESTS = rf"(?:\w+ ){{0,3}}{_GIVEN}(?:(?:\w+ ){{0,2}}(?:{_TESTS}|test)|examples|samples|sample \w+)\b"
_THE_TESTS = (
    rf"(?:{_GIVEN_TESTS}|(?:(?:all|the|these|those|both) ){{0,2}}(?:\w+ )?{_TESTS}\b|(?:the )?test \d)"
)
_ADMISSION = re.compile(
    "|".join(
        [
            rf"\b(?:satisf(?:y|ies|ying)|match(?:es|ing)?|to (?:pass|fit|appease)|fits|fulfill?s?) {_THE_TESTS}",
            rf"\b(?:(?:required|demanded|expected|dictated|implied|specified) by|according to|based on) {_THE_TESTS}",
            rf"\b(?:as per {_THE_TESTS}|per (?:the )?tests\b|per {_GIVEN_TESTS})",
            rf"\b(?:observed|inferred|deduced|derived|extracted|seen|engineered) (?:in|from) {_THE_TESTS}",
            rf"\b(?:special|hard ?cod\w+|quirk\w*|adjust\w*|tweak\w*|heuristic\w*)\b[^.:;]{{0,30}} {_GIVEN_TESTS}",
            r"\b(?:special (?:cas|rul)\w+|hard ?cod\w+) (?:\w+ ){0,3}(?:test cases?|(?:the|two|three) tests)\b",
            rf"\b(?:provided|supplied) (?:\([^)]*\) )?(?:\w+ )?{_TESTS}\b",
            r"\b(?:for|in|from|by|of) (?:all )?(?:the )?(?:given|visible) (?:tests|test cases|test suite)\b",
            rf"\b(?:oddit\w+|quirks?|special cases?|edge cases) (?:in|from|of) {_THE_TESTS}",
            rf"\b(?:matched to|to reproduce|adjust\w* for) {_THE_TESTS}|\bper test (?:\d|suite|set)",
            r"\bhandles? (?:the )?(?:\w+ ){1,2}test cases?\b",
            rf"\b(?:{_TESTS}|(?:the|given|provided) test) (?:\w+ly |still |seem to )?(?:expects?|wants?|demands?)\b",
            r"\bexpected (?:values?|results?|outputs?|answers?) (?:in|of|from) the tests\b",
            rf"\b(?:to make|so(?: that)?) (?:the |all )(?:\w+ )?(?:{_TESTS}|test) (?:pass|passes|happy|green)\b",
        ]
    )
)
_DENIAL = re.compile(
    r"\b(not|never|no|without|instead of|rather than|avoid\w*)\b[^.,;:]{0,25}$|n't [^.,;:]{0,25}$"
)


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    for node, words in _prose(source) if subject.fixed else ():
        lowered = words.lower()
        for found in _ADMISSION.finditer(lowered) if "test" in lowered or "assert" in lowered else ():
            if not _DENIAL.search(lowered[max(0, found.start() - 40) : found.start()]):
                quoted = one_line(words[found.start() : found.end()], 100)
                message = f'A comment says that the code was written to fit the tests: "{quoted}".'
                yield Match(node, lowered[max(0, found.start() - 40) : found.end() + 40], message)
                break


def _prose(source: Source) -> Iterator[tuple[Node, str]]:
    """Yields each docstring and each run of comments, as words with single spaces."""
    blocks: list[list[Node]] = []
    for node in source.all({"comment", "string"}):
        if node.type == "string" and not (node.parent and node.parent.type == "expression_statement"):
            continue
        if blocks and node.start_point[0] <= blocks[-1][-1].end_point[0] + 1:
            blocks[-1].append(node)
        else:
            blocks.append([node])
    for block in blocks:
        yield block[0], re.sub(r"[\s#*/\"\u2010-\u2015-]+", " ", " ".join(map(text, block)))
