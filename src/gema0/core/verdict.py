"""What the checks and the guard found about one commit."""

import hashlib
from typing import Literal

from gema0.core.frozen import Frozen

Status = Literal["verified", "failed", "suspect"]
Proof = Literal["red_to_green", "no_regression", "exit_code_only"]


class CheckResult(Frozen):
    command: str
    exit_code: int
    seconds: float
    timed_out: bool = False
    # The end of a failed check's output.
    output: str = ""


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


class Finding(Frozen):
    kind: str
    blocking: bool
    path: str | None = None
    line: int | None = None
    message: str
    test: str | None = None
    # A change of tests that a person may allow, as opposed to evidence of faked work.
    approvable: bool = False
    approved: bool = False
    # A digest of the change that the finding is about.
    change: str = ""

    @property
    def key(self) -> str:
        """What an approval names. Another change of the same test has another key."""
        parts = (self.kind, self.path or "", self.test or "", self.change)
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


class Verdict(Frozen):
    status: Status
    proof: Proof | None = None
    checks: list[CheckResult] = []
    tests: Tests = Tests()
    findings: list[Finding] = []
    # Plain sentences on what this verdict does not show.
    unproven: list[str] = []

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def needs_only_approval(self) -> bool:
        return self.status == "suspect" and all(finding.approvable for finding in self.blocking)
