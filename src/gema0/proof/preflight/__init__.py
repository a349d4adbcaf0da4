"""Finds what a fresh tree lacks that the user's terminal has, before an agent is paid to work there.

Nothing runs in the user's checkout. What the terminal has is tried in the fresh tree instead, on the base alone.
"""

from collections.abc import Callable

from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.core.verdict import Verdict
from gema0.proof.checks.baseline import is_noted, note
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.network import cannot_connect
from gema0.proof.preflight import causes, errors
from gema0.proof.preflight.advice import Lack, MissingForSetupError, MissingFromTreeError, line
from gema0.proof.preflight.trial import Trials
from gema0.proof.verdict import verdict_of_base
from gema0.workspace.worktree import SetupError


async def baseline(
    checker: Checker,
    base: str,
    echo: Callable[[str], None],
    *,
    is_users_machine: bool = True,
    with_secrets: bool = False,
) -> Verdict:
    """Returns how the checks go on a base. An error names the line of gema0.toml that would mend it."""
    work, policy = checker.work, checker.policy

    async def by_experiment() -> Lack | None:
        trials = Trials(checker.suite, base, with_secrets)
        return await causes.of_failures(trials, await checker.base_run(base), checker.echo)

    try:
        verdict = await verdict_of_base(base, checker)
    except SetupError as error:
        if is_users_machine and (
            lack := errors.read_only(work, str(error))
            or await causes.of_failed_setup(checker, base, with_secrets=with_secrets)
            or errors.out_of_sight(work, str(error))
            or errors.withheld(work, str(error))
        ):
            raise MissingForSetupError(lack, policy, after=error) from None
        raise
    except InputError as error:
        if "cannot start" not in str(error):
            raise
        lack = (errors.out_of_sight(work, str(error)) or await by_experiment()) if is_users_machine else None
        if lack := lack or await errors.not_set_up(work, base, "The project has a set-up."):
            raise MissingFromTreeError(lack, policy, after=error) from None
        raise
    if is_users_machine and not policy.tolerate_failing:
        await refuse_hidden_skips(checker, base)
    if verdict.status != "failed" or any(check.timed_out for check in verdict.checks):
        return verdict
    lack = await errors.uninstalled(work, base, verdict)
    if is_users_machine:
        lack = lack or errors.read_only(work, errors.output_of(verdict)) or await by_experiment()
    lack = lack or await errors.unbuilt(work, base, verdict)
    if lack and not policy.tolerate_failing:
        raise MissingFromTreeError(lack, policy)
    if remark := lack.text(policy) if lack else await _unreachable(checker, base):
        echo(remark)
    return verdict


async def lacking_for_red_tests(checker: Checker, base: str) -> list[str]:
    """Returns what a fresh tree lacks for the tests that are red on a base, once a change has been judged in it."""
    lacking, fact = list[str](), ("red for no lack", sorted((await checker.base_run(base)).failing))
    if not is_noted(checker.work, checker.cache, *fact):
        await checker.provide_anew(base)  # Hidden paths may be tried, and the change has run there.
        await baseline(checker, base, lacking.append)
        if not lacking:
            note(checker.work, checker.cache, *fact)
    return lacking


async def refuse_hidden_skips(checker: Checker, base: str) -> None:
    """Raises if a test of the base skips itself only because the sandbox hides a path. It would prove nothing."""
    if lack := await causes.of_skips(checker, base):
        raise MissingFromTreeError(lack, checker.policy)


async def red_before(checker: Checker, base: str, verdict: Verdict, *, is_users_machine: bool) -> str | None:
    """Names a check that fails without the change too, with the cause if the base's output shows it.

    No experiment is made, since the tree has run a change that anyone may have made.
    """
    if not (both := [check.command for check in verdict.checks if check.failed_on_base]):
        return None
    work, before = checker.work, await verdict_of_base(base, checker)
    output = errors.output_of(before)
    lack = (errors.read_only(work, output) or errors.out_of_sight(work, output)) if is_users_machine else None
    lack = lack or await errors.uninstalled(work, base, before) or await errors.unbuilt(work, base, before)
    remedy = (
        f"{lack.text(work.policy)}\nCommit it on the base, whose rules judge the change."
        if lack
        else "If it passes in your terminal, `gema0 doctor` tells what a fresh tree lacks."
    )
    return f"`{one_line(both[0])}` fails on the base too. {remedy}"


async def _unreachable(checker: Checker, base: str) -> str | None:
    """Points out a failure to connect that no difference mends. To mend it may be the goal, so it stops nothing."""
    run = await checker.base_run(base)
    if not (names := cannot_connect(run)):
        return None
    is_closed = checker.work.sandbox and checker.policy.check_network is False
    remedy = (
        f"If it needs the network, set this in gema0.toml: {line('check_network', 'auto')}"
        if is_closed
        else "If it needs a service, start that first."
    )
    return f"{one_line(min(names), 200)} cannot connect, before any change. {remedy}"
