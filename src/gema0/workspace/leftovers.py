"""What a run's tree holds that no commit does, and that a new tree would not get again."""

import asyncio
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from gema0.workspace import own_git
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.private_git import SUBMODULE, PrivateGitDir, index_entries
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.tree import Tree

# Installed packages and caches. Any other cache is known by a file of _CACHE_MARKS in it.
_CACHES = {
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".gradle",
}
_CACHE_MARKS = {"CACHEDIR.TAG", "pyvenv.cfg"}
_LITTER = (".pyc", ".pyo", ".egg-info", ".DS_Store", ".coverage")


@dataclass
class Leftovers:
    # Ignored files, carried ones that were edited, and the .git of a nested repository.
    files: list[str] = field(default_factory=list)
    refs: dict[str, str] = field(default_factory=dict)
    has_commits: bool = False
    # Paths that a new tree would get again, and so may be deleted.
    caches: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The leftovers in words for a person. Empty if the tree can go."""
        kinds = {"refs/stash": "a stash", "refs/heads/": "the branch ", "refs/tags/": "the tag "}
        refs = [
            next((ref.replace(k, v, 1) for k, v in kinds.items() if ref.startswith(k)), ref)
            for ref in self.refs
        ]
        commits = ["commits or staged files of its own"] * (self.has_commits and not refs)
        return [
            *refs,
            *commits,
            *dict.fromkeys(path.split("/")[0] + "/" * ("/" in path) for path in self.files),
        ]


async def find(tree: Tree, head: str) -> Leftovers:
    """Finds what a ready tree holds that its last snapshot did not record."""
    found, dot_git = Leftovers(), tree.path / ".git"
    tracked = await _tracked(tree)
    await asyncio.to_thread(_walk, tree, tracked, found)
    if dot_git.is_dir() and not dot_git.is_symlink():
        found.refs = own_git.new_refs(dot_git, *tree.given_refs)
        found.has_commits = await own_git.has_unsaved_content(tree.private_git, dot_git, head)
    return found


def drop_caches(tree: Tree, found: Leftovers) -> None:
    for path in found.caches:
        remove(tree.path / path)


def aside(tree: Tree) -> Path:
    """Where leftovers wait while their tree is made anew."""
    return tree.path.with_name(f"{tree.path.name}-kept")


def set_aside(tree: Tree, found: Leftovers, *, git_only: bool = False) -> None:
    folder, dot_git = aside(tree), tree.path / ".git"
    for path in () if git_only else found.files:
        (folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
        (tree.path / path).replace(folder / "files" / path)
    if (found.refs or found.has_commits) and not (folder / "git").exists():
        write_atomic(folder / "refs.json", json.dumps(found.refs))
        dot_git.rename(folder / "git")


def bring_back(tree: Tree) -> None:
    """Moves the leftovers into the new tree. A file stays aside if the new commit has something in its place."""
    folder, dot_git = aside(tree), tree.path / ".git"
    if (folder / "git").exists() and dot_git.is_dir():
        own_git.move(folder / "git", dot_git, json.loads((folder / "refs.json").read_bytes()))
        remove(folder / "git")
    kept = tuple(f"{path}/" for path in tree.kept)
    for place, folders, names in os.walk(folder / "files"):
        for name in [*names, *(each for each in folders if each == ".git" or Path(place, each).is_symlink())]:
            path = Path(place, name).relative_to(folder / "files")
            target = tree.path / path
            is_free = not os.path.lexists(target) or (
                f"{path.as_posix()}/".startswith(kept) and target.is_file()
            )
            parents = [tree.path / parent for parent in path.parents[:-1]]
            if is_free and not any(each.is_symlink() or each.is_file() for each in parents):
                target.parent.mkdir(parents=True, exist_ok=True)
                Path(place, name).replace(target)
                os.utime(target, follow_symlinks=False)  # So that it counts as edited in this tree too.
    if not (
        (folder / "git").exists() or any(p.is_symlink() or p.is_file() for p in folder.glob("files/**/*"))
    ):
        remove(folder)


async def _tracked(tree: Tree) -> set[str]:
    """Returns the tracked paths, also of submodules. Only the indexes are read, so the repository may be gone."""
    paths = set[str]()
    for path, entry in await index_entries(tree.git):
        location = tree.private_git.path / "modules" / quote(path, safe="")
        if entry.mode != SUBMODULE:
            paths.add(path)
        elif location.exists() and (tree.path / path).is_dir():
            inner = Tree(PrivateGitDir(tree.private_git.repo, location), tree.path / path, tree.name)
            paths |= {f"{path}/{each}" for each in await _tracked(inner)}
    return paths


def _walk(tree: Tree, tracked: set[str], found: Leftovers) -> None:
    with_tracked = {parent.as_posix() for path in tracked for parent in Path(path).parents}
    kept, made_at = tuple(f"{path}/" for path in tree.kept), tree.record("ready").stat().st_mtime_ns
    folders = [tree.path]
    while folders:
        for entry in sorted(folders.pop().iterdir()):
            path = entry.relative_to(tree.path).as_posix()
            is_folder = entry.is_dir() and not entry.is_symlink()
            if path in (".git", NOTES_FOLDER) or path in tracked:
                continue
            is_cache = is_folder and (
                entry.name in _CACHES or any((entry / each).exists() for each in _CACHE_MARKS)
            )
            if path not in with_tracked and (is_cache or entry.name.endswith(_LITTER)):
                found.caches.append(path)
            elif is_folder and entry.name != ".git":
                folders.append(entry)
            elif is_folder or entry.is_file() or entry.is_symlink():
                status = entry.lstat()
                is_as_made = (
                    f"{path}/".startswith(kept) and max(status.st_mtime_ns, status.st_ctime_ns) < made_at
                )
                (found.caches if is_as_made else found.files).append(path)
