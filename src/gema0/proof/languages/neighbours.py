"""Finds the folders outside a repository that its manifests depend on, such as `replace money => ../money`."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from gema0.proof.languages import LANGUAGES
from gema0.workspace.files import text_or_empty
from gema0.workspace.repository import Repository

_MOST = 50
_MANIFESTS = [name for language in LANGUAGES for name in language.path_dependency_files]
_START = r"\.\.[/\\]|(=>|file:|link:|path *[=:]) *[\"']?/"
_PATH = re.compile(r"""(["'>])(?:\w+:)?(\.\.[/\\][^"'<\n]*|/[^"'<\n]+)|[\s:=](\.\.[/\\]|/)([^\s"',;#\[)]*)""")
_PACKAGE = (".tgz", ".tar.gz", ".whl", ".jar", ".gem")


async def named_by_manifests(repo: Repository, commit: str | None = None) -> tuple[str, ...]:
    """Returns them relative to the root, as a commit names them, or else as the checkout does."""
    globs = [f":(glob)**/{name}" for name in _MANIFESTS]
    query = ("grep", "-I", "-z", "--no-line-number", "--no-column", "--no-color", "-E", _START)
    git = repo.git.with_env(GIT_LITERAL_PATHSPECS="0")
    listed = await git(*query, *filter(None, [commit]), "--", *globs, ok=(0, 1, 128))
    rows = (row.removeprefix(f"{commit}:").partition("\0") for row in listed.split("\n"))
    pending = [path for file, _, line in rows for path in _paths_in(line, (repo.root / file).parent)]
    found: dict[Path, None] = {}
    for path in pending:
        if (
            len(found) < _MOST
            and _is_neighbour(path, repo.root)
            and (top := _whole(path, repo.root)) not in found
        ):
            found[top] = None
            for manifest in (file for folder in {path, top} for file in _manifests_in(folder)):
                pending += _paths_in(text_or_empty(manifest), manifest.parent)
    return tuple(Path(os.path.relpath(path, repo.root)).as_posix() for path in found)


def _paths_in(text: str, folder: Path) -> Iterator[Path]:
    for line in text.splitlines():
        for _, quoted, start, rest in () if re.match(r"\s*(#|//|<!--)", line) else _PATH.findall(line):
            # A workspace may name its members by a pattern, as in ../packages/*.
            path, is_pattern, _ = (quoted or start + rest).replace("\\", "/").partition("*")
            whole = Path(os.path.normpath(folder / path))
            yield from sorted(whole.glob("*")) if is_pattern else [whole]


def _is_neighbour(path: Path, root: Path) -> bool:
    """True for a project or a package. A manifest may also name a place to deploy to, or a key."""
    if path.is_relative_to(root) or root.is_relative_to(path) or not os.access(path, os.R_OK):
        return False
    is_package = path.name.endswith(_PACKAGE) or _is_manifest(path.name)
    return not Path.home().is_relative_to(path.resolve()) and (is_package or bool(_manifests_in(path)))


def _whole(path: Path, root: Path) -> Path:
    """Returns the repository around a neighbour, from which a member of a workspace takes settings and packages."""
    is_ours = (root.is_relative_to, Path.home().is_relative_to)
    around = [each for each in (path, *path.parents) if not any(test(each) for test in is_ours)]
    fallback = path.parent if _is_manifest(path.name) and path.parent in around else path
    return next((folder for folder in around if (folder / ".git").exists()), fallback)


def _manifests_in(folder: Path) -> list[Path]:
    return [file for file in folder.glob("*") if _is_manifest(file.name)]


def _is_manifest(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _MANIFESTS)
