"""Reads and rewrites the commits that are about to land."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gema0.workspace import merge_rules, touching_edits
from gema0.workspace.git import Git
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
_PATHS_AT_ONCE, _MOST_COMMITS = 200, 50


async def with_markers(private_git: PrivateGitDir, commit: str, paths: Sequence[str]) -> set[str]:
    """Returns the paths, of those given, that hold a conflict marker in this commit."""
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


async def changes_onto(
    private_git: PrivateGitDir,
    ours: str,
    base: str,
    head: str,
    labels: tuple[str, str] = ("target", "this-run"),
    *,
    rules_of: str | None = None,
    into: str | None = None,
    edits_may_touch: bool = False,
) -> Merge:
    """Merges what `head` has changed since `base` into `ours`, even where that lacks `base`.

    `rules_of` and `into` are as for `merge_rules.merge`. Without the first, the merge is by lines.
    `edits_may_touch` is for a merge that leaves some other change out: see `touching_edits`.
    """
    if not await private_git.repo.contains(ours, base):
        ours = await private_git.commit(await private_git.tree_of(ours), [base], "The target\n")
    if rules_of:
        merge = await merge_rules.merge(private_git, ours, head, labels, rules_of=rules_of, into=into)
        return (
            await touching_edits.resolved(private_git, merge, base, ours, head) if edits_may_touch else merge
        )
    return await private_git.merge(ours, head, labels)


async def commits_lacking(private_git: PrivateGitDir, target: str, start: str) -> int:
    """How many commits up to `start` are not in `target`; none if their changes are, as after a rebase."""
    if await private_git.repo.contains(target, start):
        return 0
    merge = await private_git.merge(target, start)
    if not merge.conflicts and merge.tree == await private_git.tree_of(target):
        return 0
    return int(await private_git.git("rev-list", "--count", start, f"^{target}"))


async def branch_with_changes(
    private_git: PrivateGitDir, base: str, head: str, tips: Mapping[str, str]
) -> str | None:
    """Returns one of these branches that had all the changes at some time, as after a squash or a rebase."""
    paths = [change.path for change in await private_git.changes(base, head)][:_PATHS_AT_ONCE]
    tried = set[str]()
    for name, tip in tips.items() if paths else ():
        await private_git.fetch_history(tip, f"^{base}")
        touching = (await private_git.git("rev-list", "--reverse", tip, f"^{base}", "--", *paths)).split()
        for commit in [each for each in (*touching[-1:], *touching[:_MOST_COMMITS]) if each not in tried]:
            tried.add(commit)
            merge = await private_git.merge(commit, head)
            if not merge.conflicts and merge.tree == await private_git.tree_of(commit):
                return name
    return None


class _Commit(NamedTuple):
    facts: dict[str, str]
    message: str
    is_merge: bool


async def as_shown(
    private_git: PrivateGitDir,
    head: str,
    known: Sequence[str],
    *,
    mask: Callable[[str], str],
    shown: Sequence[str] = (),
    drop_empty: bool = False,
) -> str:
    """A commit with the tree of `head`, whose history since `known` holds no file that nobody was shown.

    A commit with a version of a file that is not in `head`, `shown` or `known` is folded into the next: a draft, a
    file that was deleted again, a conflict marker. It is `head` itself if nothing has to change, and is the same each
    time. `mask` takes secrets out of a message.
    """
    query = ("rev-list", "--reverse", "--topo-order", "--parents", head, *(f"^{each}" for each in known))
    history = {
        commit: parents for commit, *parents in map(str.split, (await private_git.git(*query)).splitlines())
    }
    public = {parent for parents in history.values() for parent in parents} - history.keys()
    seen = set[tuple[str, str]]()
    for each in {head, *shown, *public} if len(history) > 1 else ():
        seen |= {(path, entry.object_id) for path, entry in (await private_git.files(each)).items()}
    stand_ins: dict[str, list[str]] = {}
    folded: dict[str, list[_Commit]] = {}
    for commit, parents in history.items():
        now = list(dict.fromkeys(new for parent in parents for new in stand_ins.get(parent, [parent])))
        if len(now) > 1 and now != parents:
            independent = (await private_git.git("merge-base", "--independent", *now)).split()
            now = [parent for parent in now if parent in independent]
        own = _Commit(*await read_commit(private_git.git, commit), is_merge=len(parents) > 1)
        parts = [*(part for parent in parents for part in folded.get(parent, ())), own]
        changes = await private_git.changes(now[0] if now else await private_git.git("mktree"), commit)
        if commit != head and any(c.after and (c.path, c.after.object_id) not in seen for c in changes):
            stand_ins[commit], folded[commit] = now, parts
        elif drop_empty and len(now) == 1 and not changes:
            stand_ins[commit] = now
        elif (message := mask(_joined(parts))) != own.message or now != parents:
            tree = await private_git.tree_of(commit)
            stand_ins[commit] = [await private_git.commit(tree, now, message, **own.facts)]
    return stand_ins.get(head, [head])[0]


async def read_commit(git: Git, commit: str) -> tuple[dict[str, str], str]:
    """Returns a commit's author and committer as git's variables, and its message."""
    shown = await git("log", "-1", f"--format={'%x00'.join(_FACTS.values())}%x00%B", commit)
    *facts, message = shown.split("\0")
    return dict(zip(_FACTS, facts, strict=True)), message


def _joined(parts: Sequence[_Commit]) -> str:
    """Joins the messages of folded commits: the first one's subject, and the last one's message."""
    first, last = (([part for part in parts if not part.is_merge] or parts)[end] for end in (0, -1))
    subject = first.message.partition("\n")[0]
    message = last.message if last.message.startswith(f"{subject}\n") else f"{subject}\n\n{last.message}"
    authors = ["{GIT_AUTHOR_NAME} <{GIT_AUTHOR_EMAIL}>".format(**part.facts) for part in parts]
    others = "".join(f"Co-authored-by: {name}\n" for name in dict.fromkeys(authors) if name != authors[-1])
    return last.message if len(parts) == 1 else message + others
