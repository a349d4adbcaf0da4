"""Tools for files. Those that write only work out the edit, which is made once it is allowed."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from gema0.agents.file_edit import LARGEST_FILE, FileEdit, content_of, locate, with_line_ends_of
from gema0.agents.tool import Tool, tool
from gema0.core.errors import InputError, TooLargeError
from gema0.workspace.process import ExecEnv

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
            tool("write", self.write_file),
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
    ) -> FileEdit:
        """Replace the exact text `old` with `new`. It must occur once, unless `everywhere` is set."""
        file = self._locate(exec_env, path, to_write=True)
        text = await asyncio.to_thread(_read, file)
        old, new = with_line_ends_of(text, old, new)
        count = text.count(old) if old else 0
        if count == 0:
            raise InputError(f"`old` is not in {path}. Read the file, and copy the text exactly.")
        if count > 1 and not everywhere:
            raise InputError(
                f"`old` occurs {count} times in {path}. Include more lines, or set `everywhere`."
            )
        if len(text) + count * (len(new) - len(old)) > LARGEST_FILE:
            raise TooLargeError(f"{path} would be larger than {LARGEST_FILE // 2**20} MiB. Use the shell.")
        return FileEdit.of(exec_env, file, text.encode(), text.replace(old, new))

    async def write_file(self, exec_env: ExecEnv, path: str, content: str) -> FileEdit:
        """Create a file and its folders, or replace all that it holds."""
        file = self._locate(exec_env, path, to_write=True)
        return FileEdit.of(exec_env, file, await asyncio.to_thread(content_of, file), content)

    def _locate(self, exec_env: ExecEnv, path: str, *, to_write: bool = False) -> Path:
        if self.report and "\0" not in path and Path(os.path.realpath(exec_env.cwd / path)) == self.report:
            return self.report
        return locate(exec_env, path, to_write=to_write)


def _read(file: Path) -> str:
    """Reads a file's exact text, so that an edit keeps line endings and a byte order mark."""
    if (content := content_of(file)) is None:
        raise FileNotFoundError(f"There is no file {file.name}.")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8 text. Use the shell.") from None
