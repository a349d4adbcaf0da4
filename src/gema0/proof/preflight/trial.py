"""Runs the base's checks in the fresh tree, with some of the differences from the user's terminal removed."""

import asyncio
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from gema0.proof.checks.network import IDLE_SECONDS
from gema0.proof.checks.suite import Overlay, Suite, SuiteRun
from gema0.proof.languages import LANGUAGES
from gema0.proof.preflight.differences import Difference, Kind
from gema0.proof.runners.selection import Selection
from gema0.workspace import carry, local_secrets, placeholders
from gema0.workspace.files import is_written, remove, write_atomic, write_inside
from gema0.workspace.worktree import PROOF_BRANCH, WorkTree

_MOST_FILES, _MOST_BYTES = 5000, 64 * 1024**2


@dataclass
class Trials:
    suite: Suite
    base: str  # A commit that the user trusts.
    with_secrets: bool = False  # The person has agreed that a trial gets the real ones.
    renews: bool = False  # Whether a tree that a trial has left something in is made anew for the next.
    _stand_ins: dict[Path, list[tuple[Path, bytes]]] = field(default_factory=dict, init=False)

    async def run(
        self,
        differences: Sequence[Difference],
        *,
        network: bool,
        commands: Iterable[str] | None = None,
        only: Selection | None = None,
    ) -> SuiteRun:
        tree = self.suite.work.tree
        if self.renews:
            await self.suite.forget_installed()
            await self.suite.work.provide(self.base, PROOF_BRANCH)
        await self.suite.fetch()
        ignored = [path for each in differences if each.is_carried for path in each.paths]
        large = await asyncio.to_thread(lambda: [path for path in ignored if not _fits(path)])
        work = await self._work_with(differences, large, network=network)
        suite = replace(self.suite, work=work, needs_network=False, fetches=[], idle_timeout=IDLE_SECONDS)
        try:
            with self._keeping(ignored):
                await self._bring([path for path in ignored if path not in large])
                for path in large if work.sandbox else ():  # The sandbox keeps them read-only.
                    self._in_tree(path).parent.mkdir(parents=True, exist_ok=True)
                    self._in_tree(path).symlink_to(path)
                return await suite.run(self.base, self._env_files(differences), commands=commands, only=only)
        finally:
            for place, _ in set(work.confinement.links) - set(self.suite.work.confinement.links):
                if place.is_relative_to(tree.path.parent) and place.is_symlink():
                    remove(place)
            await tree.checkout(self.base)

    async def _work_with(
        self, differences: Sequence[Difference], large: list[Path], *, network: bool
    ) -> WorkTree:
        work = self.suite.work
        variables = {each.name: self._value(each.name) for each in differences if each.kind is Kind.VARIABLE}
        variables |= dict(each.name.split("=", 1) for each in differences if each.kind is Kind.SETTING)
        shown = [each for each in differences if each.shows_files]
        named = (each.name for each in shown if each.kind is not Kind.VARIABLE)
        readable = (*work.policy.readable, *named, *map(str, large))
        policy = work.policy.replace(readable=readable, check_network=network)
        if sandbox := work.sandbox:
            paths = [*(path for each in shown for path in each.paths), *large]
            stand_ins = await asyncio.to_thread(
                lambda: [f for path in paths for f in self._stand_ins_for(path)]
            )
            sandbox = replace(sandbox.plus(files=stand_ins), keeps_caches=not (shown or self.with_secrets))
        return replace(work, extra_env=variables, policy=policy, sandbox=sandbox)

    def _value(self, name: str) -> str:
        work, value = self.suite.work, os.environ[name] if self.with_secrets else placeholders.variable(name)
        # With no sandbox, such a path would lead the trial into the user's checkout.
        return value if work.sandbox else value.replace(str(work.tree.private_git.repo.root), str(work.path))

    def _stand_ins_for(self, path: Path) -> list[tuple[Path, bytes]]:
        if path not in self._stand_ins:
            self._stand_ins[path] = [] if self.with_secrets else list(placeholders.files(path))
        return self._stand_ins[path]

    async def _bring(self, paths: list[Path]) -> None:
        """Copies ignored paths into the tree. A password that the project commits, as in a sample, is no secret."""
        private_git, tree = self.suite.work.tree.private_git, self.suite.work.path
        root = private_git.repo.root
        for path in paths:
            await asyncio.to_thread(carry.bring, root, tree, path.relative_to(root).as_posix())
        for file in () if self.with_secrets else local_secrets.small_files(paths):
            public = [
                v for v in local_secrets.secrets_in(file) if await local_secrets.committed_in(private_git, v)
            ]
            for _, content in placeholders.files(file, public=public):
                write_inside(tree, file.relative_to(root).as_posix(), content)

    def _env_files(self, differences: Sequence[Difference]) -> Overlay:
        samples = [
            self._in_tree(path) for each in differences if each.kind is Kind.SAMPLE for path in each.paths
        ]
        tree = self.suite.work.path
        return {each.with_name(".env").relative_to(tree).as_posix(): each.read_bytes() for each in samples}

    def _in_tree(self, path: Path) -> Path:
        return self.suite.work.path / path.relative_to(self.suite.work.tree.private_git.repo.root)

    @contextmanager
    def _keeping(self, paths: list[Path]) -> Iterator[None]:
        """Keeps the user's paths in the tree for one trial.

        After a crash, or a write to what no checkout cleans, the tree stays marked, and so the proof makes it anew.
        """
        tree = self.suite.work.tree
        names = [path.relative_to(tree.private_git.repo.root).as_posix() for path in paths]
        mark, was_changed = tree.record("changed"), tree.record("changed").exists()
        write_atomic(mark, "")
        tree.keep(names)
        try:
            yield
        finally:
            tree.release(names)
            lasting = (
                path
                for path in map(tree.path.joinpath, tree.kept)
                if all(language.package_folder_caches(path) is None for language in LANGUAGES)
            )
            if not (was_changed or is_written(lasting, since=mark.stat().st_mtime_ns)):
                mark.unlink()


def _fits(path: Path) -> bool:
    """True if a path is small enough to copy for a trial, and holds only what can be copied."""
    size = 0
    for count, file in enumerate(path.rglob("*") if path.is_dir() else [path]):
        size += file.lstat().st_size
        is_plain = (file.is_symlink() and file != path) or (
            (file.is_file() or file.is_dir()) and os.access(file, os.R_OK)
        )
        if count >= _MOST_FILES or size > _MOST_BYTES or not is_plain:
            return False
    return True
