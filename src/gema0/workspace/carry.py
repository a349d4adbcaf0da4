"""Brings the ignored files that a project needs from the user's checkout into a work tree."""

import shutil
import subprocess
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from gema0.core import globs
from gema0.core.errors import InputError
from gema0.workspace import neighbours, platform, python_env
from gema0.workspace.files import read_typed, remove
from gema0.workspace.git import Git, nul_separated
from gema0.workspace.repository import NOTES_FOLDER, Repository

VENVS = (".venv", "venv", "env")
# Installed packages, and what an editable install generates inside the sources.
_NEEDED = ("node_modules", "_version.py", "__version__.py", "version.py", "*.so", "*.pyd", "*.egg-info")
_INSTRUCTION_FILES = (
    "CLAUDE*.md",
    "AGENTS*.md",
    "GEMINI*.md",
    "QWEN*.md",
    ".goosehints",
    ".cursorrules",
    ".cursorignore",
    ".geminiignore",
)
# Only these parts of an agent's folder are carried: the rest may hold sessions or other work trees.
_AGENT_FOLDERS = {
    ".claude": ("CLAUDE.md", "settings.json", "settings.local.json", "rules", "commands", "skills", "agents"),
    ".cursor": ("rules", "commands", "skills"),
    ".gemini": ("GEMINI.md", "commands", "skills"),
    ".qwen": ("QWEN.md", "commands", "skills"),
    ".factory": ("commands", "droids", "skills"),
    ".kiro": ("steering", "skills"),
    ".pi": ("prompts", "skills"),
    ".vibe": ("skills",),
    ".agents": ("skills",),
    ".opencode": ("agent", "agents", "command", "commands", "skills"),
}
_INCLUDE_FILE, _LARGEST_INCLUDE_FILE = ".worktreeinclude", 16 * 1024


async def needed(repo: Repository, tracked: Collection[str], named: Sequence[str], workdir: str) -> list[str]:
    """The paths to carry: what `carry` and .worktreeinclude name, and what every project of its kind needs."""
    root, ignored = repo.root, await repo.ignored_paths()
    usual = [Path(folder, name).as_posix() for folder in ("", workdir) for name in (*VENVS, "node_modules")]
    found = [path for path in (*usual, *ignored) if (root / path).exists() and _is_needed(root, path)]
    for path in ignored:
        found += [f"{path}/{name}" for name in _AGENT_FOLDERS.get(PurePosixPath(path).name, ())]
    for match in (path.relative_to(root).as_posix() for path in matches(root, named)):
        # A folder with a tracked file in it, such as dist/.gitkeep, is in the tree already.
        has_tracked = any(path.startswith(f"{match}/") for path in tracked)
        found += [path for path in ignored if path.startswith(f"{match}/")] if has_tracked else [match]
    for checkout in repo.checkouts:
        found += [(checkout / path).relative_to(root).as_posix() for path in await _included(checkout)]
    to_carry = {path for path in found if path not in tracked and _is_plain_path(root, path)}
    return sorted(path for path in to_carry if to_carry.isdisjoint(map(str, PurePosixPath(path).parents)))


def matches(root: Path, patterns: Sequence[str]) -> list[Path]:
    """The paths that `carry` names."""
    for pattern in patterns:
        steps = Path(pattern.lstrip("/")).parts
        # A leading slash stands for the root, as in .gitignore.
        is_elsewhere = Path(pattern).anchor and steps[1:] and not any(globs.find(root, [f"/{steps[0]}"]))
        if is_elsewhere or ".." in steps or not steps:
            raise InputError(
                f'carry: "{pattern}" is not inside the repository. Give a path relative to its root.'
            )
    return list(globs.find(root, patterns))


def _is_needed(root: Path, path: str) -> bool:
    *folders, name = PurePosixPath(path).parts
    return (
        python_env.is_venv(root / path)
        or any(fnmatchcase(name, pattern) for pattern in (*_NEEDED, *_INSTRUCTION_FILES))
        or (bool(folders) and name in neighbours.VERSION_FILES)  # The root's is laid beside the tree.
        or any(
            inner in _AGENT_FOLDERS.get(outer, ())
            for outer, inner in zip(folders, [*folders[1:], name], strict=False)
        )
    )


def _is_plain_path(root: Path, path: str) -> bool:
    """True if the path exists, is not among Gema0's notes, and lies behind no link that leaves the checkout."""
    is_inside = (root / path).parent.resolve().is_relative_to(root.resolve())
    return is_inside and (root / path).exists() and not path.startswith(f"{NOTES_FOLDER}/")


async def _included(checkout: Path) -> list[str]:
    """The ignored paths that .worktreeinclude matches. It has the syntax of .gitignore."""
    if not (checkout / _INCLUDE_FILE).is_file():
        return []
    lines = read_typed(checkout / _INCLUDE_FILE, _LARGEST_INCLUDE_FILE).replace("\0", "").splitlines()
    if not (patterns := [f"--exclude={line.strip()}" for line in lines if line.strip()[:1] not in ("", "#")]):
        return []
    git = Git(checkout).with_env(GIT_LITERAL_PATHSPECS="0")
    matched = await git.fields("ls-files", "-z", "--others", "--ignored", *patterns)
    ignored = await git("check-ignore", "-z", "--stdin", stdin=nul_separated(matched), ok=(0, 1))
    return [path.removesuffix("/") for path in ignored.split("\0")[:-1]]


def bring(checkout: Path, tree: Path, path: str) -> None:
    """Copies a path into the tree, so that nothing done there affects the checkout. Relative links stay inside."""
    source, target = checkout / path, tree / path
    if not target.parent.resolve().is_relative_to(tree.resolve()):
        return  # A committed link stands where the checkout has a folder.
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if python_env.is_venv(source):
        python_env.borrow_venv(source, target, checkout, tree)
    elif source.is_dir():
        _copy_folder(source, target, platform.CLONE_OPTIONS)
    else:
        shutil.copy2(source, target)


def link(checkout: Path, tree: Path, path: str) -> bool:
    """Hard-links a folder into the tree, which costs no disk. The sandbox must keep it read-only."""
    source, target = checkout / path, tree / path
    if not (
        source.is_dir() and target.parent.is_dir() and target.parent.resolve().is_relative_to(tree.resolve())
    ):
        return False
    if source.stat().st_dev != target.parent.stat().st_dev:
        return False
    _copy_folder(source, target, ("-a", "--link"))
    return True


def _copy_folder(source: Path, target: Path, options: Sequence[str]) -> None:
    """Copies a folder with `cp`, which shares blocks where it can, and is quicker than Python where it cannot."""
    if (
        not options
        or subprocess.run(["cp", *options, source.resolve(), target], capture_output=True).returncode
    ):
        remove(target)
        shutil.copytree(source, target, symlinks=True)
    remove(target / ".cache")
