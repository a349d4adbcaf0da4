"""Judges a branch with no agent."""

from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.policy import Policy
from gema0.core.verdict import Verdict
from gema0.proof.judge import Judge
from gema0.service import config
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.running import rules
from gema0.service.running.launch import snapshot_of_checkout
from gema0.service.running.rules import Tell
from gema0.service.running.scratch import scratch_ledger
from gema0.store import projects
from gema0.workspace.files import paths_inside
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree


async def verify(
    app: Installation,
    path: str | Path | None,
    *,
    base: str,
    head: str | None = None,
    flags: Layer,
    include_dirty: bool = False,
    tell: Tell,
) -> Verdict:
    repo = await rules.open_repository(app, path)
    tip = await repo.commit(head or "HEAD")
    # As in a pull request: what the base branch has gained since is no part of this change.
    fork = await repo.merge_base(rulebook := await repo.commit(base), tip)
    if fork is None:
        raise InputError(
            f"{base} and {head or 'HEAD'} share no history here. In a shallow clone, run `git fetch --unshallow`."
        )
    unconfined = await app.why_unconfined()
    if unconfined and app.settings.sandbox == "auto":
        tell(f"Running with no sandbox: {unconfined}.")
    async with scratch_ledger(app.home, repo) as ledger:
        wanted = rules.configured(app, await _committed_layer(ledger, rulebook, base), flags)
        policy = (await rules.completed(wanted, ledger, fork, tell)).policy()
        if include_dirty:
            tree = await snapshot_of_checkout(ledger, tip, paths_inside(repo.root, policy.hidden))
            tip = await ledger.commit(tree, [tip], "Uncommitted changes\n")
        elif head is None and await repo.dirty_paths():
            tell("Judging HEAD, without your uncommitted changes. Add --include-dirty to judge them too.")
        judge = await judge_in(app, ledger, policy, unconfined, tell)
        await judge.baseline(fork)
        return await judge.judge(fork, tip)


async def baseline(app: Installation, repo: Repository, flags: Layer) -> Verdict:
    """What the checks say of HEAD, before any change."""
    head, unconfined = await repo.commit("HEAD"), await app.why_unconfined()
    async with scratch_ledger(app.home, repo) as ledger:
        wanted = await rules.completed(
            await rules.for_repository(app, repo, flags), ledger, head, lambda _: None
        )
        return await (await judge_in(app, ledger, wanted.policy(), unconfined, lambda _: None)).baseline(head)


async def judge_in(
    app: Installation, ledger: Ledger, policy: Policy, unconfined: str | None, tell: Tell
) -> Judge:
    project = await app.db.read(projects.around, ledger.repo.root)
    tree, cache = (
        Tree(ledger, ledger.path.parent / "proof", "proof"),
        app.station.cache(project.id if project else None),
    )
    work = WorkTree(tree, policy, None if unconfined else app.station.sandbox, cache / "checks")
    return Judge(work, cache=app.home.cache / "bases", tell=tell)


async def _committed_layer(ledger: Ledger, commit: str, name: str) -> Layer:
    """The rules come from the base, so that a branch cannot loosen those by which it is judged."""
    content = await ledger.read(commit, config.REPO_CONFIG) or b""
    return config.toml_layer(content.decode("utf-8-sig", errors="replace"), f"{name}:{config.REPO_CONFIG}")
