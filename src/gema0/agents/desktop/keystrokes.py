"""The keystrokes of one push. A dry push shows the same list."""

from typing import Literal

from gema0.core.frozen import Frozen
from gema0.notes.window_map import Keys


class Keystroke(Frozen):
    kind: Literal["press", "paste"]
    value: str
    # How many delays to wait afterwards. Opening the chat and searching for a file are slow.
    patience: int = 1


def keystrokes_for(text: str, file: str | None, keys: Keys) -> list[Keystroke]:
    strokes = [Keystroke(kind="press", value=keys.open_chat, patience=3)]
    if file and keys.mention:
        strokes += [
            Keystroke(kind="paste", value=f"{text} " if text else ""),
            Keystroke(kind="press", value=keys.mention),
            Keystroke(kind="paste", value=file, patience=4),
            Keystroke(kind="press", value=keys.choose),
        ]
    else:
        strokes.append(Keystroke(kind="paste", value=f"{text} @{file}".strip() if file else text))
    strokes.append(Keystroke(kind="press", value=keys.submit, patience=0))
    return [stroke for stroke in strokes if stroke.value]
