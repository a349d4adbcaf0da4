from typing import Literal

from pydantic import Field

from gema0.core.frozen import Frozen


class Notify(Frozen):
    """Whom to tell when a run or a plan comes to rest."""

    webhook: str | None = Field(None, pattern=r"^https?://\S+$")
    command: str | None = None
    on: tuple[Literal["done", "blocked"], ...] = ("done", "blocked")
