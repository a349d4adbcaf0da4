"""Spares a short command the interpreter's searches for garbage, which find next to nothing in imports."""

import atexit
import gc

# New objects between two searches. The first number is above what any command's imports make.
_AT_FIRST, _LATER = 500_000, 50_000


def tune() -> None:
    gc.set_threshold(_AT_FIRST)
    gc.callbacks.append(lambda _phase, _info: gc.set_threshold(_LATER))
    atexit.register(gc.freeze)
