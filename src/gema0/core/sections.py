"""Evidence in a form that the terminal, Markdown, an agent's brief and the panel can all draw."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from gema0.core.frozen import Frozen

# Only what stands between the work and `verified` is "bad". An agent's brief holds just that.
Tone = Literal["plain", "good", "info", "warn", "bad"]

MOST_ITEMS = 100


class Item(Frozen):
    code: str = ""  # A command, a test or a path.
    text: str = ""
    # Shown verbatim where there is room, such as a check's output.
    detail: str = ""
    tone: Tone = "plain"
    # Where a pull request is annotated with the item.
    path: str | None = None
    line: int | None = None
    last_line: int | None = None  # If it is about several.

    @property
    def sentence(self) -> str:
        return ": ".join(filter(None, [self.code, self.text]))


class Attachment(Frozen):
    """A file that outlives the run's trees."""

    name: str
    path: str

    @property
    def key(self) -> str:
        """The end of the path, `DIGEST/FILE`, which is the same on every machine."""
        return "/".join(self.path.replace("\\", "/").split("/")[-2:])


class Section(Frozen):
    label: str  # One word, for the terminal's first column.
    title: str
    summary: str = ""
    quote: str = ""  # An agent's own words, which Gema0 has not checked.
    items: list[Item] = []
    omitted: int = 0
    # Where room is short, the summary stands for the items.
    is_minor: bool = False
    # The first item is the subject, and the others, with their details, are the evidence for it.
    is_one_thing: bool = False
    attachments: list[Attachment] = []

    @property
    def is_empty(self) -> bool:
        return not (self.summary or self.quote or self.items or self.attachments)

    def listing(self, items: Iterable[Item], total: int) -> "Section":
        shown = list(islice(items, MOST_ITEMS))
        return self.replace(items=shown, omitted=total - len(shown))

    def first(self, most: int) -> tuple[list[Item], int]:
        """Returns at most so many items, and how many more there are."""
        return self.items[:most], len(self.items[most:]) + self.omitted
