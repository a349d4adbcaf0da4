from typing import Literal

from gema0.core.frozen import Frozen

ReportStatus = Literal["done", "partial", "blocked"]


class Report(Frozen):
    """What the executor says of its turn. A claim, never evidence."""

    status: ReportStatus
    summary: str
    checks: str = ""
    blockers: str = ""
