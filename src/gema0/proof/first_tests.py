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


async def with_first_tests(base: str, head: str, purpose: Purpose, checker: Checker) -> Verdict:
    """Runs the steps, with the project's first tests among the checks if no other check reports any."""
    is_base_fresh = not checker.has_run(base)
    may_add = not isinstance(purpose, Session) and not (
        checker.policy.checks and (await checker.base_run(base)).results
    )
    wider = await checker_for(checker, base, head, were_run=purpose.had_first_tests) if may_add else None
    if not (wider and await _pass_with_no_test(checker, base, head)):
        return await run_steps(base, head, purpose, checker, is_base_fresh=is_base_fresh)
    tests, setup = wider.policy.checks[-1], wider.policy.setup
    checker.echo(f"The project had no tests, and now has. Running them too: {tests}")
    adding = replace(purpose, first_tests=tests, first_setup=setup if setup != checker.policy.setup else None)
    try:
        verdict = await run_steps(base, head, adding, wider)
    except SetupError as error:  # It installs what the change asks for.
        failure = CheckResult(command=setup or "", exit_code=1, seconds=0, output=str(error))
        return Verdict(status="failed", checks=[failure])
    if checker.policy.checks and verdict.status == "failed" and _lacks_program(wider, tests):
        note = f"The new tests were not run: `{tests}` needs a program that is not installed."
        return await run_steps(base, head, replace(purpose, remarks=[*purpose.remarks, note]), checker)
    return verdict


def _lacks_program(checker: Checker, command: str) -> bool:
    if not checker.work.is_ready or not (program := command.split()[0]).isalnum():
        return False
    return not shutil.which(program, path=checker.work.exec_env.env["PATH"])


async def _pass_with_no_test(checker: Checker, base: str, head: str) -> bool:
    """True if the policy's own checks pass on the head, and none of them runs its tests."""
    if not checker.policy.checks:
        return True
    try:
        run = await checker.head_run(base, head)
    except SetupError:
        return False
    return run.passed and not run.results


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
    wider.suite.packages_of = head  # The old code has no runner of its own.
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
