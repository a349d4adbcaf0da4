"""Prints lines with a style each. Rich would take longer to import than most commands take to answer."""

import os
import sys
from collections.abc import Iterable

import typer

from gema0.core.text import printable

Line = tuple[str, str]  # A text, and the words of its style, such as "bold red".
_EFFECTS = frozenset({"bold", "dim", "italic"})


def show(lines: Iterable[Line]) -> None:
    has_styles = (
        bool(os.environ.get("FORCE_COLOR") or sys.stdout.isatty()) and os.environ.get("TERM") != "dumb"
    )
    for text, style in lines:
        shown = printable(text).expandtabs()
        typer.echo(_styled(shown, style) if has_styles and style else shown, sys.stdout, color=has_styles)


def _styled(text: str, style: str) -> str:
    words = set(style.split())
    colour = None if os.environ.get("NO_COLOR") else min(words - _EFFECTS, default=None)
    bold, dim, italic = (effect in words or None for effect in ("bold", "dim", "italic"))
    return typer.style(text, fg=colour, bold=bold, dim=dim, italic=italic)
