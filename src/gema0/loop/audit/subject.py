"""The work that an auditor is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.findings import Kind
from gema0.core.report import Report
from gema0.core.verdict import Verdict

TestState = Literal["passes", "fails", "overruled", "not_run"]


@dataclass(frozen=True)
class Subject:
    base: str
    head: str
    verdict: Verdict
    goal: Sequence[str]  # The sections that say what was asked.
    report: Report | None = None
    is_whole_goal: bool = True  # False while later steps are still to come.
    counterexamples: Counterexamples = field(default_factory=Counterexamples)
    earlier: AuditResult = field(default_factory=AuditResult)  # The last audit, of an earlier version.
    approved: Sequence[str] = ()  # The keys of the findings that a person has approved or overruled.

    @property
    def earlier_tests(self) -> dict[str, str]:
        return self.earlier.files | self.counterexamples.files

    @property
    def test_states(self) -> dict[str, TestState]:
        """How each earlier counterexample stands after the last proof, which runs none if the checks fail."""
        failing: dict[str | None, TestState] = {
            finding.test: "overruled" if finding.approved else "fails"
            for finding in self.verdict.findings
            if finding.kind is Kind.COUNTEREXAMPLE
        }
        usual: TestState = "not_run" if self.verdict.status == "failed" else "passes"
        return {test: failing.get(test, usual) for test in self.counterexamples.tests}

    def tests_in(self, state: TestState) -> list[str]:
        return [test for test, own in self.test_states.items() if own == state]
