"""How far a change reaches, for the rule by which it may land with no review."""

from gema0.core.auto_land_conditions import Extent
from gema0.core.text import printable
from gema0.workspace.private_git import LINK, SUBMODULE, PrivateGitDir


async def extent_of(private_git: PrivateGitDir, base: str, head: str) -> Extent:
    changes, lines, unmeasured = await private_git.changes(base, head), 0, list[str]()
    for change in changes:
        modes = {entry.mode for entry in (change.before, change.after) if entry}
        unmeasured += [change.path] * (len(modes) > 1 or not modes.isdisjoint((LINK, SUBMODULE)))
    fields = iter(await private_git.git.fields("diff-tree", "-r", "-z", "-M", "--numstat", base, head))
    for field in fields:
        added, removed, path = field.split("\t", 2)
        path = path or [next(fields), next(fields)][1]  # A renamed file's paths follow.
        if added == "-":
            unmeasured.append(path)
        else:
            lines += int(added) + int(removed)
    paths = [printable(change.path) for change in changes]
    return Extent(paths, lines, [printable(path) for path in dict.fromkeys(unmeasured)])
