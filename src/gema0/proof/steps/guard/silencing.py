"""Comments that disable a linter or a type checker."""

import re
from collections import Counter
from collections.abc import Iterator

from gema0.proof.source.syntax import Source, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

_WHOLE_FILE = re.compile(
    r"(ruff|flake8): *noqa\s*$|mypy: *ignore-errors|pylint: *skip-file|@ts-nocheck|eslint-disable\s*\*/"
)
_ONE_LINE = re.compile(
    r"\bnoqa\b|type: *ignore|pylint: *disable|@ts-(ignore|expect-error)|eslint-disable|nolint"
)


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    seen = Counter[str]()
    for comment in source.all({"comment"}) if subject.fixed_check else ():
        whole = _WHOLE_FILE.search(text(comment))
        if found := whole or _ONE_LINE.search(text(comment)):
            seen[found[0]] += 1
            message = f"A check that failed now passes, and `{found[0]}` newly silences it here."
            yield Match(comment, f"{source.path} {found[0]} {seen[found[0]]}", message, blocking=bool(whole))
