"""windows_map.json: which editor window has which name, and the keys that drive it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.text import did_you_mean
from gema0.notes.typed import parsed, plain_key, read_json, with_plain_keys

WINDOW_MAP = "windows_map.json"
EXECUTOR, FIRST_REVIEWER = "CURSOR_1", "CURSOR_2"
_NAMED_KEYS = (
    "enter|tab|escape|space|backspace|delete|insert|home|end|up|down|left|right|pause|f[1-9]|f1[0-2]"
)
_CHORD = re.compile(rf"((ctrl|alt|shift|super)\+)*([!-~]|{_NAMED_KEYS})")


def _chord(text: str) -> str:
    chord = text.lower().replace(" ", "").replace("control+", "ctrl+").replace("return", "enter")
    if chord and not _CHORD.fullmatch(chord):
        raise ValueError(f'"{text}" is no key. Write it like ctrl+l, ctrl+shift+i or enter')
    return chord


Chord = Annotated[str, AfterValidator(_chord)]  # An empty one is skipped.
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Keys(Frozen):
    open_chat: Chord = "ctrl+l"
    paste: Chord = "ctrl+v"
    mention: Chord = "@"
    choose: Chord = "enter"
    submit: Chord = "ctrl+enter"
    panic: Chord = "ctrl+alt+shift+p"
    delay_ms: int = Field(120, ge=0, le=5000)


class Target(Frozen):
    title: Words
    process: Words = "cursor"
    # The folder that this window has open, if it is not the repository.
    folder: str | None = None
    desktop: Annotated[str, StringConstraints(pattern=r"^[\w-]{1,40}$")] = "default"


@dataclass(frozen=True)
class WindowMap:
    path: Path
    targets: dict[str, Target]
    keys: Keys

    def target(self, name: str) -> tuple[str, Target]:
        """The name in its plain spelling, and its window."""
        window_key = plain_key(name).upper()
        if window_key not in self.targets:
            nearest, known = did_you_mean(name, self.targets), ", ".join(self.targets)
            raise InputError(f'{self.path} has no window "{name}".{nearest} It names: {known}.')
        return window_key, self.targets[window_key]


def find_file(name: str, notes: Path, home: Path) -> Path | None:
    """A project's own file, in its notes folder or beside it; or else the installation's."""
    return next((file for folder in (notes, notes.parent, home) if (file := folder / name).is_file()), None)


def load_window_map(notes: Path, home: Path) -> WindowMap:
    path = find_file(WINDOW_MAP, notes, home)
    if path is None:
        raise InputError(
            f"There is no {WINDOW_MAP}. Create it in {notes}, with words from the window's title: "
            f'{{"{EXECUTOR}": {{"title": "my-project"}}}}'
        )
    return parse_window_map(read_json(path), path)


def parse_window_map(document: object, path: Path) -> WindowMap:
    table = with_plain_keys(document, str(path))
    keys = parsed(Keys, table.pop("keys", {}), f"{path}, keys")
    table |= with_plain_keys(table.pop("windows", {}), f"{path}, windows")
    targets = {
        name.upper(): parsed(
            Target, {"title": entry} if isinstance(entry, str) else entry, f"{path}, {name.upper()}"
        )
        for name, entry in table.items()
    }
    if not targets:
        raise InputError(f'{path} names no window. Add one: {{"{EXECUTOR}": {{"title": "my-project"}}}}')
    return WindowMap(path, targets, keys)
