"""The folders of one run: where the executor works, where checks run, and where advisers look."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gema0.core.run import RunSpec
from gema0.loop.runtime import Runtime
from gema0.workspace import filters, leftovers
from gema0.workspace.combined import open_any
from gema0.workspace.private_git import PRIVATE_GIT, PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import PROOF, WorkTree

WORK = "work"


@dataclass(frozen=True)
class Trees:
    private_git: PrivateGitDir
    work: WorkTree
    proof: WorkTree
    # An adviser may never ask before it writes, so it gets a tree whose changes are thrown away.
    advice: WorkTree
    base: WorkTree  # Beside it, the code from before the change, for an auditor to run.

    @classmethod
    async def open(cls, runtime: Runtime, spec: RunSpec) -> Self:
        folder = runtime.home.runs / spec.id
        repo = await open_any(Path(spec.repo))
        private_git = await PrivateGitDir.open(repo, folder / PRIVATE_GIT)
        # A run with an origin is confined wherever that can be done, whatever an earlier worker lacked.
        unconfined = await runtime.why_unconfined() if spec.origin else spec.unconfined
        sandbox = None if unconfined else runtime.sandbox

        def work_tree(name: str, path: Path, cache: str) -> WorkTree:
            return WorkTree(
                Tree(private_git, path, name),
                spec.policy,
                sandbox,
                runtime.cache(spec.project_id) / cache,
                owner_tag(runtime, spec),
            )

        # Checks have a cache of their own, where no agent can plant a result.
        trees = cls(
            private_git,
            work=work_tree(WORK, repo.root if spec.in_place else folder / WORK, "agents"),
            proof=work_tree(PROOF, folder / PROOF, "checks"),
            advice=work_tree("advice", folder / "advice", "agents"),
            base=work_tree("base", folder / "base", "agents"),
        )
        await trees.work.learn_secrets()
        return trees

    @property
    def repo(self) -> Repository:
        return self.private_git.repo

    @property
    def _scratch(self) -> tuple[WorkTree, ...]:
        return self.proof, self.proof.second, self.advice, self.base

    async def discard_scratch(self) -> None:
        """Discards every tree but the executor's."""
        for each in self._scratch:
            await each.discard()

    async def restore_objects(self) -> None:
        """Puts back what a `git gc` in the user's repository has deleted."""
        await asyncio.to_thread(self.private_git.objects.restore)
        if self.work.is_ready:
            await self.work.tree.rebuild_index()

    async def tear_down(self, notice: Callable[[str], None] = lambda _: None) -> None:
        """Runs `teardown` in each tree that was set up. If the run goes on, they are set up again."""
        if not self.work.policy.teardown:
            return
        problems = [await each.tear_down() for each in (self.work, *self._scratch)]
        for problem in dict.fromkeys(filter(None, problems)):
            notice(problem)
        await self.discard_scratch()

    async def follow_move(self, head: str) -> None:
        """Follows a repository that has moved. Trees point into it, so those with no unsaved work are made anew."""
        self.break_locks()
        if await self.private_git.git("config", "lfs.storage", ok=(0, 1)):
            await self.private_git.git("config", "lfs.storage", await filters.lfs_storage(self.repo))
        if self.work.is_ready and not self.work.in_place:
            self.work.tree.borrow_objects()
        await self.discard_if_saved(head)

    async def discard_if_saved(self, head: str) -> None:
        """Discards the trees, so that they are set up anew. One that holds work which `head` lacks stays."""
        self.break_locks()
        await self.discard_scratch()
        is_own = self.work.is_ready and not self.work.in_place
        if is_own and await self.work.tree.snapshot() == await self.private_git.tree_of(head):
            await self.discard_work(head)

    async def discard_work(self, head: str) -> None:
        """Discards the executor's tree, and sets its leftovers aside for `provide_work` to bring back."""
        if self.work.is_ready and not self.work.in_place:
            await self.work.tear_down()
            await asyncio.to_thread(
                leftovers.set_aside, self.work.tree, await leftovers.find(self.work.tree, head)
            )
        await self.work.discard()

    async def refresh_git(self, base: str, head: str) -> None:
        """Gives each tree's own git the history and the refs that an update has brought."""
        for each in (self.work, *self._scratch):
            if each.is_ready and await each.tree.is_git_behind(base):
                if each is self.work:
                    leftovers.set_aside(each.tree, await leftovers.find(each.tree, head), git_only=True)
                await each.tree.attach_git(head, each.tree.given_refs[1])
                if each is self.work:
                    leftovers.bring_back(each.tree)

    def break_locks(self) -> None:
        for each in (self.work, *self._scratch):
            each.tree.break_locks()


def owner_tag(runtime: Runtime, spec: RunSpec) -> str:
    """Marks a run's processes. Workers on one machine must not take each other's for strays."""
    return f"{spec.id}@{runtime.home.id}" if spec.origin else spec.id
