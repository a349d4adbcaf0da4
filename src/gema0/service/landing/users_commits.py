"""Makes commits as the user would: with their identity, their signature and their `commit-msg` hook."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace

from gema0.core.errors import ConflictError
from gema0.core.policy import Policy
from gema0.core.text import clip, printable
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.workspace import commit_hooks, platform
from gema0.workspace.files import write_atomic
from gema0.workspace.git import GitError, users_environment
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree

_HOOK, _HOOK_SECONDS = "commit-msg", 600


async def signs_commits(repo: Repository) -> bool:
    return await repo.git("config", "--type=bool", "--get", "commit.gpgsign", ok=(0, 1)) == "true"


@dataclass(frozen=True)
class Committer:
    """Makes commits with the user's hook and signature. In managed mode it runs and signs nothing."""

    app: Installation
    private_git: PrivateGitDir
    target: str  # The commit whose hook counts.
    branch: str
    no_verify: bool
    # An agent has worked in the checkout, so its untracked files may be the agent's.
    distrusts_checkout: bool
    echo: Echo

    async def commit(self, tree: str, parent: str, message: str) -> str:
        repo = self.private_git.repo
        if not (self.app.settings.is_managed or self.no_verify):
            message = await self._through_hook(message)
        unsigned = await self.private_git.commit(tree, [parent], message)
        if self.app.settings.is_managed or not await repo.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)):
            return unsigned
        sign = ["-S"] * await signs_commits(repo)
        try:
            git = replace(repo.git, may_prompt=True)
            return await git("commit-tree", *sign, tree, "-p", parent, stdin=message.encode(errors="replace"))
        except GitError as error:
            raise ConflictError(f"The commit could not be signed, so nothing was changed. {error}") from None

    async def _through_hook(self, message: str) -> str:
        """Passes a message through the commit-msg hook, in a fresh checkout of the target."""
        repo, scratch = self.private_git.repo, self.private_git.path.parent
        hook = await commit_hooks.folder_of(repo) / _HOOK
        real = hook.resolve()
        is_in_tree = real.is_relative_to(repo.root.resolve()) and not real.is_relative_to(
            repo.git_dir.resolve()
        )
        path = real.relative_to(repo.root.resolve()) if is_in_tree else None
        is_tracked = (
            path is not None and await self.private_git.read(self.target, path.as_posix()) is not None
        )
        if not (is_tracked or real.is_file()):
            return message
        if path and not is_tracked and self.distrusts_checkout:
            self.echo(
                f"The hook {path} was not run: it is not committed, and the agent worked in this checkout."
            )
            return message
        work = WorkTree(Tree(self.private_git, scratch / "hook", "hook"), Policy(), None, scratch / "cache")
        await work.provide(self.target, self.branch)
        folder = hook.parent
        if path:
            if not is_tracked:  # As Husky's, which are generated.
                shutil.copytree(
                    real.parent, (work.path / path).parent, dirs_exist_ok=True, copy_function=_add
                )
            folder = (work.path / path).parent
        if path and path.name != _HOOK:  # A link to a script of another name.
            (folder := scratch / "hooks").mkdir(exist_ok=True)
            with suppress(FileExistsError):
                platform.link_or_copy(work.path / path, folder / _HOOK)
        write_atomic(file := work.path / ".git" / "COMMIT_EDITMSG", message)
        exec_env = ExecEnv(work.path, users_environment() | {"PATH": work.exec_env.env["PATH"]})
        command = [
            "git",
            "-c",
            f"core.hooksPath={folder}",
            "hook",
            "run",
            "--ignore-missing",
            _HOOK,
            "--",
            str(file),
        ]
        if (done := await exec_env.run(command, timeout=_HOOK_SECONDS)).exit_code:
            raise ConflictError(
                "Your commit-msg hook refused the message, so nothing was changed.\n"
                + clip(printable(done.output), 2000).strip(),
                advice="Give another with --message, or skip the hook with --no-verify.",
            )
        return file.read_text(encoding="utf-8", errors="replace")


def _add(source: str, target: str) -> None:
    if not os.path.lexists(target):
        shutil.copy2(source, target)
