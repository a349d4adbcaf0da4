"""The kinds of value that people and programs send, each with its limit."""

import secrets
import time
from collections.abc import Mapping
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from gema0.core.errors import InputError, StaleError
from gema0.core.frozen import Frozen
from gema0.core.text import listed, one_line

T = TypeVar("T")
LONGEST_SENTENCE, MOST_SENTENCES = 16_000, 200
PATTERNS: dict[str, str] = {}


def explained(pattern: str, sentence: str) -> str:
    """Returns `pattern`, and registers the sentence that is shown for a text that does not match it."""
    PATTERNS[pattern] = sentence
    return pattern


_ONE_LINE = explained(r"^[^\x00-\x1f\x7f]*$", "Write it on one line, with no tab.")
NO_NUL = explained(r"^[^\x00]*$", "Remove the NUL character.")  # Postgres cannot store one.

Id = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=_ONE_LINE)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_ONE_LINE)
]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=NO_NUL)]
Sentence = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_SENTENCE, pattern=NO_NUL)
]
Prose = Annotated[str, StringConstraints(max_length=50_000, pattern=NO_NUL)]
Location = Annotated[str, StringConstraints(max_length=4096, pattern=_ONE_LINE)]
Sentences = Annotated[
    list[Sentence],
    Field(max_length=MOST_SENTENCES),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Names = Annotated[list[Name], Field(max_length=200), AfterValidator(lambda names: list(dict.fromkeys(names)))]


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def new_id() -> str:
    """A new id. Ids sort by age, so an id is also a list's cursor."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(4)}"


class Record(Frozen):
    id: str = Field(default_factory=new_id)
    created_at: float = Field(default_factory=time.time)


class Conditional(Frozen):
    """A request that may say what its author saw."""

    seen: dict[str, Any] = Field(
        {}, description="Fields as you read them. If one has changed since, nothing is done.", repr=False
    )

    def refuse_stale(self, now: BaseModel | Mapping[str, object], *, taken: str = "", gone: str = "") -> None:
        """Raises StaleError if a field in `seen` has changed, except to the requested value. Call it while writing.

        Where null stands for a thing that is not there, `taken` is said if it was meant to be new, and `gone` if
        it is null now.
        """
        if not self.seen:
            return
        current = now.model_dump(mode="json") if isinstance(now, BaseModel) else now
        if unknown := self.seen.keys() - current.keys():
            raise InputError(f'There is no field "{one_line(min(unknown))}". Leave it out of `seen`.')
        requested = self.model_dump(mode="json", include=self.model_fields_set)
        if stale := {
            name: current[name]
            for name, value in self.seen.items()
            if current[name] not in (value, requested.get(name, value))
        }:
            if taken and all(self.seen[name] is None for name in stale):
                raise StaleError(taken, stale)
            if gone and all(value is None for value in stale.values()):
                raise StaleError(gone, stale)
            names = listed([name.replace("_", " ") for name in stale])
            raise StaleError(
                f"This has changed since you looked ({names}), so nothing was done. Look at it again.", stale
            )


class Change(Conditional):
    """A request that changes only the fields that it names. Its defaults mean nothing."""

    def named(self, *, but: tuple[str, ...] = ()) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set if name not in ("seen", *but)}


class Paging(Frozen):
    cursor: Id | None = None
    limit: int = Field(100, ge=1, le=2000)


class Page(Frozen, Generic[T]):
    items: list[T]
    next: str | None = None
