"""Tools for files. They run in Gema0's own process, so they enforce the sandbox's rules themselves."""

import asyncio
import os
import stat
from dataclasses import dataclass, replace
from pathlib import Path

from gema0.agents.tool import Tool, tool
from gema0.core.errors import InputError, TooLargeError
from gema0.workspace.files import write_atomic
from gema0.workspace.paths import inside
from gema0.workspace.process import ExecEnv
from gema0.workspace.sandbox import Sandbox

LARGEST_FILE = 10 * 1024 * 1024
_PAGE = 24_000
_LONGEST_LINE = 2_000
_MOST_ENTRIES = 500


@dataclass(frozen=True)
class FileTools:
    # The one file outside the workspace that may be written. Its folder is already resolved.
    report: Path | None = None

    def all(self) -> list[Tool]:
        return [
            tool("read", self.read_file),
            tool("read", self.list_files),
            tool("write", self.edit_file),
            replace(tool("write", self.write_file), replaces=self._current_content),
        ]

    async def read_file(self, exec_env: ExecEnv, path: str, first_line: int = 1) -> str:
        """Read a text file, with line numbers. A long file comes in pages."""
        lines = (await asyncio.to_thread(_read, self._locate(exec_env, path))).removesuffix("\n").split("\n")
        page, size = [], 0
        for number in range(max(first_line, 1), len(lines) + 1):
            if size > _PAGE:
                page.append(f"[{len(lines)} lines in all; go on with first_line={number}]")
                break
            line = lines[number - 1].removesuffix("\r")
            page.append(f"{number}\t{line[:_LONGEST_LINE]}{'[...]' if len(line) > _LONGEST_LINE else ''}")
            size += len(page[-1]) + 1
        return "\n".join(page) or f"[The file ends at line {len(lines)}]"

    async def list_files(self, exec_env: ExecEnv, path: str = ".") -> str:
        """List one folder. The names of folders end with a slash."""
        with os.scandir(self._locate(exec_env, path)) as entries:
            names = sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in entries)
        more = [f"[and {len(names) - _MOST_ENTRIES} more]"] if len(names) > _MOST_ENTRIES else []
        return "\n".join(names[:_MOST_ENTRIES] + more) or "[The folder is empty]"

    async def edit_file(
        self, exec_env: ExecEnv, path: str, old: str, new: str, everywhere: bool = False
    ) -> str:
        """Replace the exact text `old` with `new`. It must occur once, unless `everywhere` is set."""
        file = self._locate(exec_env, path, to_write=True)
        text = await asyncio.to_thread(_read, file)
        if "\r\n" in text and (old not in text or text.count("\n") == text.count("\r\n")):
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        count = text.count(old) if old else 0
        if count == 0:
            raise InputError(f"`old` is not in {path}. Read the file, and copy the text exactly.")
        if count > 1 and not everywhere:
            raise InputError(
                f"`old` occurs {count} times in {path}. Include more lines, or set `everywhere`."
            )
        if len(text) + count * (len(new) - len(old)) > LARGEST_FILE:
            raise TooLargeError(f"{path} would be larger than {LARGEST_FILE // 2**20} MiB. Use the shell.")
        _write(file, text.replace(old, new))
        return f"Edited {path}."

    async def write_file(self, exec_env: ExecEnv, path: str, content: str) -> str:
        """Create a file and its folders, or replace all that it holds."""
        _write(self._locate(exec_env, path, to_write=True), content)
        return f"Wrote {path}."

    async def _current_content(self, exec_env: ExecEnv, path: str) -> str:
        try:
            return await asyncio.to_thread(_read, self._locate(exec_env, path, to_write=True))
        except (InputError, OSError, ValueError):
            return ""

    def _locate(self, exec_env: ExecEnv, path: str, *, to_write: bool = False) -> Path:
        if self.report and "\0" not in path and Path(os.path.realpath(exec_env.cwd / path)) == self.report:
            return self.report
        found, root = inside(exec_env.path, path, start=exec_env.cwd), exec_env.path.resolve()
        sandbox = exec_env.sandbox or Sandbox()
        denied = [*sandbox.hidden, *dict(sandbox.files), *(sandbox.readable if to_write else ())]
        if any(root in rule.parents and found.is_relative_to(rule) for rule in map(Path.resolve, denied)):
            raise InputError(f"{path} is closed to agents. Work without it.", code="FORBIDDEN")
        if to_write and ".git" in (part.lower() for part in found.relative_to(root).parts):
            raise InputError(f"{path} belongs to git. Use the git tool.", code="FORBIDDEN")
        return found


def _read(file: Path) -> str:
    """Reads a file's exact text, so that an edit keeps line endings and a byte order mark."""
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{file.name} is not a file. For a folder, use list_files.")
    if status.st_size > LARGEST_FILE:
        raise TooLargeError(
            f"{file.name} is larger than {LARGEST_FILE // 2**20} MiB. Use search or the shell."
        )
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8 text. Use the shell.") from None


def _write(file: Path, text: str) -> None:
    if file.is_dir():
        raise InputError(f"{file.name} is a folder. Give the path of a file.")
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
    write_atomic(file, text)
    if mode is not None:
        file.chmod(mode)
