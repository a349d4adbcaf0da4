"""The file changes in an ACP tool call. An agent sends the whole old text, a part of it, or none."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gema0.agents.file_edit import FileEdit, changed_meanwhile, content_of, locate, with_line_ends_of
from gema0.core.errors import ConflictError, InputError
from gema0.core.masking import Masker
from gema0.core.text import unified_diff
from gema0.workspace import environment
from gema0.workspace.process import ExecEnv

Call = dict[Any, Any]
Stamps = dict[Path, tuple[int, int, int] | None]


def claimed_diff(call: Call) -> str:
    return "\n".join(unified_diff(*part) for part in _parts(call))


async def real_diff(call: Call, exec_env: ExecEnv) -> str:
    """Returns what the call would do to the files as they are. Raises ConflictError if it does not fit them."""
    edits = dict[Path, FileEdit]()
    for path, old, new in _parts(call):
        try:
            file = locate(exec_env, path)
        except InputError:  # Gema0 shows nothing of a file that the agent was not given.
            file = exec_env.cwd / path
            edits[file] = FileEdit.of(exec_env, file, old.encode(errors="replace"), new)
            continue
        before = edits[file].before if file in edits else content_of(file)
        text = (edits[file].after if file in edits else before or b"").decode(errors="replace")
        edits[file] = FileEdit.of(exec_env, file, before, _applied(call, file, text, old, new))
    masker = Masker(environment.secret_values())
    return "\n".join(filter(None, [await edit.diff(masker) for edit in edits.values()]))


def stamps(call: Call, exec_env: ExecEnv) -> Stamps:
    return {file: _stamp(file) for file in (exec_env.cwd / path for path, _, _ in _parts(call))}


def refuse_changed(earlier: Stamps) -> None:
    for file, stamp in earlier.items():
        if _stamp(file) != stamp:
            raise changed_meanwhile(file)


def _applied(call: Call, file: Path, text: str, old: str, new: str) -> str:
    if not old or old == text:
        return new
    old, new = with_line_ends_of(text, old, new)
    if old not in text:
        raise ConflictError(f"{file.name} does not hold the text that this edit replaces. Read it again.")
    match call.get("rawInput"):
        case {"replace_all": True} | {"replaceAll": True}:  # As Claude Code and OpenCode name it.
            return text.replace(old, new)
    return text.replace(old, new, 1)


def _parts(call: Call) -> Iterator[tuple[str, str, str]]:
    parts = call.get("content")
    for part in parts if isinstance(parts, list) else ():
        match part:
            case {"type": "diff", "path": str(path), "newText": str(after)}:
                yield path, str(part.get("oldText") or ""), after


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
