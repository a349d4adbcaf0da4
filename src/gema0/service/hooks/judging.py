"""Runs the proof for a session, in a tree that lasts for one stop."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gema0.core.errors import InputError
from gema0.core.findings import Kind
from gema0.core.policy import Policy
from gema0.core.text import one_line
from gema0.core.verdict import Verdict
from gema0.proof.checks import preflight
from gema0.proof.judge import Judge
from gema0.service.installation import Installation
from gema0.service.runs.verification import judge_in
from gema0.workspace import carry
from gema0.workspace.private_git import PrivateGitDir

_SEE_WHY = "The checks run in a fresh copy of your checkout. `gema0 doctor` tells what that lacks."


class Judgement(NamedTuple):
    verdict: Verdict
    # Checks that report no single tests, and fail with and without the change.
    left_out: list[str]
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
    """What was red before may stay red. Raises InputError if that leaves nothing to judge by."""
    async with _judge(app, private_git, policy) as first:
        verdict = await first.verify(base, head, approved=approved)
        before = zip(policy.checks, (await first.base_run(base)).checks, strict=True)
        lacking = list[str]()
        is_empty = {finding.kind for finding in verdict.blocking} == {Kind.NOTHING_RAN}
        if verdict.status == "verified":
            await preflight.refuse_hidden_skips(first, base)
        if (verdict.status == "verified" or is_empty) and verdict.tests.tolerated:
            await first.provide_anew(base)  # Hidden paths may be tried, and the agent's code has run there.
            await preflight.baseline(first, base, lacking.append)
    if is_empty and not verdict.tests.passed:
        raise InputError(f"No test passes, with or without this change. {next(iter(lacking), _SEE_WHY)}")
    failing = {check.command for check in verdict.checks if check.exit_code}
    left_out = [
        command
        for command, old in before
        if command in failing
        and not old.passed
        and (not old.cases or (is_empty and not any("::" in case.id for case in old.cases)))
    ]
    if not (others := tuple(command for command in policy.checks if command not in left_out)):
        raise InputError(f"`{one_line(left_out[0])}` fails with and without this change. {_SEE_WHY}")
    if left_out:
        async with _judge(app, private_git, policy.replace(checks=others)) as second:
            verdict = await second.verify(base, head, approved=approved)
    return Judgement(verdict, left_out, lacking)


def with_packages(private_git: PrivateGitDir, policy: Policy) -> PrivateGitDir:
    """For a second work tree that lacks them, the checks borrow the main one's packages and carried files."""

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
    """Whether something is red on `head` that is red on none of `sides`."""
    async with _judge(app, private_git, policy) as judge:
        red = await _red(judge, head)
        for side in sides:
            red -= await _red(judge, side) if red else set()
    return bool(red)


async def _red(judge: Judge, commit: str) -> set[str]:
    """Its failing tests and checks."""
    run = await judge.base_run(commit)
    checks = zip(judge.work.policy.checks, run.checks, strict=False)
    return {*run.failing, *(command for command, check in checks if not check.passed)}


@asynccontextmanager
async def _judge(app: Installation, private_git: PrivateGitDir, policy: Policy) -> AsyncIterator[Judge]:
    async with private_git.closing:
        yield await judge_in(app, private_git, policy, lambda _: None)
