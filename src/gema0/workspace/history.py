"""Reads and rewrites the commits that are about to land."""

from collections.abc import Sequence

from gema0.workspace.private_git import Merge, PrivateGitDir

_MARKER = r"^(<{7}|>{7}) "
_FACTS = {
    "GIT_AUTHOR_NAME": "%an",
    "GIT_AUTHOR_EMAIL": "%ae",
    "GIT_AUTHOR_DATE": "%aI",
    "GIT_COMMITTER_NAME": "%cn",
    "GIT_COMMITTER_EMAIL": "%ce",
    "GIT_COMMITTER_DATE": "%cI",
}
_PATHS_AT_ONCE, _MOST_BRANCHES, _MOST_COMMITS = 200, 20, 50


async def with_markers(private_git: PrivateGitDir, commit: str, paths: Sequence[str]) -> set[str]:
    """Those of the paths that hold a conflict marker in this commit."""
    found = set[str]()
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        query = (
            "grep",
            "-z",
            "-l",
            "-I",
            "-E",
            _MARKER,
            commit,
            "--",
            *paths[start : start + _PATHS_AT_ONCE],
        )
        found |= {row.partition(":")[2] for row in await private_git.git.fields(*query, ok=(0, 1))}
    return found


async def changes_onto(private_git: PrivateGitDir, ours: str, base: str, head: str) -> Merge:
    """Merges what `head` has changed since `base` into `ours`, even where that lacks `base`."""
    if not await private_git.repo.contains(ours, base):
        ours = await private_git.commit(await private_git.tree_of(ours), [base], "The target\n")
    return await private_git.merge(ours, head, ("target", "this-run"))


async def commits_lacking(private_git: PrivateGitDir, target: str, start: str) -> int:
    """How many commits up to `start` are not in `target`; none if their changes are, as after a rebase."""
    if await private_git.repo.contains(target, start):
        return 0
    merge = await private_git.merge(target, start)
    if not merge.conflicts and merge.tree == await private_git.tree_of(target):
        return 0
    return int(await private_git.git("rev-list", "--count", start, f"^{target}"))


async def branch_with_changes(private_git: PrivateGitDir, base: str, head: str) -> str | None:
    """A branch of the user's or of a remote that had all of these changes at some time, as after a squash or rebase."""
    paths = [change.path for change in await private_git.changes(base, head)][:_PATHS_AT_ONCE]
    query = ("for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)", "--contains", base)
    rows = (await private_git.repo.git(*query, "refs/heads", "refs/remotes")).splitlines() if paths else []
    names = {ref.split("/", 2)[2]: tip for ref, tip in map(str.split, rows) if not ref.endswith("/HEAD")}
    tried = set[str]()
    for name, tip in [pair for pair in names.items() if "gema0/" not in pair[0]][:_MOST_BRANCHES]:
        touching = (await private_git.git("rev-list", "--reverse", tip, f"^{base}", "--", *paths)).split()
        for commit in [each for each in (*touching[-1:], *touching[:_MOST_COMMITS]) if each not in tried]:
            tried.add(commit)
            merge = await private_git.merge(commit, head)
            if not merge.conflicts and merge.tree == await private_git.tree_of(commit):
                return name
    return None


async def tidied(
    private_git: PrivateGitDir, head: str, known: Sequence[str], *, drop_empty: bool = False
) -> str:
    """A commit with the tree of `head`, whose history since `known` has no conflict marker that was resolved later.

    Such a commit is folded into the next. It is `head` itself if nothing has to change, and is the same each time.
    """
    query = ("rev-list", "--reverse", "--topo-order", "--parents", head, *(f"^{each}" for each in known))
    stand_ins: dict[str, list[str]] = {}
    marked: dict[str, set[str]] = {}
    for commit, *parents in map(str.split, (await private_git.git(*query)).splitlines()):
        changed = (
            [c.path for c in await private_git.changes(parents[0], commit) if c.after] if parents else []
        )
        suspects = sorted({*changed, *(path for parent in parents for path in marked.get(parent, ()))})
        found = await with_markers(private_git, commit, suspects)
        # A file that has them at the start or at the end is meant to.
        for each in (head, *known) if found else ():
            found -= await with_markers(private_git, each, sorted(found))
        marked[commit] = found
        now = list(dict.fromkeys(new for parent in parents for new in stand_ins.get(parent, [parent])))
        is_empty = len(now) == 1 and await private_git.tree_of(now[0]) == await private_git.tree_of(commit)
        if found or (drop_empty and is_empty):
            stand_ins[commit] = now
        elif now != parents:
            stand_ins[commit] = [await _copy(private_git, commit, now)]
    return stand_ins.get(head, [head])[0]


async def _copy(private_git: PrivateGitDir, commit: str, parents: list[str]) -> str:
    shown = await private_git.git("log", "-1", f"--format={'%x00'.join(_FACTS.values())}%x00%B", commit)
    *facts, message = shown.split("\0")
    tree = await private_git.tree_of(commit)
    return await private_git.commit(tree, parents, message, **dict(zip(_FACTS, facts, strict=True)))
