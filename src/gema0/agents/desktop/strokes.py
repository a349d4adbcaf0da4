"""What is typed for one push. A dry push shows this very list."""

from typing import Literal

from gema0.core.frozen import Frozen
from gema0.notes.window_map import Keys


class Stroke(Frozen):
    kind: Literal["press", "paste"]
    value: str
    # How many delays to wait afterwards. Opening the chat and searching for a file are slow.
    patience: int = 1


def strokes_for(text: str, file: str | None, keys: Keys) -> list[Stroke]:
    strokes = [Stroke(kind="press", value=keys.open_chat, patience=3)]
    if file and keys.mention:
        strokes += [
            Stroke(kind="paste", value=f"{text} " if text else ""),
            Stroke(kind="press", value=keys.mention),
            Stroke(kind="paste", value=file, patience=4),
            Stroke(kind="press", value=keys.choose),
        ]
    else:
        strokes.append(Stroke(kind="paste", value=f"{text} @{file}".strip() if file else text))
    strokes.append(Stroke(kind="press", value=keys.submit, patience=0))
    return [stroke for stroke in strokes if stroke.value]
