"""A change of one file, made from what the file really holds, so that what a person allows is what is written."""

import os
import re
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError, InputError, TooLargeError
from gema0.core.masking import Masker
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git
from gema0.workspace.paths import inside
from gema0.workspace.platform import GIT_NULL
from gema0.workspace.process import ExecEnv
from gema0.workspace.sandbox import Sandbox

LARGEST_FILE = 10 * 1024 * 1024
# What a screen would hide or obey: controls, marks of direction and of no width, and line separators.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]")


@dataclass(frozen=True)
class FileEdit:
    file: Path  # With its links resolved.
    name: str
    before: bytes | None  # None if there is no such file.
    after: bytes

    @classmethod
    def of(cls, exec_env: ExecEnv, file: Path, before: bytes | None, after: str) -> "FileEdit":
        root = exec_env.cwd.resolve()
        name = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
        return cls(file, name, before, after.encode(errors="replace"))

    async def diff(self, masker: Masker) -> str:
        """Returns the whole change as a unified diff, in which every byte that differs can be seen."""
        sides = [self.before or b"", self.after]
        if all(side.count(b"\n") == side.count(b"\r\n") for side in sides):
            sides = [side.replace(b"\r\n", b"\n") for side in sides]
        # By git, since difflib takes minutes over a large file, and miscounts where lines repeat.
        with tempfile.TemporaryDirectory(prefix="gema0-diff-") as folder:
            for name, side in zip("ab", sides, strict=True):
                Path(folder, name).write_bytes(_visible(side, masker).encode())
            git = Git(Path(folder)).with_env(
                GIT_CONFIG_GLOBAL=GIT_NULL,
                GIT_CONFIG_NOSYSTEM="1",
                GIT_CEILING_DIRECTORIES=Path(folder).parent,
            )
            found = await git.raw("diff", "--no-index", "--no-ext-diff", "--text", "a", "b", ok=(0, 1))
        hunks = found.decode(errors="replace").partition("\n+++ b/b\n")[2].removesuffix("\n")
        name = _visible(os.fsencode(self.name), masker).replace("\n", "\\n")
        return hunks and f"--- a/{name}\n+++ b/{name}\n{hunks}"

    def write(self) -> None:
        if Path(os.path.realpath(self.file)) != self.file or content_of(self.file) != self.before:
            raise changed_meanwhile(self.file)
        mode = None if self.before is None else stat.S_IMODE(self.file.stat().st_mode)
        write_atomic(self.file, self.after)
        if mode is not None:
            self.file.chmod(mode)


def changed_meanwhile(file: Path) -> ConflictError:
    return ConflictError(
        f"{file.name} was changed after this edit was made, so nothing was written. Read it again."
    )


def locate(exec_env: ExecEnv, path: str, *, to_write: bool = False) -> Path:
    """Returns a path's real place. Gema0's own process opens it, so the sandbox's rules are enforced here."""
    found, root = inside(exec_env.path, path, start=exec_env.cwd), exec_env.path.resolve()
    sandbox = exec_env.sandbox or Sandbox()
    denied = [*sandbox.hidden, *dict(sandbox.files), *(sandbox.readable if to_write else ())]
    if any(root in rule.parents and found.is_relative_to(rule) for rule in map(Path.resolve, denied)):
        raise InputError(f"{path} is closed to agents. Work without it.", code="FORBIDDEN")
    if to_write and ".git" in (part.lower() for part in found.relative_to(root).parts):
        raise InputError(f"{path} belongs to git. Use the git tool.", code="FORBIDDEN")
    return found


def content_of(file: Path) -> bytes | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{file.name} is not a file. For a folder, use list_files.")
    if status.st_size > LARGEST_FILE:
        raise TooLargeError(
            f"{file.name} is larger than {LARGEST_FILE // 2**20} MiB. Use search or the shell."
        )
    return file.read_bytes()


def with_line_ends_of(text: str, old: str, new: str) -> tuple[str, str]:
    """Returns a replacement with the line ends of the file's `text`. Models write none but "\\n"."""
    if "\r\n" in text and (old not in text or text.count("\n") == text.count("\r\n")):
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    return old, new


def _visible(content: bytes, masker: Masker) -> str:
    text = masker.mask(content.decode(errors="backslashreplace"))
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
