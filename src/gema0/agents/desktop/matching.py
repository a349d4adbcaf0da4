"""Finds the one window that a target means. Typing into the wrong one is worse than not typing."""

from collections.abc import Iterable

from rapidfuzz import fuzz, utils

from gema0.agents.desktop.screen import ScreenError, Window
from gema0.notes.window_map import Target

_MIN_SCORE = 88
_MIN_LEAD = 10


def choose(target: Target, windows: Iterable[Window]) -> Window:
    process = target.process.lower().removesuffix(".exe")
    candidates = [window for window in windows if window.process.lower().startswith(process)]
    if not candidates:
        raise ScreenError(
            f'No window belongs to a process named "{target.process}". Open the editor, or set "process".'
        )
    ranked = sorted(((_similarity(target.title, w.title), w) for w in candidates), key=lambda pair: -pair[0])
    best = ranked[0][0]
    if best < _MIN_SCORE:
        raise ScreenError(
            f'No window has a title like "{target.title}". These are open: {_titles(candidates)}.'
        )
    tied = [window for score, window in ranked if score > best - _MIN_LEAD]
    if len(tied) > 1:
        raise ScreenError(
            f'"{target.title}" fits several windows: {_titles(tied)}. Make the title more exact.'
        )
    return tied[0]


def _similarity(query: str, title: str) -> float:
    """Scores a window's title. An editor's reads `file - folder - Cursor`, so runs of whole parts are compared."""
    parts = [utils.default_process(part) for part in title.replace("—", "-").replace("–", "-").split(" - ")][
        :12
    ]
    runs = [" ".join(parts[i:j]).split() for i in range(len(parts)) for j in range(i + 1, len(parts) + 1)]
    words = utils.default_process(query).split()
    # Typos are tolerated, but digits must match: `app-1` is not `app-2`.
    scores = [fuzz.ratio(" ".join(words), " ".join(run)) for run in runs if _digits(run) == _digits(words)]
    # Some words of a part are a match only where no window fits whole.
    is_inside = f" {' '.join(words)} " in f" {' '.join(' '.join(parts).split())} "
    return max([*scores, _MIN_SCORE if is_inside else 0])


def _digits(words: list[str]) -> list[str]:
    return [character for character in "".join(words) if character.isdigit()]


def _titles(windows: Iterable[Window]) -> str:
    return ", ".join(f'"{window.title}"' for window in windows)
