"""Runs the proof for a session."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gema0.core.errors import InputError
from gema0.core.findings import Kind
from gema0.core.policy import Policy
from gema0.core.text import one_line
from gema0.core.verdict import Verdict
from gema0.proof import preflight, prove
from gema0.proof.checks.outcome import regressions
from gema0.proof.purpose import Session
from gema0.service.installation import Installation
from gema0.service.runs.verification import checker_for
from gema0.workspace import carry
from gema0.workspace.private_git import PrivateGitDir

_SEE_WHY = "The checks run in a fresh copy of your checkout. `gema0 doctor` tells what that lacks."


class Judgement(NamedTuple):
    verdict: Verdict
    # What the fresh tree lacks, if tests are red only there.
    lacking: list[str]


async def judge(
    app: Installation,
    private_git: PrivateGitDir,
    policy: Policy,
    base: str,
    head: str,
    approved: Collection[str],
) -> Judgement:
    """Proves a session's work. Raises InputError if only checks that were red already are left to judge by."""
    purpose, lacking = Session(approved=approved), list[str]()
    async with private_git.closing:
        checker = await checker_for(app, private_git, purpose.adjusted(policy), lambda _: None)
        checker.is_incremental = True
        verdict = await prove(base, head, policy, purpose, checker)
        is_empty = verdict.is_blocked_only_by(Kind.NOTHING_RAN)
        if verdict.status == "verified":
            await preflight.refuse_hidden_skips(checker, base)
        if (
            (verdict.status == "verified" or is_empty)
            and (await checker.base_run(base)).failing
            and (verdict.tests.tolerated or verdict.left_out)
        ):
            lacking = await preflight.lacking_for_red_tests(checker, base)
    if is_empty and not (verdict.tests.passed or verdict.tests.unaffected):
        raise InputError(f"No test passes, with or without this change. {next(iter(lacking), _SEE_WHY)}")
    if set(verdict.left_out) == set(policy.checks):
        raise InputError(f"`{one_line(verdict.left_out[0])}` fails with and without this change. {_SEE_WHY}")
    return Judgement(verdict, lacking)


def with_packages(private_git: PrivateGitDir, policy: Policy) -> PrivateGitDir:
    """Returns the git directory for the checks. A work tree that lacks packages borrows the main one's."""

    def has(root: Path) -> tuple[bool, bool]:
        folders = (
            root / place / name for place in ("", policy.workdir) for name in (*carry.VENVS, "node_modules")
        )
        return any(map(Path.is_dir, folders)), bool(carry.matches(root, policy.carry))

    repo = private_git.repo
    is_poorer = repo.git_dir.name == ".git" and has(repo.root) < has(repo.git_dir.parent)
    return replace(private_git, repo=replace(repo, root=repo.git_dir.parent)) if is_poorer else private_git


async def is_worse(
    app: Installation, private_git: PrivateGitDir, policy: Policy, head: str, sides: list[str]
) -> bool:
    """True if a test or a check is red on `head`, and on none of `sides`."""
    async with private_git.closing:
        checker = await checker_for(app, private_git, policy, lambda _: None)
        now = await checker.base_run(head)
        is_red = now.failing or not now.passed
        return bool(is_red) and any(regressions(now, [await checker.base_run(side) for side in sides]))
