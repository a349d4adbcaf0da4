"""Whether pushes can reach the editor, and whether it can see the notes."""

from collections.abc import AsyncIterator
from pathlib import Path

from gema0.agents.desktop.driver_client import find_window
from gema0.core.errors import InputError
from gema0.notes.window_map import WINDOW_MAP, find_file, load_window_map


async def examine(root: Path, notes: Path, home: Path, *, is_used: bool) -> AsyncIterator[tuple[bool, str]]:
    """Yields what is found of the editor, each with whether it is in order. `is_used`: a desktop agent is set."""
    folders = {root}
    if is_used or find_file(WINDOW_MAP, notes, home):
        try:
            targets = load_window_map(notes, home).targets
        except InputError as error:
            yield False, str(error)
        else:
            folders = {Path(t.folder).expanduser().resolve() if t.folder else root for t in targets.values()}
            for name, target in targets.items():
                title, problem = await find_window(target)
                yield bool(title), f'{name} is the window "{title}"' if title else f"{name}: {problem}"
    for folder in sorted(folders):
        if not notes.is_relative_to(folder):
            yield (
                False,
                (
                    f"The notes folder {notes} is not inside {folder}, which the editor has open, so the editor cannot "
                    "@-mention its files. Move the notes there, or add their folder to the editor's workspace."
                ),
            )
