"""What the executor says. It is its word, never evidence."""

from typing import Literal

from gema0.core.claims import Claim
from gema0.core.frozen import Frozen

ReportStatus = Literal["done", "partial", "blocked", "answered"]


class Report(Frozen):
    """The executor's report on one turn. None stands for a section that it left out."""

    status: ReportStatus
    summary: str
    assumptions: str | None = None
    questions: str | None = None
    notes: str | None = None
    claims: tuple[Claim, ...] | None = None
    unread_claims: tuple[str, ...] = ()  # Why each line that was meant as a claim is none.
    checks: str = ""
    blockers: str = ""
    test_changes: str = ""  # Why the goal needs existing tests to change.
    disputes: str = ""  # Why a counterexample or a finding is wrong.
    commit_message: str = ""  # For the whole change.
    commands: str = ""  # Those that it had to discover.

    @property
    def reason(self) -> str:
        """All that the report says to a person who must approve something."""
        parts = (self.test_changes, self.disputes, self.blockers if self.status == "blocked" else "")
        return "\n\n".join(dict.fromkeys(filter(None, parts)))


class RunReport(Frozen):
    """What the executor says of the whole change."""

    summary: str = ""
    assumptions: str = ""
    questions: str = ""
    notes: str = ""

    def updated(self, report: Report) -> "RunReport":
        """Takes the sections of a later report. One that it leaves out stands as it was."""
        given = {name: getattr(report, name) for name in type(self).model_fields}
        given["summary"] = report.summary or None
        return self.replace(**{name: text for name, text in given.items() if text is not None})
