"""Reads and saves auto_push.json and windows_map.json. What is saved has passed the checks of a typed file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.notes.auto_push import AUTO_PUSH, Rule, load_rules
from gema0.notes.typed import plain_key
from gema0.notes.window_map import WINDOW_MAP, Keys, Target, find_file, load_window_map, parse_window_map
from gema0.service.installation import Installation
from gema0.service.supervisor.post import Post
from gema0.workspace.files import write_atomic

WindowName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]


class AutoPushRules(Frozen):
    rules: list[Rule] = Field(max_length=200)


class Windows(Frozen):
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


def read_rules(app: Installation, post: Post) -> AutoPushFile:
    path = find_file(AUTO_PUSH, post.notes_dir, app.home.path)
    try:
        return AutoPushFile(path=path and str(path), rules=load_rules(post.notes_dir, app.home.path))
    except InputError as error:
        return AutoPushFile(path=str(path), problem=str(error))


def save_rules(app: Installation, post: Post, wish: AutoPushRules) -> AutoPushFile:
    for rule in wish.rules:
        if rule.enabled:
            load_window_map(post.notes_dir, app.home.path).target(rule.target)
    _save(post, AUTO_PUSH, wish.model_dump(mode="json"))
    return read_rules(app, post)


def read_windows(app: Installation, post: Post) -> WindowMapFile:
    if (path := find_file(WINDOW_MAP, post.notes_dir, app.home.path)) is None:
        return WindowMapFile(path=None)
    try:
        found = load_window_map(post.notes_dir, app.home.path)
    except InputError as error:
        return WindowMapFile(path=str(path), problem=str(error))
    return WindowMapFile(path=str(path), windows=found.targets, keys=found.keys)


def save_windows(app: Installation, post: Post, wish: Windows) -> WindowMapFile:
    if len({plain_key(name) for name in wish.windows}) < len(wish.windows):
        raise InputError("Two windows have the same name. Keep one.")
    document = wish.model_dump(mode="json", exclude_none=True)
    parse_window_map(document, Path(WINDOW_MAP))
    _save(post, WINDOW_MAP, document)
    return read_windows(app, post)


def _save(post: Post, name: str, document: Mapping[str, object]) -> None:
    """Into the project's own file. That of the installation belongs to other projects too."""
    post.notes.ensure()
    file = find_file(name, post.notes_dir, post.notes_dir) or post.notes_dir / name
    write_atomic(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
