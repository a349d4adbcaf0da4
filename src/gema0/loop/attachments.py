"""Keeps the files that an executor leaves in the `attachments` folder of its notes."""

import asyncio
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from gema0.core.sections import Attachment
from gema0.core.text import one_line
from gema0.loop.leased_run import LeasedRun
from gema0.notes.folder import ATTACHMENTS
from gema0.store import runs
from gema0.workspace.attachments import keep
from gema0.workspace.credentials import redact

MOST_FILES = 20
LARGEST_FILE, LARGEST_TOTAL = 10 * 2**20, 25 * 2**20
NOT_KEPT = "not-kept.txt"  # Gema0's own list of the files that it left out.
_MOST_SEEN = 200
_CLOCK_SLACK = 2  # A file system's times may be coarser than the clock.


async def collect(leased: LeasedRun) -> tuple[Attachment, ...]:
    """Returns the run's attachments, with those in the folder added. A file replaces an earlier one of its name."""
    run, folder = leased.run, leased.notes.path / ATTACHMENTS
    if not os.path.lexists(folder):
        return run.attachments
    leased.notes.ensure()  # The agent may have put a link in their place.
    # Notes in the user's checkout outlive their runs, so older files are another run's.
    since = await leased.runtime.db.read(runs.created_at, run.id) - _CLOCK_SLACK
    store, mask = leased.runtime.home.attachments, leased.log.mask
    files, left_out = await asyncio.to_thread(_read, folder, since, mask)
    kept = [await asyncio.to_thread(keep, store, name, content) for name, content in files.items()]
    earlier = [each for each in run.attachments if each.name not in (*files, NOT_KEPT)]
    room = MOST_FILES - len(kept)
    left_out += [f"{each.name}: newer files took its place" for each in earlier[room:]]
    kept += earlier[:room]
    if left_out:
        leased.log.notice(one_line(f"Some of the agent's attachments were not kept. {left_out[0]}", 300))
        kept.append(keep(store, NOT_KEPT, _listing(left_out)))
    return tuple(kept)


def _listing(left_out: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in ("Gema0 did not keep these attachments:", *left_out)).encode()


def _read(folder: Path, since: float, mask: Callable[[str], str]) -> tuple[dict[str, bytes], list[str]]:
    """Returns the content of each file that can be kept, and why each other cannot."""
    if not os.path.lexists(folder):
        return {}, []
    if folder.is_symlink() or not folder.is_dir():
        return {}, [f"{ATTACHMENTS}: it is a link or a file, and not a folder"]
    files, left_out, total = dict[str, bytes](), list[str](), 0
    paths = list(islice(_entries(folder), _MOST_SEEN + 1))
    for path in paths[:_MOST_SEEN]:
        name = one_line(mask(path.relative_to(folder).as_posix()), 200)
        try:
            status = path.lstat()
            if status.st_ctime < since:
                continue
            if why := _why_not(name, status, len(files), total):
                left_out.append(f"{name}: {why}")
                continue
            with open(path, "rb", opener=_open_no_link) as file:
                content = file.read(status.st_size)
        except OSError as error:
            left_out.append(f"{name}: it cannot be read ({error.strerror})")
            continue
        files[name], total = _masked(content, mask), total + len(content)
    if len(paths) > _MOST_SEEN:
        left_out.append(f"all that follows the first {_MOST_SEEN} files")
    return files, left_out


def _entries(folder: Path) -> Iterator[Path]:
    """Yields all below a folder that is no folder itself. A link is yielded, and not followed."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        links = (name for name in folders if Path(parent, name).is_symlink())
        yield from (Path(parent, name) for name in sorted([*names, *links]))


def _open_no_link(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))


def _why_not(name: str, status: os.stat_result, count: int, total: int) -> str | None:
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if name == NOT_KEPT:
        return "that name is Gema0's"
    if status.st_size > LARGEST_FILE:
        return f"it is larger than {LARGEST_FILE // 2**20} MiB"
    if count >= MOST_FILES:
        return f"a run keeps at most {MOST_FILES} files"
    if total + status.st_size > LARGEST_TOTAL:
        return f"a turn adds at most {LARGEST_TOTAL // 2**20} MiB"
    return None


def _masked(content: bytes, mask: Callable[[str], str]) -> bytes:
    """Masks the secrets in a text. A picture or an archive would break."""
    if b"\0" in content[:8000]:
        return content
    return redact(mask(content.decode(errors="surrogateescape"))).encode(errors="surrogateescape")
