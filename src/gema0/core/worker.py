"""A worker, as the others see it."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from gema0.core.fields import Record

Label = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[\w][\w.:/-]{0,99}\s*$")
]
DESKTOP = "desktop"
AGENT, HOME = "agent:", "home:"


class Worker(Record):
    name: str
    labels: list[str]
    capacity: int
    version: str
    running: int = 0
    # A worker that is `lost` has missed its heartbeats for as long as a lease lasts.
    health: Literal["healthy", "draining", "lost"] = "healthy"
    seen_at: float = 0
