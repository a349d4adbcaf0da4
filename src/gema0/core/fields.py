"""The kinds of value that people and programs send, each with its limit."""

import secrets
import time
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from gema0.core.frozen import Frozen

T = TypeVar("T")
_ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
_NO_NUL = r"^[^\x00]*$"  # Postgres cannot store one.

Id = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=_ONE_LINE)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_ONE_LINE)
]
Title = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=_NO_NUL)
]
Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=16_000, pattern=_NO_NUL)
]
Prose = Annotated[str, StringConstraints(max_length=50_000, pattern=_NO_NUL)]
Location = Annotated[str, StringConstraints(max_length=4096, pattern=_ONE_LINE)]
Sentences = Annotated[
    list[Sentence],
    Field(max_length=200),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Names = Annotated[list[Name], Field(max_length=200), AfterValidator(lambda names: list(dict.fromkeys(names)))]


def spelled(**synonyms: str) -> BeforeValidator:
    """Takes one of a fixed set of words in any letter case, or another word for it."""

    def plain(value: object) -> object:
        word = value.strip().lower() if isinstance(value, str) else None
        return value if word is None else synonyms.get(word, word)

    return BeforeValidator(plain)


def new_id() -> str:
    """Ids sort by age, so that one is also a list's cursor."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(4)}"


class Record(Frozen):
    id: str = Field(default_factory=new_id)
    created_at: float = Field(default_factory=time.time)


class Change(Frozen):
    """A request that changes only the fields that it names. Its defaults mean nothing."""

    def named(self, *, but: tuple[str, ...] = ()) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set if name not in but}


class Paging(Frozen):
    cursor: Id | None = None
    limit: int = Field(100, ge=1, le=2000)


class Page(Frozen, Generic[T]):
    items: list[T]
    next: str | None = None
