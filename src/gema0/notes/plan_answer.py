"""Reads the plan items that an architect proposes."""

import json
import re
from contextlib import suppress

from pydantic import ConfigDict, Field

from gema0.core.errors import InputError
from gema0.core.fields import Prose, Sentences, Title
from gema0.core.frozen import Frozen
from gema0.core.project import Priority
from gema0.notes.typed import listed, parsed

MOST_PROPOSED = 100
_OPENING = re.compile(r'\{\s*"items"|\[\s*\{', re.IGNORECASE)
FORM = """\
```json
{"items": [
  {"title": "Store invoices", "description": "What to do, and its acceptance criteria.", "priority": "high"},
  {"title": "List invoices", "description": "...", "depends_on": [1], "checks": ["pytest -k invoices"]}
]}
```"""


class Proposed(Frozen):
    model_config = ConfigDict(extra="ignore")

    title: Title
    description: Prose = ""
    priority: Priority = "medium"
    depends_on: list[int] = Field([], max_length=MOST_PROPOSED)  # Places in the list, from 1.
    checks: Sentences = []


def parse_plan(answer: str) -> list[Proposed]:
    """The last list of items in the answer, whatever is said around it. Raises InputError."""
    entries, decoder, end = None, json.JSONDecoder(), 0
    for start in [match.start() for match in _OPENING.finditer(answer)][:200]:
        if start >= end:
            with suppress(ValueError, RecursionError):
                document, end = decoder.raw_decode(answer, start)
                entries = listed(document, "items", "The answer")
    if not entries or len(entries) > MOST_PROPOSED:
        raise InputError(
            f'The answer must hold JSON like {{"items": [...]}}, with 1 to {MOST_PROPOSED} items.'
        )
    proposed = [parsed(Proposed, entry, f"Item {number}") for number, entry in enumerate(entries, 1)]
    for number, item in enumerate(proposed, 1):
        if not all(0 < place < number for place in item.depends_on):
            raise InputError(f"Item {number} may depend only on items that come before it.")
    return proposed
