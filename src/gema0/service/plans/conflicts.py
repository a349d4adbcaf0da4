"""Keeps discarded lines out of the conflicts that an agent is given, since it is told to keep both sides."""

from gema0.workspace.private_git import Merge, PrivateGitDir

_OURS, _MIDDLE, _THEIRS = b"<<<<<<< ", b"=======", b">>>>>>> "


async def with_own_lines_only(private_git: PrivateGitDir, merge: Merge, tip: str, start: str) -> str:
    """Returns the merged tree. The run's side of each conflict lacks the lines that `start` had and `tip` has not."""
    entries, changed = await private_git.files(merge.tree) if merge.conflicts else {}, {}
    for path in (path for path in merge.conflicts if path in entries):
        merged, ours, base = [await private_git.read(each, path) for each in (merge.tree, tip, start)]
        if not (merged and base) or b"\0" in merged:
            continue
        if ours is None:
            # The whole file has gone from the branch, so git left the run's version with no marker.
            merged = b"%bplan\n%b\n%b\n%bthis-item\n" % (_OURS, _MIDDLE, merged.removesuffix(b"\n"), _THEIRS)
        gone = {line for line in base.splitlines() if line.strip()} - {_MIDDLE, *(ours or b"").splitlines()}
        changed[path] = await private_git.store(entries[path].mode, _without(merged, gone))
    return await private_git.edited(merge.tree, changed) if changed else merge.tree


def _without(merged: bytes, gone: set[bytes]) -> bytes:
    kept, is_in_conflict = [], False
    for line in merged.splitlines(keepends=True):
        is_in_conflict = line.startswith(_OURS) or (is_in_conflict and not line.startswith(_THEIRS))
        if not (is_in_conflict and line.rstrip(b"\r\n") in gone):
            kept.append(line)
    return b"".join(kept)
