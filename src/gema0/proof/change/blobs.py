"""Reads many files from git in a fixed number of calls."""

from collections.abc import Iterable, Mapping

from gema0.workspace.private_git import SUBMODULE, Entry, PrivateGitDir

# Larger files are replayed, but their text is not examined.
LARGEST_SOURCE = 1024 * 1024


async def read_blobs(private_git: PrivateGitDir, entries: Iterable[Entry]) -> dict[Entry, bytes]:
    """The content of each file that is small enough."""
    sizes = await blob_sizes(private_git, entries)
    return await read_sized(private_git, {e: size for e, size in sizes.items() if size <= LARGEST_SOURCE})


async def blob_sizes(private_git: PrivateGitDir, entries: Iterable[Entry]) -> dict[Entry, int]:
    if not (files := [entry for entry in set(entries) if entry.mode != SUBMODULE]):
        return {}
    sizes = await private_git.git("cat-file", "--batch-check=%(objectsize)", stdin=_request(files))
    return {entry: int(size) for entry, size in zip(files, sizes.splitlines(), strict=True) if size.isdigit()}


async def read_sized(private_git: PrivateGitDir, sizes: Mapping[Entry, int]) -> dict[Entry, bytes]:
    stream = await private_git.git.raw("cat-file", "--batch=", stdin=_request(sizes)) if sizes else b""
    texts, start = {}, 1
    for entry, length in sizes.items():
        texts[entry] = stream[start : start + length]
        start += length + 2
    return texts


def _request(entries: Iterable[Entry]) -> bytes:
    return "".join(f"{entry.object_id}\n" for entry in entries).encode()
