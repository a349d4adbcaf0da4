"""auto_push.json: rules that turn a changed note into a push."""

import hashlib
import re
import unicodedata
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import Field

from gema0.core.fields import AnyCase
from gema0.core.frozen import Frozen
from gema0.core.push import Priority
from gema0.notes.typed import listed, parsed, read_json
from gema0.notes.window_map import Words, find_file

AUTO_PUSH = "auto_push.json"


class Rule(Frozen):
    pattern: Words
    target: Words
    message: str = Field("{file} has changed. Read it.", min_length=1, max_length=10_000)
    priority: Annotated[Priority, AnyCase] = "medium"
    cooldown_ms: int = Field(0, ge=0, le=86_400_000)
    enabled: bool = True

    @property
    def glob(self) -> str:
        """The pattern without what people write before a note's name."""
        return re.sub(r"^@?(\*\*/|\./|\.gema0/)*", "", unicodedata.normalize("NFC", self.pattern).lower())

    def matches(self, name: str) -> bool:
        """True if the rule is on, and fits the note's name with or without its .md."""
        name = unicodedata.normalize("NFC", name).lower()
        return self.enabled and any(fnmatchcase(each, self.glob) for each in (name, name.removesuffix(".md")))

    def key_for(self, name: str) -> str:
        return (
            "rule "
            + hashlib.sha256(f"{self.pattern} {self.target} {self.message} {name}".encode()).hexdigest()
        )


def load_rules(notes: Path, home: Path) -> list[Rule]:
    path = find_file(AUTO_PUSH, notes, home)
    return parse_rules(read_json(path), path) if path else []


def parse_rules(document: object, path: Path) -> list[Rule]:
    entries = listed(document, "rules", str(path))
    return [parsed(Rule, entry, f"{path}, rule {number}") for number, entry in enumerate(entries, 1)]
