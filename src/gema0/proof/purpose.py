"""What a proof is for. That decides which checks must pass, and which need only be no worse than on the base."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from gema0.core.audit import Counterexamples
from gema0.core.claims import Claim, ClaimKind
from gema0.core.findings import Kind
from gema0.core.policy import Policy
from gema0.core.verdict import Verdict
from gema0.proof.checks.suite import SuiteRun


@dataclass(frozen=True, kw_only=True)
class Purpose:
    approved: Collection[str] = ()  # The keys of the findings that a person has allowed.
    claims: Sequence[Claim] = ()  # Those of agents. A person's are in the policy.
    remarks: Sequence[str] = ()  # For `unproven`, such as that a claim was withdrawn.
    steadied: Sequence[str] = ()  # Tests that an earlier proof showed to be flaky only as the base has them.
    compares_checks_only: bool = False  # Another proof has examined the change itself.
    # The last of the checks, if `prove` has added it: the test command that the change gives to the project.
    first_tests: str | None = None
    first_setup: str | None = None  # What `prove` has set them up with, in place of the policy's own.
    had_first_tests: bool = False  # An earlier proof of the same work added one.

    screens_history: ClassVar[bool] = False  # Anyone may have made the commits before the head.
    needs_a_change: ClassVar[bool] = True
    # Git runs no pre-commit hook for a merge, and a hooked agent's own commits meet the real one.
    meets_commit_gates: ClassVar[bool] = False

    @property
    def needs_whole_suite(self) -> bool:
        """False if it is enough that the tests pass which the change can affect."""
        return True

    def adjusted(self, policy: Policy) -> Policy:
        return policy

    def takes(self, claim: Claim) -> bool:
        return True

    def checks_to_leave_out(self, verdict: Verdict, base: SuiteRun) -> list[str]:
        """Returns the commands that may stay red. The proof is made again without them."""
        return []

    def with_no_check_left(self, verdict: Verdict) -> Verdict:
        return verdict


@dataclass(frozen=True, kw_only=True)
class Run(Purpose):
    """An iteration of a run. Every check must pass. The base was examined when the run began."""

    meets_commit_gates = True

    # A failed verdict may rest on the tests that failed last time, or on those that the change can affect.
    may_fail_fast: bool = False
    # The user's last commit, and the commit of their uncommitted changes on top of it. Both are under the base.
    start: str | None = None
    uncommitted: str | None = None
    # The tests that proved the work for its last receipt.
    proven_tests: Sequence[str] = ()
    # By path, the object that an update left in place of a conflict that git cannot mark.
    unmarked_conflicts: Mapping[str, str] = field(default_factory=dict)
    target_branch: str | None = None
    counterexamples: Counterexamples = field(default_factory=Counterexamples)
    is_last_step: bool = True
    commit_message: str | None = None  # Of the one commit in which the work is to land.

    @property
    def needs_whole_suite(self) -> bool:
        return self.is_last_step

    def takes(self, claim: Claim) -> bool:
        """A claim is about the whole change."""
        return self.is_last_step


@dataclass(frozen=True, kw_only=True)
class Branch(Purpose):
    """`gema0 verify`. Every check must pass."""

    screens_history = meets_commit_gates = True


@dataclass(frozen=True, kw_only=True)
class Session(Purpose):
    """The stop of a hooked agent, which has no goal. Tests that were red may stay red."""

    screens_history = True

    @property
    def needs_whole_suite(self) -> bool:
        return False

    def adjusted(self, policy: Policy) -> Policy:
        return policy.replace(tolerate_failing=True)

    def takes(self, claim: Claim) -> bool:
        return claim.kind is ClaimKind.SAME

    def checks_to_leave_out(self, verdict: Verdict, base: SuiteRun) -> list[str]:
        """Returns the checks that stay red and had no single test to tolerate."""
        has_no_loaded_test = verdict.is_blocked_only_by(Kind.NOTHING_RAN)
        if has_no_loaded_test and not (verdict.tests.passed or verdict.tests.unaffected):
            return []
        return [
            command
            for command, old in _red_on_both(verdict, base).items()
            if not old or (has_no_loaded_test and not any("::" in test for test in old))
        ]


@dataclass(frozen=True, kw_only=True)
class Merge(Purpose):
    """Proven work, merged onto a branch that has moved. That branch may hold the work, or its new test, already."""

    may_stay_red: Collection[str] = ()  # These of the policy's checks need only be no worse.

    needs_a_change = False

    def adjusted(self, policy: Policy) -> Policy:
        is_any_required = any(command not in self.may_stay_red for command in policy.checks)
        return policy.replace(require_new_test=False, must_pass=policy.must_pass if is_any_required else ())

    def takes(self, claim: Claim) -> bool:
        """What must not change is checked again. What the work achieves has been shown."""
        return claim.kind is ClaimKind.SAME

    def checks_to_leave_out(self, verdict: Verdict, base: SuiteRun) -> list[str]:
        if verdict.status != "failed" or not verdict.is_no_worse:
            return []
        return [command for command in _red_on_both(verdict, base) if command in self.may_stay_red]

    def with_no_check_left(self, verdict: Verdict) -> Verdict:
        return verdict.replace(status="suspect" if verdict.blocking else "verified")


def _red_on_both(verdict: Verdict, base: SuiteRun) -> dict[str, list[str]]:
    """Returns, by command, the tests that each such check reported on the base."""
    return {
        old.result.command: [case.id for case in old.cases]
        for old, new in zip(base.checks, verdict.checks, strict=False)
        if new.exit_code and new.failed_on_base
    }
