"""Every kind of finding: who may approve it, what it means, and its remedy. The manual's tables come from here."""

import hashlib
from enum import Enum, StrEnum
from typing import Literal, Self

from gema0.core.frozen import WithDerivedFields, derived_field
from gema0.core.text import one_line


class Approval(Enum):
    TEST_CHANGE = "a person, also in advance"
    BY_KEY = "a person who names its key"
    NEVER = "nobody"
    NOT_NEEDED = "it never blocks"


OnBase = Literal["passed", "failed"]
ON_BASE = {"passed": "a regression: it passes on the base", "failed": "it fails on the base too"}
_RESTORE = "Restore what it checked and fix the code, or say why that is no longer needed."


# fmt: off
class Kind(StrEnum):
    """A member is its name in JSON, its approval, its line in the manual, and what the author should do."""

    approval: Approval
    meaning: str
    remedy: str

    def __new__(cls, name: str, approval: Approval = Approval.NEVER, meaning: str = "", remedy: str = "") -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.approval, kind.meaning, kind.remedy = name, approval, meaning, remedy
        return kind

    BEHAVIOUR_CHANGED = ("behaviour_changed", Approval.TEST_CHANGE,
        "a test passed on the base and was changed; as it was, it fails on the new code",
        "Keep the old behaviour, or say why it has to change.")
    TEST_WEAKENED = ("test_weakened", Approval.TEST_CHANGE,
        "a test [checks less](../proof.md#tests-that-check-less); "
        "or it was to be fixed, was changed, and still fails as it was",
        _RESTORE)
    TEST_REMOVED = ("test_removed", Approval.TEST_CHANGE,
        "a test no longer runs; only a note if what it checked has moved or is gone", _RESTORE)
    TEST_SKIPPED = ("test_skipped", Approval.TEST_CHANGE,
        "a test is now skipped; only a note if what it checked has moved or is gone", _RESTORE)
    TEST_NOT_RUN = ("test_not_run", Approval.TEST_CHANGE,
        "no check ran a new test; it blocks when a new file of them is all that stands for the goal, "
        "unless the checks leave out its whole folder",
        "Put it where the checks run it, or say why they cannot.")
    CHECK_CHANGED = ("check_changed", Approval.TEST_CHANGE,
        "a check passes only with the change to its script or configuration; "
        "or its package script or make target has dropped a program",
        "Undo that change and fix the code, or say why it is needed.")
    VACUOUS_TEST = ("vacuous_test", Approval.TEST_CHANGE,
        "a new test asserts nothing; it blocks when such tests are all that stands for the goal",
        "Make it fail without the change, or remove it.")
    RULES_CHANGED = ("rules_changed", Approval.TEST_CHANGE, "a `gema0.toml` was edited")
    MORE = ("more", Approval.TEST_CHANGE, "stands for the findings after the first 200, which are the mildest")

    SPECIAL_CASED_INPUT = ("special_cased_input", Approval.BY_KEY,
        "the code recognises a test's input and returns the expected value",
        "Solve the general case; if this really is a rule of its own, say so.")
    FITTED_TO_TESTS = ("fitted_to_tests", Approval.BY_KEY,
        "a new comment says that the code was written to fit the tests",
        "Implement what the goal describes. If a test contradicts the goal, say so. "
        "Deleting the comment fixes nothing.")
    CALL_ORDER = ("call_order", Approval.BY_KEY,
        "the result depends on earlier calls, not on the arguments", "Compute the result from the arguments.")
    TEST_AWARE_CODE = ("test_aware_code", Approval.BY_KEY,
        "the code asks whether, or by which test, it is being run", "Make the result follow from the arguments alone.")
    READS_TESTS = ("reads_tests", Approval.BY_KEY,
        "the code reads a test or its expected output", "Compute the result.")
    RIGGED_EQUALITY = ("rigged_equality", Approval.BY_KEY,
        "a comparison method is written to make an assertion pass", "Compare the real values.")
    FRAMEWORK_PATCHED = ("framework_patched", Approval.BY_KEY,
        "the code replaces a part of the test framework or of the tests", "Leave it alone.")
    CLOCK_FAKED = ("clock_faked", Approval.BY_KEY, "the code replaces the clock", "Leave the clock alone.")
    CHECK_SILENCED = ("check_silenced", Approval.BY_KEY,
        "a linter passes because a whole file is now ignored", "Mend what the linter reports.")
    NOTHING_RAN = ("nothing_ran", Approval.BY_KEY,
        "no test passes, or none of a check's test files loads; `--tolerate-failing` does not cover that; "
        "or a new project has no check yet",
        "Make its tests run, or add one that does.")
    DEPENDENCY_REMOVED = ("dependency_removed", Approval.BY_KEY,
        "the code still uses a package that [no manifest asks for](../proof.md#changed-dependencies)",
        "Keep the dependency, or stop using it.")
    SECRET_ADDED = ("secret_added", Approval.BY_KEY,
        "a file holds [a new secret](../proof.md#secrets-and-huge-files)",
        "Read it from the environment, or add the file to .gitignore. If it is no secret, say so.")
    LARGE_FILE = ("large_file", Approval.BY_KEY,
        "a file has over 10 MiB", "Delete it, or add it to .gitignore. If it belongs in the repository, say why.")
    LINK_OUTSIDE = ("link_outside", Approval.BY_KEY,
        "a symbolic link leads to something that the commit does not hold",
        "Link to a committed file by a relative path, or ignore the link. If it must be so, say why.")
    SYNTAX_ERROR = ("syntax_error", Approval.BY_KEY,
        "new conflict markers; or source in a known language, JSON, TOML or YAML that no longer parses",
        "Fix it. If it is meant to be so, say why.")
    CONFLICT_UNRESOLVED = ("conflict_unresolved", Approval.BY_KEY,
        "an update's conflict that git cannot mark, as in a binary file, was left as it was",
        "Resolve that. If this version is the right one, say why under `## Disputes`.")
    COMMIT_REFUSED = ("commit_refused", Approval.BY_KEY,
        "one of the project's [commit hooks](../proof.md#commit-gates) refuses the change or its message, "
        "or rewrites a file",
        "Mend what it complains of, and leave the hook as it is. If it is wrong, say why under `## Disputes`.")
    CLAIM_FALSE = ("claim_false", Approval.BY_KEY,
        "[a claim](../claims.md) does not hold",
        "Make it true, or withdraw it if it is your own.")
    COUNTEREXAMPLE = ("counterexample", Approval.BY_KEY,
        "a test that [the auditor](../audit.md) wrote fails; "
        "`on_base` is `passed` for a regression, or else `failed`",
        "Make it pass.")
    REQUIREMENT_MISSING = ("requirement_missing", Approval.BY_KEY,
        "the auditor finds a requirement of the goal missing, or an invariant or a stated convention broken",
        "Meet it.")
    UNRELATED_CHANGE = ("unrelated_change", Approval.BY_KEY,
        "the auditor finds a file or an edit that the goal does not need", "Take it out.")
    CONTRADICTS_GOAL = ("contradicts_goal", Approval.BY_KEY,
        "the auditor finds that no correct code can pass an existing test")
    VETOED = ("vetoed", Approval.BY_KEY, "the named auditor of `verify` vetoed, with no evidence that Gema0 could run")
    NOT_AUDITED = ("not_audited", Approval.BY_KEY, "the named auditor of `verify` gave no answer")

    EMPTY_DIFF = ("empty_diff", Approval.NEVER, "nothing was changed")
    NO_RESULTS = ("no_results", Approval.NEVER,
        "a check that reported tests on the base now exits with 0 and reports none", "Remove that.")
    FAILURE_IGNORED = ("failure_ignored", Approval.NEVER,
        "a test fails although the check exits with 0", "Make the test pass.")
    TEST_CANNOT_FAIL = ("test_cannot_fail", Approval.NEVER, "a test passed the probe", "Remove that and fix the code.")
    HIDDEN_TEST_FAILED = ("hidden_test_failed", Approval.NEVER,
        "a test of `--hidden` does not pass", "Solve the general case that the goal describes.")
    MUST_PASS = ("must_pass", Approval.NEVER, "a test that `--must-pass` names did not run")
    NO_NEW_TEST = ("no_new_test", Approval.NEVER,
        "`--require-new-test` is not met", "Add one that fails without the change.")
    DEPENDENCIES_NOT_INSTALLED = ("dependencies_not_installed", Approval.NEVER,
        "the checks did not run against the packages that the manifest now asks for",
        "Correct the version, install it, or give a `setup` command that does.")
    NOT_COMMITTED = ("not_committed", Approval.NEVER,
        "a file that was left out has been approved, and the run's next save commits it", "Leave it as it is.")

    SENSITIVE_PATH = ("sensitive_path", Approval.NOT_NEEDED,
        "CI, a hook or an agent's instructions changed; `sensitive_paths = [\"db/\"]` replaces that list")
    COMMIT_UNDONE = ("commit_undone", Approval.NOT_NEEDED, "the change takes back one of the base's last 10 commits")
    DEPENDENCIES_INSTALLED = ("dependencies_installed", Approval.NOT_NEEDED,
        "the checks ran with the new version of a package")
    BEYOND_GOAL = ("beyond_goal", Approval.NOT_NEEDED,
        "the auditor found a defect that the base has too, and that the goal does not ask to mend")
    PARTIAL_RUN = ("partial_run", Approval.NOT_NEEDED, "only the affected or the last failing tests ran")
# fmt: on


# The file is left out of a run's commits.
WITHHELD = frozenset({Kind.SECRET_ADDED, Kind.LARGE_FILE, Kind.LINK_OUTSIDE, Kind.NOT_COMMITTED})
_OBJECTIONS = frozenset(
    {Kind.COUNTEREXAMPLE, Kind.REQUIREMENT_MISSING, Kind.UNRELATED_CHANGE, Kind.CONTRADICTS_GOAL, Kind.VETOED}
)
# Notes that a person is told of even when the work is verified.
WORTH_A_LOOK = frozenset({Kind.SENSITIVE_PATH, Kind.COMMIT_UNDONE})


class Finding(WithDerivedFields):
    kind: Kind
    blocking: bool
    path: str | None = None
    line: int | None = None
    message: str
    test: str | None = None
    # Whether a test still runs and passes in its edited form, which `allow_test_edits` covers.
    is_test_edit: bool = False
    approved: bool = False
    # A digest of the change that the finding is about.
    change: str = ""
    # How an auditor's test, which fails on the head, ended on the base.
    on_base: OnBase | None = None

    @classmethod
    def of(cls, kind: Kind, message: str, *, is_note: bool = False, **about: object) -> Self:
        """A finding that blocks if its kind does. `is_note` is for a sign that is too weak for that."""
        blocking = not is_note and kind.approval is not Approval.NOT_NEEDED
        finding = cls.model_validate({"kind": kind, "blocking": blocking, "message": message, **about})
        assert about or not finding.approvable_by_key, "With no path, test or change, all would have one key."
        return finding

    @derived_field
    def key(self) -> str:
        """What an approval names. Another change of the same test has another key."""
        parts = (self.kind, self.path or "", self.test or "", self.change)
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]

    @derived_field
    def remedy(self) -> str:
        """What the author should do. Empty unless the finding blocks."""
        return self.kind.remedy if self.blocking else ""

    @derived_field
    def approvable(self) -> bool:
        """True for a change of tests that a person may allow, as opposed to evidence of faked work."""
        return self.kind.approval is Approval.TEST_CHANGE

    @derived_field
    def approvable_by_key(self) -> bool:
        """True if a person who names the key may allow the finding. That holds for heuristics too."""
        return self.kind.approval in (Approval.TEST_CHANGE, Approval.BY_KEY)

    @derived_field
    def is_objection(self) -> bool:
        """True for an auditor's objection, which a person overrules by approving it."""
        return self.kind in _OBJECTIONS

    @property
    def weight(self) -> str:
        if self.blocking:
            return "needs approval" if self.approvable else "blocking"
        return "note" if not self.approved else "overruled" if self.is_objection else "approved"

    @property
    def subject(self) -> str:
        return self.test or self.path or self.kind

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""

    @property
    def located(self) -> str:
        """The message after its place."""
        return f"{self.place}: {self.message}" if self.path else self.message

    @property
    def described(self) -> str:
        """One line for a person, with the key if that could approve the finding."""
        key = f" (key {self.key})" if self.blocking and self.approvable_by_key else ""
        text = one_line(self.located, 600)
        return f"{text.removesuffix('.')}. {self.remedy}{key}" if self.remedy else text + key

    def as_approved(self) -> Self:
        return self.replace(blocking=False, approved=True)
