"""Reads many files from git in a fixed number of calls."""

from collections.abc import Iterable, Mapping

from gema0.workspace.private_git import SUBMODULE, Entry, PrivateGitDir

# Larger files are replayed, but their text is not examined.
LARGEST_SOURCE = 1024 * 1024


async def read_blobs(private_git: PrivateGitDir, entries: Iterable[Entry]) -> dict[Entry, bytes]:
    """Returns the content of each file of at most LARGEST_SOURCE bytes."""
    sizes = await blob_sizes(private_git, entries)
    return await read_sized(private_git, {e: size for e, size in sizes.items() if size <= LARGEST_SOURCE})


async def blob_sizes(private_git: PrivateGitDir, entries: Iterable[Entry]) -> dict[Entry, int]:
    files = [entry for entry in set(entries) if entry.mode != SUBMODULE]
    sizes = await private_git.git.blob_sizes([entry.object_id for entry in files])
    return {entry: sizes[entry.object_id] for entry in files if entry.object_id in sizes}


async def read_sized(private_git: PrivateGitDir, sizes: Mapping[Entry, int]) -> dict[Entry, bytes]:
    blobs = await private_git.git.blobs({entry.object_id: size for entry, size in sizes.items()})
    return {entry: blobs[entry.object_id] for entry in sizes}
