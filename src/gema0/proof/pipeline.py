"""The steps of a proof, in order. To add one, write its file in `steps/` and list it here."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from gema0.core.verdict import Verdict
from gema0.proof.change.diffstat import diffstat
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Purpose, Run
from gema0.proof.side_steps import Step, side_steps
from gema0.proof.steps import (
    checks,
    counterexamples,
    coverage,
    first_tests,
    follow_up,
    hidden,
    not_run,
    old_code,
    prose,
    red_to_green,
    required_tests,
    selection,
    whole_change,
)
from gema0.proof.steps.claims import step as claims
from gema0.proof.steps.gates import step as gates
from gema0.proof.steps.guard import step as guard
from gema0.proof.steps.hygiene import step as hygiene
from gema0.proof.steps.protocol import Proof
from gema0.proof.steps.replay import step as replay
from gema0.proof.steps.weakening import step as weakening
from gema0.proof.verdict import verdict_of, verdict_of_base

Condition = Callable[[Proof], bool]


def _always(proof: Proof) -> bool:
    return True


def _examining(proof: Proof) -> bool:
    return not proof.purpose.compares_checks_only


def _checks_pass(proof: Proof) -> bool:
    return _examining(proof) and bool(proof.delta.edits) and not proof.result(checks.Checked).outcome.failed


def _replay_holds(proof: Proof) -> bool:
    return _checks_pass(proof) and proof.result(replay.Replayed).holds


def _is_gated(proof: Proof) -> bool:
    return _checks_pass(proof) and proof.policy.commit_gates and proof.purpose.meets_commit_gates


# fmt: off
STEPS: tuple[tuple[Step, Condition], ...] = (
    (hygiene.screen,      _examining),     # No secret, huge file or link that leads out.
    (checks.run,          _always),        # The checks pass on the head.
    (coverage.run,        _always),        # Which changed lines they ran.
    (whole_change.run,    _always),        # What lands with a run besides the agent's work.
    (claims.run_steady,   _checks_pass),   # A test that was flaky no longer is.
    (selection.run,       _checks_pass),   # Which tests the next steps need.
    (replay.run,          _checks_pass),   # The base's tests pass, unedited, on the new code.
    (hygiene.inspect,     _checks_pass),   # What no test sees: syntax, sensitive paths, the rules.
    (old_code.run,        _replay_holds),  # The new tests are run on the old code.
    (red_to_green.run,    _replay_holds),  # They fail there, and fail the probe.
    (first_tests.run,     _replay_holds),  # Something was checked; a project's first tests are proposed.
    (not_run.run,         _replay_holds),  # New tests ran, and assert something.
    (weakening.run,       _replay_holds),  # No test checks less than it did.
    (guard.run,           _replay_holds),  # The code is not written to fit the tests.
    (hidden.run,          _checks_pass),   # The tests that the agent never saw pass.
    (required_tests.run,  _checks_pass),   # --must-pass and --require-new-test.
    (follow_up.run,       _checks_pass),   # A follow-up or an update has lost nothing.
    (counterexamples.run, _checks_pass),   # The auditor's tests pass.
    (claims.run,          _replay_holds),  # Every other claim holds, on the base and on the head.
    (gates.run,           _is_gated),      # The project's commit hooks accept the change.
    (prose.run,           _checks_pass),   # A change of prose alone is shown.
)
# fmt: on
# These need no result after the selection's, and so may run beside the replay.
_INDEPENDENT: Mapping[Step, Condition] = {old_code.run: _always, gates.run: _is_gated}


async def run_steps(
    base: str, head: str, purpose: Purpose, checker: Checker, *, is_base_fresh: bool = False
) -> Verdict:
    """`is_base_fresh` says that the caller has only just run the checks on the base."""
    is_base_fresh = is_base_fresh or not checker.has_run(base)
    # A run's base was examined when it began, and a project's first tests cannot start on any base.
    is_examined = isinstance(purpose, Run) or purpose.first_tests
    await (checker.base_run(base) if is_examined else verdict_of_base(base, checker))
    stat = await diffstat(checker.private_git, base, head)
    proof = Proof(checker, await checker.delta(base, head, stat), stat.files, purpose, is_base_fresh)
    async with checker.suite.judging(head, base), side_steps(proof) as sides:
        for step, applies in STEPS:
            if not applies(proof):
                continue
            result = await sides.result_of(step) if step in _INDEPENDENT else None
            proof = replace(proof, results=(*proof.results, result or await step(proof)))
            if step is selection.run:
                sides.start(proof, [each for each, is_due in _INDEPENDENT.items() if is_due(proof)])
    if (checked := proof.result(checks.Checked)).is_whole:
        await checker.record(head, replace(checked.outcome, flaky=proof.flaky))
    return verdict_of(proof)
