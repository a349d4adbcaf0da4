"""What the checks and the guard found about one commit."""

from typing import Literal

from gema0.core.findings import Finding
from gema0.core.frozen import Frozen

FileStatus = Literal["added", "modified", "deleted", "renamed"]
Status = Literal["verified", "failed", "suspect"]
Proof = Literal["red_to_green", "no_regression", "exit_code_only"]


class CheckResult(Frozen):
    command: str
    exit_code: int
    seconds: float
    timed_out: bool = False
    # The end of a failed check's output.
    output: str = ""
    # Closed leaves it a loopback of its own. None in a result that an earlier release stored.
    network: Literal["open", "closed"] | None = None


class Failure(Frozen):
    test: str
    message: str


class Tests(Frozen):
    __test__ = False  # Not a test class, whatever pytest makes of the name.

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    fixed: list[str] = []
    broken: list[str] = []
    missing: list[str] = []
    flaky: list[str] = []
    tolerated: list[str] = []
    # The first failing tests with their assertions; `failed` counts them all.
    failures: list[Failure] = []
    # By the name of a list above, how many tests it leaves out because it is too long.
    omitted: dict[str, int] = {}

    def total(self, group: str) -> int:
        return len(getattr(self, group)) + self.omitted.get(group, 0)


class Lines(Frozen):
    path: str
    lines: list[int]


class Coverage(Frozen):
    """Which of the changed lines of code the checks ran. Comments and tests are not counted."""

    changed: int
    run: int
    not_run: list[Lines] = []
    # Changed files that the counts leave out, such as templates.
    not_measured: list[str] = []


class ChangedFile(Frozen):
    path: str
    status: FileStatus
    added: int
    removed: int
    link_to: str | None = None  # The target, if it is a symbolic link.


class Requirement(Frozen):
    text: str
    status: Literal["tested", "untested", "missing"]
    # Only tests that Gema0 saw pass.
    tests: list[str] = []


class Audit(Frozen):
    """An auditor's reading of the goal."""

    by: str
    approved: bool
    requirements: list[Requirement] = []
    advice: str = ""
    # Its opinion of the changes to tests that need approval.
    test_changes: str = ""


class Verdict(Frozen):
    status: Status
    proof: Proof | None = None
    checks: list[CheckResult] = []
    tests: Tests = Tests()
    findings: list[Finding] = []
    # Plain sentences on what this verdict does not show.
    unproven: list[str] = []
    coverage: Coverage | None = None  # None when it was not measured.
    files: list[ChangedFile] = []
    files_omitted: int = 0
    audit: Audit | None = None  # None when no auditor has answered.

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def needs_only_approval(self) -> bool:
        return self.status == "suspect" and all(finding.approvable for finding in self.blocking)

    @property
    def needs_only_keys(self) -> bool:
        """Whether approving each blocking finding by its key would lift them all."""
        return self.status == "suspect" and all(finding.approvable_by_key for finding in self.blocking)
