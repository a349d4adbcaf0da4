"""File operations that stay safe in a folder where an agent also writes."""

import os
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from gema0.core.errors import InputError, TooLargeError


def write_atomic(path: Path, content: str | bytes, *, mode: int = 0o666, durable: bool = False) -> None:
    """Readers see the old content or the new, and a link at `path` is replaced, not followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_typed(path: Path, limit: int) -> str:
    """A text file as people save it: UTF-8, with or without a BOM, with any line ending."""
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
    """Those of the paths that lie under `root`, relative to it."""
    return [Path(path).relative_to(root).as_posix() for path in paths if path and root in Path(path).parents]
