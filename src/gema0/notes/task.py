"""A file in the folder queue: a task, or a proposal for one that is running."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator

from gema0.core.errors import InputError
from gema0.core.fields import AnyCase
from gema0.core.frozen import Frozen
from gema0.core.push import Priority
from gema0.core.text import one_line, printable
from gema0.notes.queue import without_outcome
from gema0.notes.typed import parsed, plain_key
from gema0.workspace.files import read_typed

LARGEST_TASK = 256 * 1024
_LARGEST_FRONT_MATTER = 8 * 1024
_MOST_BRACKETS = 100  # The parser slows down with the square of the depth.
# A title may stand above it.
_FRONT_MATTER = re.compile(
    r"\A\s*+(?P<title>#[^\n]*\n)?\s*+---++[ \t]*+\n(?P<yaml>\s*+[\w -]++:.*?\n)---+[ \t]*(?:\n|\Z)", re.DOTALL
)
_SYNONYMS = {"check": "checks"}  # People copy the spelling of --check.
_COMMENTARY = ("title", "date", "tags", "created")


class Task(Frozen):
    text: str
    kind: Annotated[Literal["task", "proposal"], AnyCase] = "task"
    priority: Annotated[Priority, AnyCase] = "medium"
    checks: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ()
    agent: str | None = None
    author: str | None = None
    run: str | None = None  # For a proposal: the run, or the file of the task. Needless when only one runs.


def read_task(path: Path) -> Task:
    text = without_outcome(printable(read_typed(path, LARGEST_TASK)))
    fields: dict[str, Any] = {}
    if found := _FRONT_MATTER.match(text):
        fields = _front_matter(found["yaml"], path.name)
        text = (found["title"] or "") + text[found.end() :]
    elif re.match(r"\s*+---++[ \t]*+\n\s*+[\w -]++:", text):
        raise InputError(f"{path.name}: its front matter is not closed. End it with a line of ---.")
    title = fields.get("title")
    text = f"{title}\n\n{text.strip()}".strip() if isinstance(title, str) else text.strip()
    if not text:
        raise InputError(f"{path.name} does not say what to do. Write the goal under its front matter.")
    fields = {key: value for key, value in fields.items() if key not in _COMMENTARY and value != ""}
    if "run" in fields or path.stem.lower().startswith("proposal"):
        fields.setdefault("kind", "proposal")
    return parsed(Task, {**fields, "text": text}, path.name)


def _front_matter(source: str, name: str) -> dict[str, Any]:
    if len(source) > _LARGEST_FRONT_MATTER:
        raise InputError(f"{name}: its front matter is longer than 8 KiB. Shorten it.")
    if source.count("[") + source.count("{") > _MOST_BRACKETS:
        raise InputError(f"{name}: its front matter has more than {_MOST_BRACKETS} brackets. Simplify it.")
    try:
        # Every value stays text, so the check `true` or the author `no` is not taken for a boolean.
        table = yaml.load(source.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"{name}: its front matter is not valid YAML ({one_line(str(error), 160)}). "
            "Put a value that holds a colon in quotes."
        ) from None
    if not isinstance(table, dict):
        raise InputError(f"{name}: its front matter needs a space after each colon, as in `priority: high`.")
    return {_SYNONYMS.get(plain_key(key), plain_key(key)): value for key, value in table.items()}
