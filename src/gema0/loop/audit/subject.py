"""The work that an auditor is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.report import Report
from gema0.core.verdict import Verdict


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
