"""What the checks and the guard found about one commit."""

from typing import Literal

from gema0.core.claims import CheckedClaim
from gema0.core.findings import Finding, Kind
from gema0.core.frozen import Frozen, WithDerivedFields, derived_field
from gema0.core.headline import headline
from gema0.core.sections import Section
from gema0.core.verdict_sections import sections

FileStatus = Literal["added", "modified", "deleted", "renamed"]
Status = Literal["verified", "failed", "suspect"]
ProofKind = Literal["red_to_green", "no_regression", "exit_code_only"]
Assurance = Literal["proven", "nothing_broke"]
# The fields that only word the others, for a reader who pays for length.
WORDING = {"sections"}
GOAL_NOT_TESTED = "The goal itself was not tested"


class CheckResult(Frozen):
    command: str
    exit_code: int
    seconds: float
    timed_out: bool = False
    # The end of a failed check's output.
    output: str = ""
    # Closed leaves it a loopback of its own. None in a result that an earlier release stored.
    network: Literal["open", "closed"] | None = None
    failed_on_base: bool = False  # Of a check that fails now.


class Failure(Frozen):
    test: str
    message: str

    @property
    def file(self) -> str:
        return self.test.partition("::")[0]


class Tests(Frozen):
    __test__ = False  # Not a test class, whatever pytest makes of the name.

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    unaffected: int = 0  # Not run, since the change cannot affect them. They are in none of the counts above.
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


class Verdict(WithDerivedFields):
    status: Status
    proof: ProofKind | None = None
    checks: list[CheckResult] = []
    tests: Tests = Tests()
    findings: list[Finding] = []
    claims: list[CheckedClaim] = []
    # Plain sentences on what this verdict does not show.
    unproven: list[str] = []
    coverage: Coverage | None = None  # None when it was not measured.
    files: list[ChangedFile] = []
    files_omitted: int = 0
    # Set if the change is all of a sort for which no test can be asked.
    changes_only: Literal["prose", "dependencies"] | None = None
    audit: Audit | None = None  # None when no auditor has answered.
    # By path, the auditor's test files and their data: those behind a finding, and those that the branch lacks.
    audit_files: dict[str, str] = {}
    # Checks that fail on the base too, and that the proof's purpose lets stay red.
    left_out: list[str] = []
    # What steps have to show beyond the fields above. `sections` includes these.
    step_sections: list[Section] = []

    @derived_field
    def assurance(self) -> Assurance | None:
        """Proven by a test that went from red to green, or by a claim about the change. None unless verified."""
        if self.status != "verified":
            return None
        is_shown = self.proof == "red_to_green" or any(claim.proves for claim in self.claims)
        return "proven" if is_shown and not self.open_claims else "nothing_broke"

    @property
    def open_claims(self) -> list[CheckedClaim]:
        """A person's claims that could not be decided. Other evidence is not what they asked for."""
        return [claim for claim in self.claims if claim.by == "person" and claim.holds is None]

    @derived_field
    def headline(self) -> str:
        return headline(self)

    @derived_field
    def sections(self) -> list[Section]:
        """The evidence, worded for people. Findings and `unproven` stand beside it."""
        return sections(self)

    @property
    def is_no_worse(self) -> bool:
        """True if the work is verified, or fails only in what was red on the base."""
        is_old = (
            all(check.failed_on_base for check in self.checks if check.exit_code) and not self.tests.broken
        )
        return self.status == "verified" or (self.status == "failed" and is_old)

    def is_blocked_only_by(self, kind: Kind) -> bool:
        return {finding.kind for finding in self.blocking} == {kind}

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def beyond_goal(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind is Kind.BEYOND_GOAL]

    @property
    def needs_only_approval(self) -> bool:
        return self.status == "suspect" and all(finding.approvable for finding in self.blocking)

    @property
    def needs_only_keys(self) -> bool:
        """True if approving each blocking finding by its key would lift them all."""
        return self.status == "suspect" and all(finding.approvable_by_key for finding in self.blocking)
