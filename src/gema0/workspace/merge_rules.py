"""Merges as the user's `git merge` would: with their attributes, settings and drivers, and with none of an agent's.

Git reads attributes from the work tree, and runs drivers there. So each merge runs in a folder that holds the
attributes of a commit which the user trusts, and all its files if a driver may need them.
"""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from gema0.workspace import filters
from gema0.workspace.files import remove, text_or_empty, write_atomic, write_inside
from gema0.workspace.git_config import as_config, is_true, read_settings
from gema0.workspace.platform import link_or_copy
from gema0.workspace.private_git import LINK, Merge, PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree

# Gema0 finds the conflicts that are left by their markers, so those keep their usual size.
_USUAL_MARKERS = b"\n* conflict-marker-size=7\n"
_TAKES_STRATEGY_OPTIONS = (2, 43)  # The first git whose merge-tree does.


async def merge(
    private_git: PrivateGitDir,
    ours: str,
    theirs: str,
    labels: tuple[str, str] | None = None,
    *,
    rules_of: str,
    into: str | None = None,
) -> Merge:
    """Merges two commits. `rules_of` is the id of a commit of the user's, whose attributes and scripts count.

    `into` names the user's branch that takes the merge, which may have options of its own.
    """
    tree = Tree(private_git, private_git.path / "merging" / rules_of, f"merging-{rules_of}")
    settings = tree.record("config")
    if not settings.exists():
        write_atomic(settings, as_config(await _prepare(tree, rules_of)))
    git = replace(tree.git, fetch_missing=private_git.git.fetch_missing).with_env(GIT_CONFIG_GLOBAL=settings)
    options = await _strategy_options(private_git.repo, into) if into else []
    merged = await private_git.merge(ours, theirs, labels, git=git, options=options)
    return await _with_markers(private_git, merged, ours, theirs, labels or ("ours", "theirs"))


async def fast_forwarding(repo: Repository, branch: str) -> str:
    """Returns the option that the user's settings give a merge into this branch: --ff, --no-ff or --ff-only."""
    value = (await read_settings(repo.git, r"^merge\.ff$")).get("merge.ff", "true")
    usual = "--ff-only" if value == "only" else "--ff" if is_true(value) else "--no-ff"
    own = [
        each for each in (await _options_of(repo, branch)).split() if each in ("--ff", "--no-ff", "--ff-only")
    ]
    return own[-1] if own else usual


async def _with_markers(
    private_git: PrivateGitDir, merged: Merge, ours: str, theirs: str, labels: tuple[str, str]
) -> Merge:
    """Marks both whole sides of each text that `-merge` or a failed driver left as one side, and so as if resolved."""
    entries, marked = await private_git.files(merged.tree) if merged.conflicts else {}, {}
    for path in merged.conflicts:
        if path not in entries or not entries[path].mode.startswith("100"):
            continue
        left, one, other = [await private_git.read(each, path) for each in (merged.tree, ours, theirs)]
        if left is None or one is None or other is None or one == other or b"\0" in one + other:
            continue
        if not re.search(rb"(?m)^<{7,} ", left):
            one, other = (side.removesuffix(b"\n") for side in (one, other))
            parts = (
                f"<<<<<<< {labels[0]}".encode(),
                one,
                b"=======",
                other,
                f">>>>>>> {labels[1]}\n".encode(),
            )
            marked[path] = await private_git.store(entries[path].mode, b"\n".join(parts))
    return Merge(await private_git.edited(merged.tree, marked), merged.conflicts) if marked else merged


async def _strategy_options(repo: Repository, branch: str) -> list[str]:
    names = re.findall(r"(?:^|\s)(?:-X *|--strategy-option[= ]+)([\w=%-]+)", await _options_of(repo, branch))
    version = tuple(map(int, re.findall(r"\d+", await repo.git("version"))[:2])) if names else ()
    return [f"-X{name}" for name in names] if version >= _TAKES_STRATEGY_OPTIONS else []


async def _options_of(repo: Repository, branch: str) -> str:
    return await repo.git("config", "--get", f"branch.{branch}.mergeoptions", ok=(0, 1))


async def _prepare(tree: Tree, commit: str) -> dict[str, str]:
    """Fills the folder, and returns the settings for a merge in it."""
    private_git, settings = tree.private_git, await _frozen_settings(tree.private_git)
    attributes = {
        path: await private_git.read(commit, path) or b""
        for path, entry in (await private_git.files(commit)).items()
        if PurePosixPath(path).name == ".gitattributes" and entry.mode != LINK
    }
    own = [text_or_empty(private_git.path / name) for name in ("attributes", "info/attributes")]
    text = "\n".join([*(content.decode(errors="replace") for content in attributes.values()), *own])
    named = {*re.findall(r"\smerge=(\S+)", text), settings.get("merge.default")}
    drivers = {key: line for key, line in settings.items() if key.endswith(".driver") and key[6:-7] in named}
    remove(tree.path)
    tree.forget()
    tree.path.mkdir(parents=True)
    if drivers:
        await tree.checkout(commit)
        await _link_untracked_scripts(tree, " ".join(drivers.values()))
    for path, content in attributes.items():
        write_inside(tree.path, path, content + _USUAL_MARKERS)
    # What a driver prints must stay out of git's answer.
    checkout = f"{private_git.repo.root.as_posix()}/"
    return settings | {key: f"exec >&2; {line.replace(checkout, './')}" for key, line in drivers.items()}


async def _frozen_settings(private_git: PrivateGitDir) -> dict[str, str]:
    if not private_git.merge_settings.exists():
        return {}
    git = private_git.git.with_env(GIT_CONFIG_GLOBAL=private_git.merge_settings)
    return await read_settings(git, r"^(merge|diff)\.")


async def _link_untracked_scripts(tree: Tree, commands: str) -> None:
    """Adds the scripts that the drivers name, and that the user keeps in their checkout without committing them."""
    repo = tree.private_git.repo
    for script in set(filters.named_scripts(commands, repo.root)):
        path = script.relative_to(repo.root) if script.is_relative_to(repo.root) else None
        if path and not (tree.path / path).exists() and not await repo.git("ls-files", "--", path.as_posix()):
            (tree.path / path).parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(script, tree.path / path)
