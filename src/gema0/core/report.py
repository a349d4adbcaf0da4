from typing import Literal

from gema0.core.frozen import Frozen

ReportStatus = Literal["done", "partial", "blocked"]


class Report(Frozen):
    """What the executor says of its turn. A claim, never evidence."""

    status: ReportStatus
    summary: str
    checks: str = ""
    blockers: str = ""
    test_changes: str = ""  # Why the goal needs existing tests to change.
    disputes: str = ""  # Why a counterexample or a finding is wrong.
    commit_message: str = ""  # For the whole change.

    @property
    def reason(self) -> str:
        """All that the report says to a person who must approve something."""
        parts = (self.test_changes, self.disputes, self.blockers if self.status == "blocked" else "")
        return "\n\n".join(dict.fromkeys(filter(None, parts)))
