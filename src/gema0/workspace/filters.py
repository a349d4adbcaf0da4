"""The user's clean and smudge filters, frozen so that an agent can change neither them nor their scripts.

Git would run a filter in the agent's tree, where a relative path names the agent's file. So each runs in a folder
of Gema0's own that looks like the user's checkout: copies of the scripts, and links to everything else.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gema0.workspace.files import read_record, remove, text_or_empty, write_atomic
from gema0.workspace.platform import link_or_copy
from gema0.workspace.repository import Repository

_LARGEST_SCRIPT, _MOST_SIBLINGS = 1024 * 1024, 500
_SCRIPTS, _OUTSIDE_SCRIPTS = "filter-scripts", "filter-scripts-outside"
_PRIVATE_VARIABLES = (
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_LITERAL_PATHSPECS"
)
_ATTRIBUTE_LINE = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^#\s]\S*)\s+(.*)')


async def freeze(repo: Repository, settings: Mapping[str, str], git_dir: Path) -> dict[str, str]:
    """Copies the user's filters into `git_dir`, and returns its configuration for them."""
    commands = {
        key: value.strip()
        for key, value in settings.items()
        if key.endswith((".clean", ".smudge", ".process")) and value.strip()
    }
    frozen = {}
    if commands.pop("filter.lfs.process", None):
        frozen = {"filter.lfs.process": "git-lfs filter-process", "lfs.storage": await lfs_storage(repo)}
    if not (commands := {key: line for key, line in commands.items() if not key.startswith("filter.lfs.")}):
        return frozen
    folder = git_dir / "filters"
    scripts = {script for line in commands.values() for script in named_scripts(line, repo.root)}
    inside = {s for s in scripts if s.is_relative_to(repo.root) and not s.is_relative_to(repo.git_dir)}
    remove(folder)
    tracked = {repo.root / path for path in await repo.git.fields("ls-files", "-z")} if inside else set()
    _mirror(repo.root, folder, _with_siblings(inside, tracked))
    write_atomic(
        folder / ".git", os.fsencode(f"gitdir: {await repo.git('rev-parse', '--absolute-git-dir')}\n")
    )
    write_atomic(git_dir / _SCRIPTS, json.dumps(sorted(s.relative_to(repo.root).as_posix() for s in inside)))
    write_atomic(git_dir / _OUTSIDE_SCRIPTS, json.dumps(sorted(map(str, scripts - inside))))
    prologue = _prologue(folder, scripts - inside)
    for key, line in commands.items():
        driver = key.rpartition(".")[0]
        for script in inside:
            line = line.replace(script.as_posix(), f"./{script.relative_to(repo.root).as_posix()}")
        # Unless a filter is required, git stores the plain content when it fails.
        frozen = {f"{driver}.clean": "cat", f"{driver}.smudge": "cat", f"{driver}.required": "true"} | frozen
        frozen[key] = (prologue if key.endswith(".process") else prologue.replace("%", "%%")) + line
    return frozen


async def lfs_storage(repo: Repository) -> str:
    """The folder in which the user's Git LFS keeps its files."""
    return str(repo.git_dir / (await repo.git("config", "--get", "lfs.storage", ok=(0, 1)) or "lfs"))


def frozen_scripts(git_dir: Path) -> list[str]:
    """The repository's own files that the filters run."""
    return list(read_record(git_dir / _SCRIPTS, []))


def outside_scripts(git_dir: Path) -> list[Path]:
    """The files elsewhere that the filters run."""
    return list(map(Path, read_record(git_dir / _OUTSIDE_SCRIPTS, [])))


async def pinned_attributes(repo: Repository) -> list[str]:
    """The lines that assign filters, for info/attributes, where they outrank any that an agent edits."""
    listed = await repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = sorted(
        (Path(path) for path in listed if Path(path).name == ".gitattributes"), key=lambda p: len(p.parts)
    )
    lines, macros = [], set()
    for file in files:
        text = text_or_empty(repo.root / file).removeprefix("\ufeff")
        for found in filter(None, map(_ATTRIBUTE_LINE.fullmatch, text.splitlines())):
            pattern, attributes = found[1], found[2].split()
            kept = [a for a in attributes if re.fullmatch(r"[-!]?filter(=.*)?", a) or a in macros]
            if kept and pattern.startswith("[attr]"):
                macros.add(pattern.removeprefix("[attr]"))
                lines.append(f"{pattern} {' '.join(attributes)}")
            elif kept:
                lines.append(f"{_from_root(pattern, file.parent)} {' '.join(kept)}")
    return lines


def _from_root(pattern: str, folder: Path) -> str:
    if not folder.parts:
        return pattern
    bare = pattern[1:-1] if pattern.startswith('"') else pattern.replace("\\", "\\\\").replace('"', '\\"')
    prefix = re.sub(r'[*?\["\\]', "?", folder.as_posix())
    return f'"/{prefix}/{bare.removeprefix("/") if "/" in bare else "**/" + bare}"'


def named_scripts(command: str, root: Path) -> Iterator[Path]:
    """The text files that a command names, also as `python -m package.module` does."""
    words = re.findall(r"[^\s'\"=;|&<>()]+", command)
    with suppress(ValueError):
        words += shlex.split(command)
    for word in words:
        module = word.replace(".", "/").lstrip("/")
        named = (os.path.expandvars(os.path.expanduser(word)), f"{module}.py", f"{module}/__main__.py")  # noqa: PTH111
        # What follows `$(git rev-parse --show-toplevel)` begins with a slash.
        for name in (*named, word.lstrip("/")):
            file = Path(os.path.normpath(root / name))
            with suppress(OSError):
                if _is_small_file(file) and b"\0" not in file.read_bytes():
                    yield file


def _is_small_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= _LARGEST_SCRIPT


def _with_siblings(scripts: set[Path], tracked: set[Path]) -> set[Path]:
    """Adds the tracked code beside each script, which it may load. The user's other files stay out."""
    siblings = (
        [
            f
            for f in sorted(script.parent.iterdir())
            if f in tracked or (f.suffix and f.suffix == script.suffix)
        ]
        for script in scripts
    )
    return scripts.union(*(list(filter(_is_small_file, files))[:_MOST_SIBLINGS] for files in siblings))


def _mirror(source: Path, target: Path, copied: set[Path]) -> None:
    target.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.name == ".git":
            continue
        if entry in copied:
            shutil.copy(entry, target)
        elif any(entry in file.parents for file in copied):
            _mirror(entry, target / entry.name, copied)
        else:
            link_or_copy(entry, target / entry.name)


def _prologue(folder: Path, outside: Iterable[Path]) -> str:
    """Shell text to run before a filter. A script outside the checkout stays in place, and must be unchanged."""
    steps = [f"cd {shlex.quote(folder.as_posix())} || exit 1", f"unset {_PRIVATE_VARIABLES}"]
    if config := os.environ.get("GIT_CONFIG_GLOBAL"):
        steps.append(f"export GIT_CONFIG_GLOBAL={shlex.quote(config)}")
    for script in sorted(outside):
        copy = folder / f".frozen-{hashlib.sha256(os.fsencode(script)).hexdigest()[:12]}"
        shutil.copy(script, copy)
        complaint = shlex.quote(f"{script} has changed since the run began. Restore it.")
        steps.append(
            f"cmp -s {copy.name} {shlex.quote(script.as_posix())} || {{ echo {complaint} >&2; exit 1; }}"
        )
    return "; ".join([*steps, ""])
