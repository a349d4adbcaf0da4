"""Lists everything that the user's terminal has and a fresh tree has not."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePosixPath

from gema0.proof.checks.compiled import BUILD_CACHES
from gema0.proof.languages import language_of
from gema0.proof.preflight import hidden_paths
from gema0.proof.preflight.errors import mentions
from gema0.workspace import environment, local_secrets, placeholders
from gema0.workspace.git import Git
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.sandbox import View
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.worktree import WorkTree

_MOST_IGNORED, _FEWEST_ALIKE = 200, 4
_LEFTOVERS = re.compile(
    r"(^|/)(__pycache__|\.\w+_cache|\.[tn]ox|\.coverage|\.DS_Store|\.claude|\.idea|node_modules|[^/]+\.(py[co]|log))$"
)
# These would point git at the user's repository, or lend their login and their screen.
_OF_THE_SESSION = re.compile(r"GIT_\w+|SSH_\w+|GPG_\w+|DBUS_\w+|TMUX\w*|(WAYLAND_)?DISPLAY|XAUTHORITY")


class Kind(Enum):
    """A class of differences: the key of gema0.toml that removes one, and how a message names it."""

    VARIABLE = "pass_env", "the variable {}"
    IGNORED = "carry", "the ignored path {}"
    UNTRACKED = "carry", "{}, which git does not track"
    NEIGHBOUR = "readable", "{}, which lies beside your checkout"
    HIDDEN = "readable", "{}, which the sandbox hides"
    SETTING = "checks", "the variable {}"  # With its value, as in CI=.
    SAMPLE = "setup", "a .env file like {}"

    def __init__(self, key: str, wording: str) -> None:
        self.key, self.wording = key, wording


@dataclass(frozen=True)
class Difference:
    kind: Kind
    name: str  # As gema0.toml has it.
    paths: tuple[Path, ...] = ()  # Of a variable, the hidden paths that its value names.

    @classmethod
    def hidden(cls, path: Path) -> "Difference":
        return cls(Kind.HIDDEN, hidden_paths.as_typed(path), (path,))

    @property
    def shows_files(self) -> bool:
        """True if it shows files that are no part of the project, and that may hold any secret."""
        return bool(self.paths) and self.kind in (Kind.VARIABLE, Kind.NEIGHBOUR, Kind.HIDDEN)

    @property
    def is_carried(self) -> bool:
        return self.kind in (Kind.IGNORED, Kind.UNTRACKED)

    def is_named_in(self, text: str) -> bool:
        words = [path.name.lstrip(".").partition(".")[0] for path in self.paths]
        if self.kind in (Kind.VARIABLE, Kind.SETTING):
            words = [self.name.partition("=")[0]]
        return any(word and mentions(text, word) for word in set(words))


async def every_difference(
    work: WorkTree, output: str, sources: str, *, with_secrets: bool
) -> list[Difference]:
    """Returns the differences by class. What the failure or the failing tests name is never cut by a limit."""
    evidence = f"{output}\n{sources}"
    found = [*_variables(work), *await _ignored(work, evidence)]
    # A hook always tolerates failures, and there the untracked files are an agent's work.
    found += [] if work.policy.tolerate_failing else await _untracked(work, evidence)
    named = hidden_paths.named_in(work, "\n".join([output, *work.policy.checks]), sources)
    found += map(
        Difference.hidden, dict.fromkeys([*named, *hidden_paths.every(work, with_logins=with_secrets)])
    )
    found += _neighbours(work, evidence)
    # Checks get CI=true. Without it a runner may wait for ever, so it is tried only where a test asks for it.
    if "CI" not in os.environ and mentions(evidence, "CI"):
        found.append(Difference(Kind.SETTING, "CI="))
    return found


def _variables(work: WorkTree) -> Iterator[Difference]:
    """Yields the withheld variables. The sandbox shows the paths that a passed one names."""
    exec_env = work.exec_env
    view = exec_env.sandbox and View(exec_env.sandbox, exec_env.path, exec_env.env)
    for name in environment.withheld(work.policy.pass_env):
        if not _OF_THE_SESSION.fullmatch(name):
            paths = (path for path in paths_in(os.environ[name]) if os.path.lexists(path))
            yield Difference(Kind.VARIABLE, name, tuple(p for p in paths if view and not view.shows(p)))


def _may_carry(work: WorkTree, path: str) -> bool:
    root = work.tree.private_git.repo.root
    private = [root / NOTES_FOLDER, work.path, *map(Path, filter(None, [work.policy.hidden]))]
    is_private = any(
        each.is_relative_to(root / path) or (root / path).is_relative_to(each) for each in private
    )
    # The tree has its own version of a kept folder, such as .venv, and would not let go of what is put there.
    is_there = os.path.lexists(work.path / path) or path.startswith(
        tuple(f"{each}/" for each in work.tree.kept)
    )
    return not (is_private or path in BUILD_CACHES or is_there or _LEFTOVERS.search(path))


async def _untracked(work: WorkTree, evidence: str) -> list[Difference]:
    """Returns the data files and empty folders that were never committed. Code may be a draft of the goal."""
    repo, query = work.tree.private_git.repo, ("ls-files", "-z", "--others", "--exclude-standard")

    async def listed(*options: str) -> list[str]:
        return [
            (checkout / path).relative_to(repo.root).as_posix()
            for checkout in repo.checkouts
            for path in await Git(checkout).fields(*query, *options)
        ]

    files = [path for path in await listed() if not _is_code(repo.root / path)]
    folders = {*await listed("--directory")} - {*await listed("--directory", "--no-empty-directory")}
    paths = {*files[: 10 * _MOST_IGNORED], *folders}
    found = [
        Difference(Kind.UNTRACKED, _as_glob(path), (repo.root / path,))
        for path in sorted(paths - {*await repo.ignored_paths()})
        if _may_carry(work, path) and posixpath.basename(path) != "gema0.toml"
    ]
    return sorted(found, key=lambda each: not each.is_named_in(evidence))[:_MOST_IGNORED]


def _is_code(file: Path) -> bool:
    return file.name.endswith((*language_of(file.name).suffixes, ".sh")) or not file.is_file()


async def _ignored(work: WorkTree, evidence: str) -> list[Difference]:
    repo, alike = work.tree.private_git.repo, defaultdict[str, list[str]](list)
    for path in await repo.ignored_paths():
        if _may_carry(work, path):
            is_alone = (repo.root / path).is_dir() or PurePosixPath(path).name.startswith(".")
            alike["" if is_alone else PurePosixPath(path).suffix].append(path)
    found, secret = [], await local_secrets.secret_files(work.tree.private_git)
    for suffix, paths in alike.items():
        # Such as compiled translations, of which a test reads one. A pattern must not hand over a login with them.
        if suffix and len(paths) >= _FEWEST_ALIKE and not any(path.endswith(suffix) for path in secret):
            pattern = posixpath.join(_as_glob(posixpath.commonpath(paths)), f"**/*{suffix}")
            found.append(Difference(Kind.IGNORED, pattern, tuple(repo.root / path for path in paths)))
        else:
            found += (Difference(Kind.IGNORED, _as_glob(path), (repo.root / path,)) for path in paths)
    return sorted(found, key=lambda each: not each.is_named_in(evidence))[:_MOST_IGNORED]


def _as_glob(path: str) -> str:
    """Escapes a path such as app/[id]/page.js, which `carry` would read as a pattern."""
    return re.sub(r"[*?\[]", r"\\\g<0>", path)


def _neighbours(work: WorkTree, evidence: str) -> Iterator[Difference]:
    """Yields what lies beside the checkout, and what the evidence names beside the folders above it."""
    root, words = work.tree.private_git.repo.root, set(re.findall(r"[\w.-]+", evidence))
    provided = [target for _, target in work.confinement.links]
    off_limits = [
        each.resolve() for each in (root, work.path, *(work.sandbox.hidden if work.sandbox else [work.cache]))
    ]

    def may_show(path: Path) -> bool:
        is_around = any(each.is_relative_to(path) for each in (*off_limits, Path.home().resolve()))
        return not (
            is_around or any(map(path.is_relative_to, off_limits)) or placeholders.is_login_store(path)
        )

    # Only a sandbox can lay out more than the tree's own parent folder.
    for above in list(root.parents)[:-1][: 3 if work.sandbox else 1]:
        for path in hidden_paths.entries(above, first=words):
            if (
                (above == root.parent or path.name in words)
                and path not in provided
                and may_show(path.resolve())
            ):
                name = Path(os.path.relpath(path, root / work.policy.workdir)).as_posix()
                yield Difference(Kind.NEIGHBOUR, name, (path,))
