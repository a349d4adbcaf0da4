"""Reads and saves auto_push.json and windows_map.json. What is saved has passed the checks of a typed file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from gema0.core.errors import InputError
from gema0.core.fields import Conditional, explained
from gema0.core.frozen import Frozen
from gema0.notes.auto_push import AUTO_PUSH, Rule, load_rules
from gema0.notes.typed import plain_key
from gema0.notes.window_map import WINDOW_MAP, Keys, Target, find_file, load_window_map, parse_window_map
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.workspace.files import write_atomic

_WINDOW_NAME = explained(
    r"^[A-Za-z][A-Za-z0-9_-]{0,39}$",
    "Name the window with Latin letters, digits and dashes, such as CURSOR_1.",
)
WindowName = Annotated[str, StringConstraints(pattern=_WINDOW_NAME)]


class AutoPushRules(Conditional):
    rules: list[Rule] = Field(max_length=200)


class Windows(Conditional):
    windows: dict[WindowName, Target] = Field(max_length=100)
    keys: Keys = Keys()


class _Found(Frozen):
    # The file that is in force, if there is one.
    path: str | None
    # Why it cannot be read. Saving replaces it.
    problem: str | None = None


class AutoPushFile(_Found):
    rules: list[Rule] = []


class WindowMapFile(_Found):
    windows: dict[str, Target] = {}
    keys: Keys = Keys()


def read_rules(app: Installation, watched: WatchedFolder) -> AutoPushFile:
    path = find_file(AUTO_PUSH, watched.notes_dir, app.home.path)
    try:
        return AutoPushFile(path=path and str(path), rules=load_rules(watched.notes_dir, app.home.path))
    except InputError as error:
        return AutoPushFile(path=str(path), problem=str(error))


def save_rules(app: Installation, watched: WatchedFolder, params: AutoPushRules) -> AutoPushFile:
    params.refuse_stale(before := read_rules(app, watched))
    for rule in params.rules:
        # One whose window has been renamed since must not keep the others from being mended.
        if rule.enabled and rule not in before.rules:
            load_window_map(watched.notes_dir, app.home.path).target(rule.target)
            if "/" in rule.glob:
                raise InputError(
                    f'"{rule.pattern}" is a path, so no note would fit it. Give a name, such as plan or *.md.',
                    field="pattern",
                )
    _save(watched, AUTO_PUSH, params.model_dump(mode="json", exclude={"seen"}))
    return read_rules(app, watched)


def read_windows(app: Installation, watched: WatchedFolder) -> WindowMapFile:
    if (path := find_file(WINDOW_MAP, watched.notes_dir, app.home.path)) is None:
        return WindowMapFile(path=None)
    try:
        found = load_window_map(watched.notes_dir, app.home.path)
    except InputError as error:
        return WindowMapFile(path=str(path), problem=str(error))
    return WindowMapFile(path=str(path), windows=found.targets, keys=found.keys)


def save_windows(app: Installation, watched: WatchedFolder, params: Windows) -> WindowMapFile:
    params.refuse_stale(read_windows(app, watched))
    if len({plain_key(name) for name in params.windows}) < len(params.windows):
        raise InputError("Two windows have the same name. Keep one.")
    document = params.model_dump(mode="json", exclude={"seen"}, exclude_none=True)
    parse_window_map(document, Path(WINDOW_MAP))
    _save(watched, WINDOW_MAP, document)
    return read_windows(app, watched)


def _save(watched: WatchedFolder, name: str, document: Mapping[str, object]) -> None:
    """Saves to the project's own file, since the installation's belongs to other projects too."""
    watched.notes.ensure()
    file = find_file(name, watched.notes_dir, watched.notes_dir) or watched.notes_dir / name
    write_atomic(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
