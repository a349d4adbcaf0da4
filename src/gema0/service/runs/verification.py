"""Judges a branch outside any run."""

import re
from collections.abc import Sequence
from pathlib import Path

from gema0.agents.own_sandbox import describe_unconfined
from gema0.core.errors import InputError
from gema0.core.policy import Policy
from gema0.core.run import RunSpec
from gema0.core.text import one_line, telling_line
from gema0.core.verdict import Verdict
from gema0.proof import preflight, prove
from gema0.proof.checks import lasting_tree
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Branch
from gema0.proof.steps.hygiene.withheld import withhold
from gema0.service import rules
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import branch_audit
from gema0.service.runs.launch import snapshot_of_checkout
from gema0.store import projects
from gema0.store.invariants import of_checkout
from gema0.workspace.files import paths_inside
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git, stable_folder
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import PROOF, WorkTree


async def verify(
    app: Installation,
    path: str | Path | None,
    *,
    base: str,
    head: str | None = None,
    flags: Layer,
    include_dirty: bool = False,
    approved: Sequence[str] = (),
    goal: str | None = None,
    echo: Echo,
) -> Verdict:
    if odd := [key for key in approved if not re.fullmatch(r"[0-9a-f]{16}", key)]:
        raise InputError(
            f'--approve: "{one_line(odd[0], 40)}" is not a key. Give the 16 characters shown after the finding.'
        )
    repo = await rules.open_repository(app, path)
    tip = await repo.commit(head or "HEAD")
    # As in a pull request: what the base branch has gained since is no part of this change.
    fork = await repo.merge_base(rules_commit := await repo.commit(base), tip)
    if fork is None:
        raise InputError(
            f"{base} and {head or 'HEAD'} share no history here. In a shallow clone, run `git fetch --unshallow`."
        )
    unconfined = await app.why_unconfined()
    if unconfined and app.settings.sandbox == "auto":
        echo(describe_unconfined(unconfined))
    async with scratch_git(app.home, repo, is_apart=True) as private_git:
        configuration = await rules.for_commit(app, private_git, rules_commit, base, flags)
        configuration = await rules.completed(
            await rules.with_stored_agents(app, configuration), private_git, fork, echo, may_be_new=True
        )
        # Only the option pays for a model, never the configuration.
        policy, auditor = (
            configuration.policy(),
            branch_audit.auditor_for(configuration) if "auditor" in flags else None,
        )
        if include_dirty:
            tree = await snapshot_of_checkout(private_git, tip, paths_inside(repo.root, policy.hidden))
            allowed = await withhold(private_git, tree, base=fork, parent=tip, approved=approved)
            tip = await private_git.commit(allowed.tree, [tip], f"Uncommitted changes\n\n{allowed.trailers}")
        elif head is None and await repo.dirty_paths():
            echo("Judging HEAD, without your uncommitted changes. Add --include-dirty to judge them too.")
        checker = await checker_for(app, private_git, policy, echo)
        verdict = await prove(fork, tip, policy, Branch(approved=approved), checker)
        if verdict.status == "verified" and not (app.settings.is_managed or policy.tolerate_failing):
            await preflight.refuse_hidden_skips(checker, fork)
        if verdict.status == "failed" and (
            note := await preflight.red_before(
                checker, fork, verdict, is_users_machine=not app.settings.is_managed
            )
        ):
            echo(note)
        for line in _unexplained_failures(verdict):
            echo(line)
        if auditor and (verdict.status == "verified" or verdict.needs_only_keys):
            echo(f"Asking the auditor, {auditor.name}")
            project = await app.db.read(of_checkout, repo.root)
            invariants = [*(project.invariants if project else ()), *configuration.invariants]
            subject = await branch_audit.subject_of(private_git, invariants, fork, tip, verdict, goal)
            # The auditor's tests need the runner of a project's first tests.
            if len(verdict.checks) > len(policy.checks):
                from gema0.proof import first_tests  # Slow to import.

                checker = await first_tests.checker_for(checker, fork, tip) or checker
            verdict = await branch_audit.audit(app, checker, configuration, auditor, subject, approved)
        elif goal and not auditor:
            verdict = verdict.replace(
                unproven=[*verdict.unproven, "The goal was not audited: no auditor was given."]
            )
    used = {finding.key for finding in verdict.findings if finding.approved}
    for key in (key for key in approved if key not in used and verdict.status != "failed"):
        echo(f"--approve {key} approved nothing. A key holds for one version of one approvable change.")
    return verdict


def _unexplained_failures(verdict: Verdict) -> list[str]:
    """Where tests fail, the verdict names them. A program that did not start is explained only by its output."""
    checks = verdict.checks if verdict.status == "failed" and not verdict.tests.failed else []
    return [
        f"`{one_line(check.command)}` says: {line}"
        for check in checks
        if check.exit_code and (line := telling_line(check.output, 300))
    ]


async def baseline(
    app: Installation,
    repo: Repository,
    flags: Layer,
    echo: Echo = lambda _: None,
    *,
    with_secrets: bool = False,
) -> Verdict:
    """Runs the checks on HEAD, and returns their verdict. Raises if a fresh tree lacks what they need."""
    head, flags = await repo.commit("HEAD"), flags | {"tolerate_failing": False}
    async with scratch_git(app.home, repo) as private_git:
        configuration = await rules.completed(
            await rules.for_repository(app, repo, flags), private_git, head, lambda _: None
        )
        checker = await checker_for(app, private_git, configuration.policy(), lambda _: None, is_fresh=True)
        return await preflight.baseline(
            checker, head, echo, is_users_machine=not app.settings.is_managed, with_secrets=with_secrets
        )


async def checker_for(
    app: Installation,
    private_git: PrivateGitDir,
    policy: Policy,
    echo: Echo,
    *,
    of: RunSpec | None = None,
    is_fresh: bool = False,
) -> Checker:
    """Returns a checker that is confined wherever this machine can do that. `of` is the run whose work it checks.

    Unless `is_fresh`, it goes on in the last one's tree if it can, and leaves the tree to the next.
    """
    if of and not of.unconfined and app.settings.sandbox == "auto" and (reason := await app.why_unconfined()):
        raise InputError(
            f"The work of {of.id} has run only in the sandbox, and here {reason}. Mend that.",
            advice="Or set GEMA0_SANDBOX=off, to run it with all your rights.",
        )
    project, closing = await app.db.read(projects.around, private_git.repo.root), private_git.closing
    if is_first := PROOF not in private_git.folders:  # A second checker shares the first one's tree.
        folder = await closing.enter_async_context(stable_folder(app.home, private_git.repo))
        private_git.folders[PROOF] = folder / PROOF
        closing.callback(private_git.folders.pop, PROOF)
    tree = Tree(private_git, private_git.folders[PROOF], PROOF, is_lasting=True)
    if is_first:
        await closing.enter_async_context(lasting_tree.holding(tree, is_fresh=is_fresh))
    cache = app.runtime.cache(project.id if project else None)
    work = WorkTree(
        tree, policy, None if await app.why_unconfined() else app.runtime.sandbox, cache / "checks"
    )
    for each in (work, work.second):
        closing.push_async_callback(each.tear_down)
    return Checker(work, app.home.cache / "bases", app.home.attachments, echo)
