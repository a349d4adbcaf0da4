"""A step is an async function from the proof so far to its own result. It changes neither."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from gema0.core.findings import Finding
from gema0.core.policy import Policy
from gema0.core.sections import Section
from gema0.core.verdict import ChangedFile
from gema0.proof.change.delta import Delta
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import Suite
from gema0.proof.purpose import Purpose


@dataclass(frozen=True, kw_only=True)
class StepResult:
    """What a step adds to the verdict. A subclass also carries what later steps need."""

    findings: Sequence[Finding] = ()
    sections: Sequence[Section] = ()
    unproven: Sequence[str] = ()  # Sentences on what the step could not show.
    fixed: Sequence[str] = ()  # Tests that went from red to green.
    fixed_check: bool = False  # A check that reports no tests did so.
    flaky: frozenset[str] = frozenset()
    audit_files: Mapping[str, str] = field(default_factory=dict)  # As in a verdict.


R = TypeVar("R", bound=StepResult)


@dataclass(frozen=True)
class Proof:
    """What is being proven, and the results of the steps so far."""

    checker: Checker
    delta: Delta
    files: Sequence[ChangedFile]
    purpose: Purpose
    # The base's checks ran for this very proof, and not some time before it.
    is_base_fresh: bool
    results: tuple[StepResult, ...] = ()

    @property
    def policy(self) -> Policy:
        return self.checker.policy

    @property
    def suite(self) -> Suite:
        return self.checker.suite

    def find(self, kind: type[R]) -> R | None:
        return next((result for result in self.results if isinstance(result, kind)), None)

    def result(self, kind: type[R]) -> R:
        """Returns the result of an earlier step that is sure to have run."""
        found = self.find(kind)
        assert found, f"No earlier step returned a {kind.__name__}."
        return found

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def fixed(self) -> list[str]:
        return list(dict.fromkeys(test for result in self.results for test in result.fixed))

    @property
    def fixed_check(self) -> bool:
        return any(result.fixed_check for result in self.results)

    @property
    def flaky(self) -> frozenset[str]:
        return frozenset().union(*(result.flaky for result in self.results))
