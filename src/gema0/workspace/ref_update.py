"""Moves branches together with their checkouts, all or none.

It is a process of its own, which ends its work whatever happens to Gema0 meanwhile, and imports only the standard
library. The new files and index are written beforehand, so it only renames, which a full disk cannot leave half done.
It holds git's locks from before the first file changes. The branch decides: `settle` completes an update whose branch
has moved and undoes any other, also after this process was killed.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypedDict

MOVED, REFUSED = 3, 4
# In an update's folder: the next index, and room for the reflog that is freed just before git writes that.
INDEX, RESERVE = "index", "reserve"
_BEGUN = "begun"
# Git holds a ref's lock for milliseconds, so an older one belongs to a process that died.
_STALE_LOCK = 2.0


class Call(TypedDict):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: str


class Step(TypedDict):
    """Renames `source`, which must still have this stamp. With no source, it makes the folder `target`."""

    source: str | None
    target: str
    stamp: list[int] | None


class Index(TypedDict):
    path: str
    stamp: list[int] | None


class Update(TypedDict):
    folder: str  # On the checkout's file system. It holds the new files, and gets the old ones.
    old: str
    new: str
    read: Call  # Prints the branch's commit.
    transaction: Call  # `git update-ref --stdin`, with the lines that start and prepare it.
    revert: Call
    ref_locks: list[str]
    index: Index | None
    steps: list[Step]
    # Folders to remove at the end if they are empty, the deepest first.
    emptied: list[str]


class _ChangedError(Exception):
    pass


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    updates: list[Update] = json.load(sys.stdin)
    transactions: list[subprocess.Popen[bytes]] = []
    try:
        _apply(updates, transactions)
    except (_ChangedError, OSError) as error:
        print(error, file=sys.stderr)
        return MOVED if isinstance(error, _ChangedError) else REFUSED
    finally:
        for update in updates:
            settle(update, was_killed=any(process.wait() < 0 for process in transactions))
    return 0


def stamp(path: Path) -> list[int] | None:
    """Returns what any edit of a file changes, and a rename does not. For a folder, it is the number of files."""
    if not os.path.lexists(path):
        return None
    if path.is_dir() and not path.is_symlink():
        return [sum(each.is_symlink() or not each.is_dir() for each in path.rglob("*"))]
    status = path.lstat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode]


def settle(update: Update, *, was_killed: bool) -> bool:
    """Brings the checkout in line with the branch, and frees the locks. True if the branch has the new commit."""
    folder, index = Path(update["folder"]), update["index"]
    has_begun = (folder / _BEGUN).exists()
    if has_begun and was_killed:
        _break_ref_locks(update)
    if (tip := _output(update["read"])) is None and has_begun:
        raise OSError(f"git cannot read the branch in {update['read']['cwd']}")
    if has_begun and tip == update["old"]:
        for step in reversed(update["steps"]):
            _undo(step)
    if has_begun and tip == update["new"]:
        for emptied in update["emptied"]:
            with suppress(OSError):
                Path(emptied).rmdir()
    if has_begun and index:
        lock = Path(f"{index['path']}.lock")
        is_due = tip == update["new"] and stamp(Path(index["path"])) == index["stamp"]
        if is_due and not lock.exists():  # A person has removed it.
            _lock_index(folder, index)
        if lock.exists() and (held := lock.read_bytes()) and (folder / INDEX).read_bytes().startswith(held):
            lock.replace(index["path"]) if is_due else lock.unlink()
    (folder / _BEGUN).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    return tip == update["new"]


def _apply(updates: list[Update], transactions: "list[subprocess.Popen[bytes]]") -> None:
    with ExitStack() as stack:  # A transaction that is not committed is given up when its input ends.
        for update in updates:
            folder, index = Path(update["folder"]), update["index"]
            (folder / _BEGUN).touch()
            transactions.append(process := stack.enter_context(_start(update["transaction"])))
            if not _answers(process, update["transaction"]["stdin"], b"prepare: ok"):
                if _output(update["read"]) != update["old"] or any(map(os.path.exists, update["ref_locks"])):
                    raise _ChangedError("The branch has moved, or is locked.")
                raise OSError("git could not lock the branch.")
            if index:
                _lock_index(folder, index)
                if stamp(Path(index["path"])) != index["stamp"]:
                    raise _ChangedError("The index has changed.")
        for step in (step for update in updates for step in update["steps"]):
            _do(step)
        for count, (update, process) in enumerate(zip(updates, transactions, strict=True)):
            Path(update["folder"], RESERVE).unlink()
            if not _answers(process, "commit\n", b"commit: ok"):
                for earlier in updates[:count]:
                    _output(earlier["revert"])
                raise OSError("git could not move the branch.")


def _lock_index(folder: Path, index: Index) -> None:
    """Locks the index with the next index as the lock's content, so that the lock can be told from another's."""
    lock = Path(f"{index['path']}.lock")
    try:
        lock.hardlink_to(folder / INDEX)
    except FileExistsError:
        raise _ChangedError(f"Another git process holds {lock}.") from None
    except OSError:  # Another file system, or one with no hard links.
        file = lock.open("xb")
        try:
            with file:
                file.write((folder / INDEX).read_bytes())
        except OSError:
            lock.unlink()
            raise


def _do(step: Step) -> None:
    target = Path(step["target"])
    if step["source"] is None:
        target.mkdir()
    elif stamp(Path(step["source"])) != step["stamp"] or os.path.lexists(target):
        raise _ChangedError("A file was edited meanwhile.")
    else:
        Path(step["source"]).rename(target)


def _undo(step: Step) -> None:
    """Undoes a step, unless it was not taken or a person has written the file since."""
    target = Path(step["target"])
    if step["source"] is None:
        with suppress(OSError):
            target.rmdir()
    elif stamp(target) == step["stamp"] and not os.path.lexists(source := Path(step["source"])):
        with suppress(FileExistsError, NotADirectoryError):
            source.parent.mkdir(parents=True, exist_ok=True)
            target.rename(source)


def _break_ref_locks(update: Update) -> None:
    for lock in map(Path, update["ref_locks"]):
        with suppress(FileNotFoundError):
            if (seen := stamp(lock)) and update["new"].startswith(lock.read_text().strip()):
                time.sleep(min(_STALE_LOCK, max(0, lock.stat().st_mtime + _STALE_LOCK - time.time())))
                if stamp(lock) == seen:
                    lock.unlink()


def _start(call: Call) -> "subprocess.Popen[bytes]":
    env = os.environ | call["env"]
    return subprocess.Popen(
        call["argv"], cwd=call["cwd"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def _answers(process: "subprocess.Popen[bytes]", lines: str, expected: bytes) -> bool:
    assert process.stdin and process.stdout
    process.stdin.write(os.fsencode(lines))
    process.stdin.flush()
    return any(line.strip() == expected for line in process.stdout)


def _output(call: Call) -> str | None:
    """Returns a call's output, or None if it failed."""
    with _start(call) as process:
        said, _ = process.communicate(os.fsencode(call["stdin"]))
    return None if process.returncode else said.decode().strip()


if __name__ == "__main__":
    sys.exit(main())
