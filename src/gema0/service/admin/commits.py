"""Commits a checkout's files for a person who has no terminal, so that a run can start from them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Conditional, Page, Sentence
from gema0.core.frozen import Frozen
from gema0.core.text import one_line, printable
from gema0.proof.steps.hygiene.withheld import withhold
from gema0.service import managed, rules
from gema0.service.accounts import access
from gema0.service.config import REPO_CONFIG
from gema0.service.installation import Installation
from gema0.service.landing.users_commits import Committer
from gema0.service.projects import projects, repos
from gema0.service.runs import launch
from gema0.workspace.files import paths_inside
from gema0.workspace.git import GitError
from gema0.workspace.private_git import SUBMODULE, PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


class NewCommit(Conditional):
    """Its `seen` takes the `tree` of the preview."""

    message: Sentence


class Uncommitted(Frozen):
    paths: list[str]
    tree: str


class Committed(Uncommitted):
    commit: str


@dataclass(frozen=True)
class _Snapshot:
    private_git: PrivateGitDir
    head: str | None
    changes: Uncommitted


async def preview(app: Installation, caller: User, project_id: str, name: str) -> Uncommitted:
    async with _snapshot(app, caller, project_id, name) as snapshot:
        return snapshot.changes


async def uncommitted(app: Installation, caller: User, project_id: str, repo_path: str | None) -> Page[str]:
    """The paths that a run takes with `include_dirty`. Changed settings alone are no reason to ask."""
    project = await projects.get(app, caller, project_id, "edit")
    try:
        await managed.vet_repository(app, folder := await repos.chosen(app, project, repo_path), project)
        repo = await rules.open_repository(app, folder)
    except InputError:  # Starting the run will say what is wrong with its repository.
        return Page(items=[])
    paths = await launch.uncommitted(repo)
    settings = [path for path in await repo.dirty_paths() if Path(path).name == REPO_CONFIG] if paths else []
    return Page(items=[*paths, *settings])


async def commit(app: Installation, caller: User, project_id: str, name: str, new: NewCommit) -> Committed:
    async with _snapshot(app, caller, project_id, name) as snapshot:
        repo, changes = snapshot.private_git.repo, snapshot.changes
        if not changes.paths:
            raise ConflictError("There is nothing to commit. Add or change a file first.")
        new.refuse_stale(changes)
        await repos.begin_history(app, repo)
        head, branch = snapshot.head or await repo.commit(), await repo.current_branch() or "HEAD"
        committer = Committer(
            app,
            snapshot.private_git,
            head,
            branch,
            no_verify=False,
            distrusts_checkout=True,
            echo=lambda _: None,
        )
        made = await committer.commit(changes.tree, head, f"{await app.mask(new.message)}\n")
        try:
            await repo.git("update-ref", "-m", f"commit: {one_line(new.message)}", "HEAD", made, head)
        except GitError:
            raise ConflictError(
                f"{branch} has moved just now, so nothing was committed. Try again."
            ) from None
        await repo.git("reset", "--quiet")
    about = {"repo": str(repo.root), "commit": made}
    await app.db.write(access.announce, caller, "repo.committed", project_id, None, **about)
    return Committed(**dict(changes), commit=made)


@asynccontextmanager
async def _snapshot(app: Installation, caller: User, project_id: str, name: str) -> AsyncIterator[_Snapshot]:
    record = await repos.get(app, caller, project_id, name, "edit")
    project = await projects.get(app, caller, project_id)
    await managed.vet_repository(app, folder := repos.existing(app, project, record.repo_path), project)
    repo = await Repository.open(folder)
    await _refuse_under_way(repo)
    hidden = rules.hidden_folder(await rules.for_repository(app, repo), repo.root)
    left_out = [*paths_inside(repo.root, hidden, str(app.home.path)), *await _inner_repositories(repo)]
    async with scratch_git(app.home, repo) as private_git:
        head = await repo.find("HEAD")
        base = head or await private_git.commit(await private_git.git("mktree"), [], "Nothing\n")
        files = await launch.snapshot_of_checkout(private_git, base, left_out)
        submodules = {
            change.path: change.before
            for change in await private_git.changes(base, files)
            if change.after and change.after.mode == SUBMODULE
        }
        files = await private_git.edited(files, submodules)
        tree, withheld = await withhold(private_git, files, base=base, parent=base)
        if withheld:
            raise ConflictError(
                f"That would commit {withheld[0].located} Take it out, or add it to .gitignore."
            )
        paths = [printable(change.path) for change in await private_git.changes(base, tree)]
        yield _Snapshot(private_git, head, Uncommitted(paths=paths, tree=tree))


async def _refuse_under_way(repo: Repository) -> None:
    if await repo.is_merging() or await repo.git("ls-files", "--unmerged"):
        raise ConflictError(f"A merge or rebase is under way in {repo.root}. Finish it first.")


async def _inner_repositories(repo: Repository) -> list[str]:
    """Nested repositories, whose files are theirs to commit."""
    new = await repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return [path.removesuffix("/") for path in new if path.endswith("/")]
