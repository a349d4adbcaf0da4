"""File operations that stay safe in a folder where an agent also writes."""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from gema0.core.errors import InputError, TooLargeError

_parsed_path = lru_cache(maxsize=1024)(Path)


def user_path(name: str) -> Path:
    """As `Path(name).expanduser()`, but quick for the tables of paths that are consulted before every command."""
    return _parsed_path(os.path.expanduser(name))  # noqa: PTH111


def write_atomic(path: Path, content: str | bytes, *, mode: int = 0o666, durable: bool = False) -> None:
    """Writes a file so that readers see the old content or the new. A link at `path` is replaced, not followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:32]}.{secrets.token_hex(4)}.tmp")  # A name holds 255 bytes.
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_inside(root: Path, path: str, content: bytes | None) -> None:
    """Writes a file of a tree, or with None removes it. A link in place of a folder, which could lead out, goes."""
    for folder in reversed(Path(path).parents[:-1]):
        if (root / folder).is_symlink() or (root / folder).is_file():
            remove(root / folder)
    executable = content is not None and (content.startswith(b"#!") or os.access(root / path, os.X_OK))
    remove(root / path)
    if content is not None:
        write_atomic(root / path, content, mode=0o777 if executable else 0o666)


def create_once(path: Path, content: str, *, mode: int = 0o666) -> str:
    """Writes a file unless it exists, and returns its text. Of several processes, the first one's content stands."""
    if not path.exists():
        from filelock import FileLock  # Slow to import.

        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_atomic(path, content, mode=mode, durable=True)
    return path.read_text()


def read_record(path: Path, default: Any) -> Any:
    """Returns the value in a JSON file that Gema0 wrote, or `default` if there is no such file."""
    return json.loads(path.read_bytes()) if path.exists() else default


def write_record(path: Path, value: object) -> None:
    write_atomic(path, json.dumps(value))


def changed_at(path: Path) -> int:
    """Returns when a path's content or status last changed, in nanoseconds, or 0 if it is missing."""
    try:
        status = path.lstat()
    except OSError:
        return 0
    return max(status.st_ctime_ns, status.st_mtime_ns) if os.name == "nt" else status.st_ctime_ns


def within(path: Path) -> Iterator[Path]:
    """Yields a path and all that is below it, and follows no link."""
    yield path
    for parent, folders, files in () if path.is_symlink() else os.walk(path):
        yield from (Path(parent, name) for name in (*folders, *files))


def is_written(paths: Iterable[Path], *, since: int) -> bool:
    """True if anything within these paths was changed at that nanosecond or later."""
    return any(changed_at(each) >= since for path in paths for each in within(path))


def text_or_empty(path: Path, limit: int | None = None) -> str:
    """Returns a file's text, or "" if it is missing, unreadable, no regular file, or larger than `limit` bytes."""
    with suppress(OSError):
        if path.is_file() and (limit is None or path.stat().st_size <= limit):
            return path.read_bytes().decode(errors="surrogateescape")
    return ""


def read_typed(path: Path, limit: int) -> str:
    """Reads a text file as people save it: UTF-8, with or without a BOM, with any line ending."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a file. Give the path of a text file.")
        if status.st_size > limit:
            raise TooLargeError(f"{path} is larger than {limit // 1024} KiB. Shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def remove(path: Path) -> None:
    """Remove whatever is at `path`, also a folder that a tool made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for folder, subfolders, names in os.walk(path):
            for child in (Path(folder, name) for name in subfolders + names):
                if not child.is_symlink():
                    with suppress(OSError):
                        child.chmod(0o700)
        shutil.rmtree(path)


def paths_inside(root: Path, *paths: str | None) -> list[str]:
    """Returns the paths that lie under `root`, relative to `root`."""
    return [Path(path).relative_to(root).as_posix() for path in paths if path and root in Path(path).parents]
