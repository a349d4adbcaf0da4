"""Finds the test command that a change gives to a project that had none, so that its tests are run too."""

import shutil
from dataclasses import replace

from gema0.core.verdict import CheckResult, Verdict
from gema0.proof.checks.checker import Checker
from gema0.proof.languages import detection
from gema0.proof.languages.project import Detected
from gema0.proof.pipeline import run_steps
from gema0.proof.purpose import Purpose, Session
from gema0.workspace import carry
from gema0.workspace.worktree import SetupError

_NOT_FOUND = 127


async def with_first_tests(base: str, head: str, purpose: Purpose, checker: Checker) -> Verdict:
    """Runs the steps, and again with the project's first tests if no check reports any."""
    verdict = await run_steps(base, head, purpose, checker) if checker.policy.checks else None
    if verdict and (verdict.status == "failed" or verdict.tests.passed or isinstance(purpose, Session)):
        return verdict
    if not (wider := await checker_for(checker, base, head, were_run=purpose.had_first_tests)):
        return verdict or await run_steps(base, head, purpose, checker)
    tests = wider.policy.checks[-1]
    checker.echo(f"The project had no tests, and now has. Running them too: {tests}")
    try:
        second = await run_steps(base, head, replace(purpose, first_tests=tests), wider)
    except SetupError as error:  # It installs what the change asks for.
        failure = CheckResult(command=wider.policy.setup or "", exit_code=1, seconds=0, output=str(error))
        return Verdict(status="failed", checks=[failure])
    if verdict and (second.checks[-1].command, second.checks[-1].exit_code) == (tests, _NOT_FOUND):
        note = f"The new tests were not run: `{tests}` needs a program that is not installed."
        return verdict.replace(unproven=[*verdict.unproven, note])
    return second


async def checker_for(checker: Checker, base: str, head: str, *, were_run: bool = False) -> Checker | None:
    """Returns a checker that also runs the head's first tests, or None if it adds none.

    With `were_run`, they count even if the base has gained tests since.
    """
    policy = checker.policy
    if not ((found := await _detected(checker, head)) and found.tests):
        return None
    before = await _detected(checker, base)
    if policy.checks and before and before.tests and not were_run:  # The user has left them out.
        return None
    setup = _setup(checker, before, found)
    tests = found.prefix + found.tests if setup else found.tests
    if {tests, found.tests} & set(policy.checks):
        return None
    work = replace(checker.work, policy=policy.replace(checks=(*policy.checks, tests), setup=setup))
    wider = Checker(work, checker.cache, checker.attachments, checker.echo)
    wider.suite.packages_of = head if setup != policy.setup else None
    return wider


async def _detected(checker: Checker, commit: str) -> Detected | None:
    return await detection.detect(
        await detection.project_at(checker.private_git, commit, checker.policy.workdir)
    )


def _setup(checker: Checker, before: Detected | None, found: Detected) -> str | None:
    """Returns the set-up that the head needs, unless the user has their own or lends their packages."""
    own, folder = checker.policy.setup, checker.private_git.repo.root / checker.policy.workdir
    if own:
        may_change = before is not None and own == before.setup
    else:
        may_change = not any((folder / name).is_dir() for name in (*carry.VENVS, "node_modules"))
    return found.setup if may_change and found.setup and shutil.which(found.manager or "") else own
