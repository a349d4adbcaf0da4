"""Adds Gema0 to an agent's settings for one repository, and takes it out again."""

import hashlib
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.service import rules
from gema0.service.hooks import json_text
from gema0.service.hooks.json_text import Location
from gema0.service.hooks.protocols import HookProtocol, protocol_of
from gema0.service.hooks.session import policy_for
from gema0.service.installation import Installation
from gema0.workspace import platform
from gema0.workspace.files import read_typed, write_atomic
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

_LARGEST_SETTINGS = 4 * 1024**2
_BOM = "\ufeff"
_EMPTY = "{}\n"
_PLAIN = re.compile(r"[\w:/.~+-]*")


class HookChange(Frozen):
    agent: str
    file: str
    changed: bool
    # What will judge the agent's work.
    checks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class _Before(Frozen):
    """The parts of a settings file that existed before `install`. `remove` keeps them even if empty."""

    has_folder: bool = False
    has_file: bool = False
    blank_text: str | None = None
    keys: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


async def install(app: Installation, agent: str, path: Path | None) -> HookChange:
    protocol, repo = protocol_of(agent), await rules.open_repository(app, path)
    file, notes = _settings_file(protocol, repo), [protocol.next_step]
    old, record = _read(file), _record_of(app, file)
    text = old if old.strip(f"{_BOM} \t\r\n") else _EMPTY
    settings = _parsed(text, file, protocol)
    # Other people share a tracked file, and have Gema0 in other places.
    is_tracked = bool(await repo.git("ls-files", "--", protocol.file))
    program, checks = "gema0" if is_tracked else _command_line(protocol, _own_command()), tuple[str, ...]()
    try:
        checks = await _checks(app, repo)
    except InputError as error:
        notes.append(f"It can judge nothing yet. {error}")
    if is_tracked:
        notes.append("Git tracks that file. Whoever uses it needs gema0 on their PATH.")
    if settings.get("disableAllHooks") or settings.get("hooksConfig") == {"enabled": False}:
        notes.append("That file turns all hooks off. Turn them on.")
    if not any(_ours(settings, protocol)):
        before = _Before(
            has_folder=file.parent.exists(),
            has_file=file.exists(),
            blank_text=None if text is old else old,
            keys=tuple(settings),
            events=tuple(settings.get("hooks", ())),
        )
        write_atomic(record, before.model_dump_json())
    if (new := _with_hooks(text, file, protocol, program)) != old:
        if not file.exists():
            _set_ignored(repo, protocol, is_ignored=True)
        _write(file, new)
    return HookChange(
        agent=protocol.name,
        file=str(file),
        changed=new != old,
        checks=checks,
        notes=tuple(filter(None, notes)),
    )


async def remove(app: Installation, agent: str, path: Path | None) -> HookChange:
    protocol, repo = protocol_of(agent), await rules.open_repository(app, path)
    file = _settings_file(protocol, repo)
    text, record = _read(file), _record_of(app, file)
    is_installed = "gema0" in text.lower() and any(_ours(_parsed(text, file, protocol), protocol))
    if is_installed:
        before = _Before.model_validate_json(record.read_bytes()) if record.exists() else _Before()
        text = _without_hooks(text, file, protocol, before)
        if text.split() != ["{}"] or before.has_file:
            _write(file, before.blank_text if text == _EMPTY and before.blank_text is not None else text)
        else:
            file.unlink()
            with suppress(OSError):  # It holds other files by now.
                if not before.has_folder:
                    file.parent.rmdir()
    _set_ignored(repo, protocol, is_ignored=False)
    record.unlink(missing_ok=True)
    return HookChange(agent=protocol.name, file=str(file), changed=is_installed)


def _with_hooks(text: str, file: Path, protocol: HookProtocol, program: str) -> str:
    own_entries = {event: protocol.entry(program, command) for event, command in protocol.commands.items()}
    settings = _parsed(text, file, protocol)
    found = list(_ours(settings, protocol))
    has_all = all(entry in settings.get("hooks", {}).get(event, ()) for event, entry in own_entries.items())
    if has_all and len(found) == len(own_entries):
        return text
    for location in reversed(found):
        text = json_text.removed(text, location)
    if protocol.name == "cursor" and "version" not in settings:
        text = json_text.appended(text, [], 1, "version")
    if "hooks" not in settings:
        text = json_text.appended(text, [], {}, "hooks")
    for event, entry in own_entries.items():
        # At the end, because Codex remembers by their place which hooks are trusted.
        if event in settings.get("hooks", {}):
            text = json_text.appended(text, ["hooks", event], entry)
        else:
            text = json_text.appended(text, ["hooks"], [entry], event)
    return text


def _without_hooks(text: str, file: Path, protocol: HookProtocol, before: _Before) -> str:
    for location in reversed(list(_ours(_parsed(text, file, protocol), protocol))):
        text = json_text.removed(text, location)
    for event in reversed(protocol.commands):
        if _parsed(text, file, protocol)["hooks"].get(event) == [] and event not in before.events:
            text = json_text.removed(text, ["hooks", event])
    settings = _parsed(text, file, protocol)
    if not settings["hooks"]:
        for key in ("hooks", "version") if protocol.name == "cursor" else ("hooks",):
            if key in settings and key not in before.keys:
                text = json_text.removed(text, [key])
    return text


def _ours(settings: dict[str, Any], protocol: HookProtocol) -> Iterator[Location]:
    """Yields the places of Gema0's entries. In a group that someone has added to, they are only its own."""

    def is_ours(hook: object) -> bool:
        # On Windows the ending is spelt as in PATHEXT.
        pattern = rf"""(?i)gema0(\.exe|\.cmd|\.bat)?["']? hook (start|stop) {protocol.name}$"""
        return isinstance(hook, dict) and bool(re.search(pattern, str(hook.get("command"))))

    for event in protocol.commands:
        for place, entry in enumerate(settings.get("hooks", {}).get(event, ())):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            hooks = group if isinstance(group, list) and group else [entry]
            if all(map(is_ours, hooks)):
                yield ["hooks", event, place]
            else:
                yield from (("hooks", event, place, "hooks", n) for n, h in enumerate(hooks) if is_ours(h))


def _parsed(text: str, file: Path, protocol: HookProtocol) -> dict[str, Any]:
    bare = json_text.without_comments(text)
    if bare != text and not protocol.allows_comments:
        raise InputError(f"{file} has a comment, which {protocol.title} does not allow there. Remove it.")
    try:
        settings = json.loads(bare.removeprefix(_BOM))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}. Mend it; nothing was changed.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not (isinstance(hooks, dict) and all(isinstance(hooks.get(e, []), list) for e in protocol.commands)):
        raise InputError(
            f'{file} should hold an object, whose "hooks" has a list for each event. Mend it; nothing was changed.'
        )
    return dict(settings)


def _settings_file(protocol: HookProtocol, repo: Repository) -> Path:
    # In a linked work tree, Codex reads the hooks of the main one.
    root = repo.git_dir.parent if protocol.name == "codex" and repo.git_dir.name == ".git" else repo.root
    file, root = (root / protocol.file).resolve(), root.resolve()
    if root == Path.home().resolve() or not file.is_relative_to(root):
        raise InputError(
            f"{file} may apply to other repositories too, so it was left alone. "
            f"Use a repository that has a {protocol.file} of its own, and no link."
        )
    return file


def _read(file: Path) -> str:
    if not file.exists():
        return ""
    read_typed(file, _LARGEST_SETTINGS)  # For its errors. It drops the BOM and the line endings.
    return file.read_bytes().decode()


def _write(file: Path, text: str) -> None:
    if not file.exists():
        write_atomic(file, text)
        return
    mode = stat.S_IMODE(file.stat().st_mode)  # It may hold keys.
    write_atomic(file, text, mode=mode)
    file.chmod(mode)


def _record_of(app: Installation, file: Path) -> Path:
    return app.home.path / "hooks" / "installed" / hashlib.sha256(os.fsencode(file)).hexdigest()[:16]


def _own_command() -> list[str]:
    """Returns the command that starts Gema0, by its whole path: the agent may run outside this environment."""
    script = shutil.which("gema0", path=Path(sys.executable).parent) or shutil.which("gema0")
    return [Path(script or sys.executable).absolute().as_posix(), *([] if script else ["-P", "-m", "gema0"])]


def _command_line(protocol: HookProtocol, argv: Sequence[str]) -> str:
    """Quotes a program's path for the shell in which the agent runs its hooks."""
    if not platform.IS_WINDOWS:
        return platform.shell_join(argv)
    path, *arguments = argv
    if protocol.uses_powershell and not _PLAIN.fullmatch(path):
        # PowerShell takes a line that begins with a quote for a string, unless & calls it.
        path = "& '{}'".format(re.sub("['\u2018\u2019]", r"\g<0>\g<0>", path))
    else:
        # The others choose PowerShell, bash or cmd as they find them. Each takes quotes inside a word.
        path = "/".join(map(_quoted_name, path.split("/")))
    return " ".join([path, *arguments])


def _quoted_name(name: str) -> str:
    quote = "" if _PLAIN.fullmatch(name) else "'" if re.search("[$`]", name) else '"'
    return quote + name + quote


def _set_ignored(repo: Repository, protocol: HookProtocol, *, is_ignored: bool) -> None:
    """Has git ignore a settings file that Gema0 created, since it names a path of this machine."""
    exclude = repo.git_dir / "info" / "exclude"
    lines = f"\n# gema0 hook\n/{protocol.file}\n".encode()
    old = exclude.read_bytes() if exclude.exists() else b""
    if (new := old.replace(lines, b"") + lines * is_ignored) != old:
        write_atomic(exclude.resolve(), new)


async def _checks(app: Installation, repo: Repository) -> tuple[str, ...]:
    async with scratch_git(app.home, repo) as private_git:
        configuration = await rules.for_repository(app, repo)
        return (await policy_for(configuration, private_git, await repo.commit("HEAD"))).checks
