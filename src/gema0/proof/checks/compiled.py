"""Keeps what tools have compiled in a tree, for as long as it can be trusted.

Code under test can plant anything there. So what one version of the code has written serves only proofs in which that
version is the head, until it becomes a base. A file's status time tells when it was written, and cannot be set back.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gema0.proof.languages import LANGUAGES
from gema0.workspace.files import changed_at, read_record, remove, within, write_record
from gema0.workspace.worktree import WorkTree

FOLDERS = {name: language for language in LANGUAGES for name in language.compiled_folders}
BUILD_CACHES = {cache for language in LANGUAGES for cache in language.build_caches.values()}


async def await_new_second(work: WorkTree) -> None:
    """mypy trusts a file's size and the second of its last change, so two versions must not share one."""
    if (work.path / work.policy.workdir / ".mypy_cache").exists():
        await asyncio.sleep(changed_at(work.tree.record("index")) // 10**9 + 1.01 - time.time())


def prepare(work: WorkTree, folders: Iterable[Path], version: str | None, base: str | None) -> None:
    """Removes what the next run may not use. With no `version`, what that run writes serves no other."""
    root = work.path.resolve()
    inside = [
        each for each in folders if each.resolve() == root / each.relative_to(work.path) and each.is_dir()
    ]
    _hand_over(work, inside, version, base)
    work.compiled.mkdir(exist_ok=True)
    for folder in inside:
        FOLDERS[folder.name].drop_stale(folder)
        with suppress(OSError):  # Python would import a folder that is left over as an empty package.
            for empty in (folder, *folder.parents[: len(folder.relative_to(work.path).parts) - 1]):
                empty.rmdir()


def _hand_over(work: WorkTree, folders: Iterable[Path], version: str | None, base: str | None) -> None:
    record = work.tree.record("compiled")
    author, trusted, trusted_until = read_record(record, (None, None, 0))
    if base and base not in (author, trusted):  # What another line of work has left is not this base's.
        author, trusted_until = None, 0
    if author and author == version:
        return
    if author and author == base:
        write_record(record, (None, trusted, trusted_until))
        trusted_until = changed_at(record)
    else:
        # A run's tree serves one change, and could not afford to build all that it depends on for every turn.
        builds = [work.path / path for path in BUILD_CACHES if version and work.tree.is_lasting]
        for file in [file for folder in (*folders, work.compiled, *builds) for file in within(folder)]:
            if changed_at(file) >= trusted_until and (file.is_symlink() or not file.is_dir()):
                remove(file)
    write_record(record, (version, base or trusted, trusted_until))
