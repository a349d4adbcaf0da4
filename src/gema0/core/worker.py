"""A worker, as the others see it."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from gema0.core.fields import Record, explained

_LABEL = explained(
    r"^\s*[\w][\w.:/-]{0,99}\s*$", "A label has letters, digits, dots and dashes, such as gpu."
)
Label = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=_LABEL)]
DESKTOP = "desktop"
AGENT, HOME, ONLY = "agent:", "home:", "only:"


class Worker(Record):
    name: str
    labels: list[str]
    capacity: int
    version: str
    running: int = 0
    # A worker that is `lost` has missed its heartbeats for as long as a lease lasts.
    health: Literal["healthy", "draining", "lost"] = "healthy"
    seen_at: float = 0

    def takes_from(self, source: str) -> bool:
        """True if the worker takes runs from this source. One inside a command takes only that command's runs."""
        return all(label == ONLY + source for label in self.labels if label.startswith(ONLY))
