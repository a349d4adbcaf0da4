"""Refuses a pull request that rests on commits which its forge does not have."""

from collections.abc import AsyncIterator
from contextlib import suppress

from gema0.core.errors import ConflictError, InputError
from gema0.core.text import counted, listed
from gema0.service.forges.remotes import Remotes
from gema0.service.landing.landing import Work
from gema0.workspace import platform, remote
from gema0.workspace.git import users_environment
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository


async def refuse_commits_under(work: Work, target: str, base: str | None, tip: str | None) -> None:
    """Commits under the work would be pushed with it, and no diff or receipt shows them."""
    name = base or "the default branch"
    if tip is None:
        problem = f"The work began on {name}, which {target} lacks"
    elif count := int(await work.repo.git("rev-list", "--count", work.start, f"^{tip}")):
        problem = f"The work began with {counted(count, 'commit')} of yours that {name} on {target} lacks"
    else:
        return
    onto = f"{target}/{base if tip and base else 'BRANCH'}"
    raise ConflictError(
        f"{problem}. Nothing was pushed, since the request would publish more than the work. Push {name} first.",
        advice=f"Or move the work without them, with `{work.command.format('update')} --into {onto}`.",
    )


async def refuse_work_in_submodules(private_git: PrivateGitDir, work: Work, remotes: Remotes) -> None:
    """Nobody could check such a request out. A submodule is another project, so Gema0 does not push to it."""
    paths, commands = [], []
    async for repo, commit in _work_in_submodules(private_git, work.start, work.head):
        names = (await repo.git("remote")).split()
        # A project's token is for one repository, and a server never uses its own login.
        if remotes.login.grant is None and await _is_on_any(repo, names, commit):
            continue
        name = "origin" if "origin" in names or not names else names[0]
        # A branch for each commit, since a later one replaces it and earlier pushes still need it.
        target = f"{commit}:refs/heads/{work.branch}-{commit[:7]}"
        paths.append(repo.root.relative_to(work.repo.root).as_posix())
        commands.append(f"`{platform.shell_join(['git', '-C', str(repo.root), 'push', name, target])}`")
    if paths:
        raise ConflictError(
            f"The work has a commit in the submodule {listed(paths)} that no remote has, so nobody could clone "
            "the request. Nothing was pushed. Push it there first.",
            advice=f"Use {', then '.join(commands)}.",
        )


async def _work_in_submodules(
    private_git: PrivateGitDir, before: str, after: str
) -> AsyncIterator[tuple[Repository, str]]:
    """Yields each submodule with a commit that none of its remote branches has, the innermost first."""
    async for _, inner, old, new in private_git.work_in_submodules(await private_git.changes(before, after)):
        async for nested in _work_in_submodules(inner, old, new):
            yield nested
        yield inner.repo, new


async def _is_on_any(repo: Repository, remotes: list[str], commit: str) -> bool:
    """Asks the remotes themselves, since a shallow clone keeps no record of a branch that it pushes."""
    exec_env, said = ExecEnv(repo.root, users_environment()), list[str]()
    for name in remotes:
        with suppress(InputError):
            query = ["ls-remote", "--heads", "--tags", "--", name]
            await remote.call(exec_env, None, query, anonymous=False, progress=said.append)
    return commit in "".join(said)
