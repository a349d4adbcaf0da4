"""Decides which tests the runs on other versions of the code need, and how long those runs may take."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass

from gema0.proof.checks import time_limits
from gema0.proof.checks.affected_tests import importers
from gema0.proof.checks.changed_tests import changed_tests
from gema0.proof.runners.selection import Selection
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult


@dataclass(frozen=True, kw_only=True)
class Selected(StepResult):
    # The tests that the change to the test side can affect. None stands for all of them.
    tests: Selection | None
    # The test files that are loaded beside those, so that all of the changed code is.
    loaded: Collection[str] | None


async def run(proof: Proof) -> Selected:
    outcome = outcome_so_far(proof)
    if not (proof.policy.select_tests and outcome.head.results):
        return Selected(tests=None, loaded=None)
    tests = await changed_tests(proof.delta, outcome.base.results, outcome.head.results)
    return Selected(tests=tests, loaded=importers(outcome.head, proof.delta))


def following_head(proof: Proof) -> AbstractContextManager[None]:
    """Lets the suite's runs take little more time than the head's, and load no more than they need."""
    outcome = outcome_so_far(proof)
    seconds = time_limits.for_whole_suite(outcome.base, outcome.head)
    return proof.suite.temporarily(check_timeout=seconds, loaded=proof.result(Selected).loaded)
