"""A run: what was asked, and how far it has come."""

from enum import StrEnum
from typing import Literal

from gema0.core import advice
from gema0.core.agent import AgentSpec, Outcome, Usage
from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.auto_land import AutoLanding, AutoLandRule
from gema0.core.causes import Cause, CauseKind, Reason
from gema0.core.claims import Claim
from gema0.core.frozen import Frozen, WithDerivedFields, derived_field
from gema0.core.limits import Limits
from gema0.core.notify import Notify
from gema0.core.overview import Overview, overview
from gema0.core.phases import OWNER, Phase, Role
from gema0.core.policy import Policy
from gema0.core.race import Race
from gema0.core.report import Report, ReportStatus, RunReport
from gema0.core.sections import Attachment
from gema0.core.standing import RunStanding, standing_of
from gema0.core.text import clip
from gema0.core.turns import Turns
from gema0.core.verdict import Status, Verdict


class Action(StrEnum):
    """Something for the loop to do. Each can be repeated safely after a crash."""

    PREPARE = "prepare"  # The branch, the work tree, and the checks on the base.
    PLAN = "plan"
    INSTRUCT = "instruct"
    TURN = "turn"
    SAVE = "save"
    VERIFY = "verify"
    AUDIT = "audit"
    SEAL = "seal"


# Those that start an agent or call a model.
PAID_ACTIONS = frozenset({Action.PLAN, Action.TURN, Action.AUDIT})


class Origin(Frozen):
    """The git remote through which a run's code moves between workers."""

    url: str
    ssh_key_id: str | None = None


class Roles(Frozen):
    """An executor, and the auditor that goes with it."""

    executor: AgentSpec
    auditor: AgentSpec | None = None
    auditor_is_automatic: bool = False


class RunSpec(Frozen):
    id: str
    goal: str
    repo: str
    base: str
    notes_dir: str
    executor: AgentSpec
    policy: Policy
    limits: Limits = Limits()
    architect: AgentSpec | None = None  # None means that rules take the role.
    auditor: AgentSpec | None = None
    # Nobody named the auditor: it is asked only once the proof holds, and its veto needs evidence.
    auditor_is_automatic: bool = False
    # Those that take over, in order, when the executor cannot go on.
    fallback: tuple[Roles, ...] = ()
    # All runs of its race, this one included, in the order in which their agents were named.
    race: tuple[str, ...] = ()
    invariants: tuple[str, ...] = ()  # From the configuration. A project's are read when they are needed.
    # What every agent should know besides the goal, such as a project's recent work.
    background: str = ""
    in_place: bool = False
    # Why there is no sandbox, or None when there is one.
    unconfined: str | None = None
    # The user's commit under `base`, when that holds their uncommitted changes.
    dirty_on: str | None = None
    # The first paths of the uncommitted changes that it started without.
    left_out: tuple[str, ...] = ()
    # The branch that it began on, which updates come from and pull requests go to.
    base_branch: str | None = None
    is_base_fetched: bool = False  # The base is that branch's upstream, which was ahead of it.
    branch_pattern: str = "gema0/{run}"
    # The accepted run that this one follows up, and the issue whose text is the goal.
    follows: str | None = None
    issue: str | None = None
    squash: bool = False
    auto_land: AutoLandRule | None = None  # As the user's commit under the work has it.
    project_id: str | None = None
    # The plan item whose status follows this run.
    plan_item_id: str | None = None
    # The goal is the text of 10_step_current.md, so that file is the person's and is left alone.
    step_by_hand: bool = False
    # Whether an answer with no change can end it. In a plan, later merges must pass this run's checks.
    may_answer: Literal["yes", "if_checks_pass", "no"] = "yes"
    notify: Notify = Notify()
    # The repositories of a run that has several. Its `repo` is then their combination.
    member_repos: tuple[str, ...] = ()
    # The labels that a worker must have. With an origin, a worker needs none of the folders above.
    needs: tuple[str, ...] = ()
    origin: Origin | None = None

    @property
    def branch(self) -> str:
        return self.branch_pattern.replace("{run}", self.id)

    @property
    def repos(self) -> tuple[str, ...]:
        """The user's repositories that the run works in."""
        return self.member_repos or (self.repo,)

    @property
    def start(self) -> str:
        """The user's own commit under the work. All that differs from it is shown, screened and landed."""
        return self.dirty_on or self.base

    @property
    def rivals(self) -> tuple[str, ...]:
        return tuple(each for each in self.race if each != self.id)

    @property
    def agents(self) -> tuple[AgentSpec, ...]:
        """Every agent that the run may start."""
        named = (self.executor, self.architect, self.auditor, *(each.executor for each in self.fallback))
        return tuple(agent for agent in named if agent)


class Iteration(Frozen):
    """One turn of the executor and its review, in short."""

    number: int
    commit: str
    claim: str
    summary: str
    status: Status | None
    passed: int
    failed: int
    result: str
    at: float


class Stagnation(Frozen):
    """Signs that turns are being spent for nothing. Each count is of times in a row."""

    trees: tuple[str, ...] = ()
    is_new_tree: bool = True
    report_hash: str | None = None
    failures_hash: str | None = None
    brief_hash: str | None = None
    same_hash: int = 0
    same_brief: int = 0
    model_calls: int = 0


class Decision(Frozen):
    """Something that a person allowed or changed. The receipt lists it."""

    by: str
    at: float
    text: str
    keys: tuple[str, ...] = ()  # Of the findings that it approved.


class RunState(Frozen):
    spec: RunSpec
    limits: Limits  # Those of the spec, until a person grants more.
    head: str
    # What the head is judged against: the base, with the architect's acceptance tests if there are any.
    proof_base: str
    clock: float  # When the last event happened.

    phase: Phase = Phase.PLANNING
    action: Action = Action.PREPARE  # For a blocked run, where it will go on.
    cause: Cause | None = None  # Why it is blocked.
    iteration: int = 0
    elapsed: float = 0  # Seconds of work; time spent blocked does not count.
    usage: Usage = Usage()
    not_before: float = 0
    rate_limits: int = 0
    waited: float = 0  # For those rate limits, in seconds.
    limited_until: dict[str, float] = {}  # By agent.
    rivals_cost: float = 0  # A race has one budget.
    turns: Turns = ()

    steps: tuple[str, ...] = ()
    step: int = 0
    baseline: Verdict | None = None
    instruction: str = ""
    messages: tuple[str, ...] = ()  # From a person, for the executor's next turn.
    earlier_messages: tuple[str, ...] = ()  # They still hold, and no agent remembers them.
    update_note: str = ""  # What was merged in since the executor's last turn.
    conflicts: tuple[str, ...] = ()  # The files in which that merge left markers.
    unmarked_conflicts: dict[str, str] = {}
    proven_tests: tuple[str, ...] = ()  # Those that went from red to green for the last receipt.
    stale_report: str | None = None  # Identifies a report file that answers an earlier instruction.

    outcome: Outcome | None = None
    report: Report | None = None
    report_problem: str | None = None
    whole_report: RunReport | None = None
    claims: tuple[Claim, ...] = ()  # The agents' own. A person's are in the policy.
    withdrawn: dict[str, str] = {}  # By claim, the sentence that says so.
    attachments: tuple[Attachment, ...] = ()  # The executor's own files. They prove nothing.
    tree: str | None = None
    judged_tree: str | None = None
    verdict: Verdict | None = None
    commit_message: str = ""  # The agent's own, for the whole change.
    advice: str = ""
    vetoed: bool = False
    # The last audit, the tree that it was about, and the verdict before the audit was added to it.
    audit: AuditResult | None = None
    audited_tree: str | None = None
    unaudited: Verdict | None = None
    counterexamples: Counterexamples = Counterexamples()
    has_used_bare_veto: bool = False
    asked_for_evidence: bool = False
    contested: tuple[str, ...] = ()  # Keys of the findings that a person could approve.
    approved: tuple[str, ...] = ()
    # A person has approved what the last report was `blocked` on.
    is_block_lifted: bool = False
    decisions: tuple[Decision, ...] = ()
    stagnation: Stagnation = Stagnation()
    history: tuple[Iteration, ...] = ()  # Only the last few; the store has them all.

    @classmethod
    def new(cls, spec: RunSpec, now: float, *, start: str | None = None) -> "RunState":
        return cls(spec=spec, limits=spec.limits, head=start or spec.base, proof_base=spec.base, clock=now)

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def owner(self) -> Role:
        return OWNER[self.phase]

    @property
    def reason(self) -> Reason | None:
        """The coarse name of the cause, for output only."""
        return self.cause.reason if self.cause else None

    def is_blocked_by(self, *kinds: CauseKind) -> bool:
        return self.cause is not None and self.cause.kind in kinds

    @property
    def is_paused(self) -> bool:
        return self.cause is not None and self.cause.is_pause

    @property
    def pending(self) -> Action | None:
        return None if self.phase in (Phase.BLOCKED, Phase.DONE) else self.action

    @property
    def reported(self) -> ReportStatus | None:
        """The status that counts once work is judged. A lifted block is "done", and so is an answer with a change."""
        status = self.report.status if self.report else None
        return "done" if self.is_block_lifted or status == "answered" else status

    @property
    def claim(self) -> str:
        return self.report.status if self.report else "no report"

    @property
    def summary(self) -> str:
        """What the agent said of its last turn, or why that could not be read."""
        said = self.report and (self.report.summary or self.report.blockers)
        return clip(said or self.report_problem or "", 600)

    @property
    def is_answered(self) -> bool:
        """True if the run ends in an answer, with no change and no verdict."""
        return self.action is Action.SEAL and self.verdict is None

    @property
    def verdict_on_head(self) -> Verdict | None:
        """The verdict that may be shown as the run's. `verdict` outlives its commit, to brief the next turn."""
        if self.action in (Action.AUDIT, Action.SEAL):
            return self.verdict
        last = self.history[-1] if self.history else None
        is_judged = last and last.status and last.commit == self.head
        return self.verdict if is_judged and self.action in (Action.INSTRUCT, Action.TURN) else None

    @property
    def waiting_messages(self) -> tuple[str, ...]:
        """The messages that no instruction holds yet."""
        return () if self.action is Action.TURN else self.messages

    @property
    def asked_agent(self) -> AgentSpec | None:
        """The agent that the run's action starts, if it starts one."""
        spec = self.spec
        return {Action.PLAN: spec.architect, Action.TURN: spec.executor, Action.AUDIT: spec.auditor}.get(
            self.action
        )

    @property
    def budget_used(self) -> float:
        return (self.usage.cost_usd or 0) + self.rivals_cost

    @property
    def time_left(self) -> float:
        return self.limits.max_time - self.elapsed

    @property
    def has_first_tests(self) -> bool:
        """True if the last proof also ran the test command that the work gives to a project that had none."""
        return bool(self.verdict and len(self.verdict.checks) > len(self.spec.policy.checks))

    @property
    def on_last_step(self) -> bool:
        return self.step >= len(self.steps) - 1


class PullRequest(Frozen):
    url: str
    number: int
    head: str  # The run's commit when it was pushed.
    pushed: str  # The commit on the remote, which differs after a squash.
    seen: tuple[str, ...] = ()  # The comments that a follow-up has taken.
    # As they were chosen, so that the next push is made in the same way.
    squash: bool | None = None
    message: str | None = None


class Run(WithDerivedFields):
    """A run as people and programs see it."""

    id: str
    goal: str
    phase: Phase
    owner: Role
    reason: Reason | None
    # The cause and its remedies, in words for a terminal.
    detail: str | None
    cause: Cause | None = None
    iteration: int
    base: str
    head: str
    branch: str
    notes_dir: str
    cost_usd: float | None
    verdict: Verdict | None  # On `head`, and null while that has not been checked.
    report: RunReport | None = None  # The agent's word.
    repo: str
    member_repos: tuple[str, ...] = ()
    agent: str
    project_id: str | None
    action: Action | None
    limits: Limits
    seconds: float
    usage: Usage
    steps: tuple[str, ...]
    step: int
    updated_at: float
    # Whether a live process is working on it.
    is_held: bool = False
    accepted_into: str | None = None
    reverted_as: str | None = None  # The commit of that branch that took the work out again.
    auto_land: AutoLanding | None = None  # Null until it is done, and with no `[auto_land]`.
    needs: tuple[str, ...] = ()
    discarded: bool = False
    base_branch: str | None = None
    follows: str | None = None
    issue: str | None = None
    session_id: str | None = None  # Of the chat that it was started from.
    left_out: tuple[str, ...] = ()  # Paths with uncommitted changes that it started without; at most 100.
    squash: bool = False
    pull_request: str | None = None
    # Why the agent changed tests or disputes a finding, in its own words.
    agent_reason: str | None = None
    # Files that the agent left in its notes. Unlike those of claims, Gema0 did not make them.
    attachments: tuple[Attachment, ...] = ()
    # From a person, and not yet given to the agent.
    waiting_messages: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()  # Those that it was given. They add to the goal.
    receipts: int = 0
    has_preview: bool = False  # Whether its rules say how to start the application.
    turns: Turns = ()
    fallback: tuple[str, ...] = ()
    # The other runs of its race. They have neither of these two fields filled in.
    rivals: "tuple[Run, ...]" = ()
    race: Race | None = None

    @property
    def repos(self) -> tuple[str, ...]:
        return self.member_repos or (self.repo,)

    @derived_field
    def is_answered(self) -> bool:
        """True if it is done with no change and no verdict. The summary of its report is the answer."""
        return self.phase is Phase.DONE and self.verdict is None

    @derived_field
    def is_unchecked(self) -> bool:
        """True if its head holds work that no proof has judged."""
        return self.verdict is None and self.head != self.base and self.phase is not Phase.DONE

    @derived_field
    def overview(self) -> Overview:
        """What stands before and after the verdict's evidence, worded for people."""
        return overview(self.report, self.verdict, self.attachments, is_answer=self.is_answered)

    @derived_field
    def standing(self) -> RunStanding:
        return standing_of(self)

    @classmethod
    def of(cls, state: RunState) -> "Run":
        spec = state.spec
        return cls(
            **{name: getattr(spec, name) for name in _SHOWN_OF_SPEC},
            **{name: getattr(state, name) for name in _SHOWN_AS_IS},
            detail=advice.for_run(state.cause, state.id) if state.cause else None,
            cost_usd=state.usage.cost_usd,
            report=state.whole_report,
            agent=spec.executor.name,
            has_preview=bool(spec.policy.preview),
            fallback=tuple(each.executor.name for each in spec.fallback),
            agent_reason=(state.report and state.report.reason) or None,
            verdict=state.verdict_on_head,
            messages=state.earlier_messages + (() if state.waiting_messages else state.messages),
            action=state.pending,
            seconds=round(state.elapsed, 3),
            updated_at=state.clock,
        )


_SHOWN_OF_SPEC = (
    *("goal", "base", "branch", "notes_dir", "repo", "member_repos", "project_id", "needs"),
    *("base_branch", "follows", "issue", "squash", "left_out"),
)
_SHOWN_AS_IS = (
    *("id", "phase", "owner", "reason", "cause", "iteration", "head", "waiting_messages"),
    *("limits", "usage", "steps", "step", "turns", "attachments"),
)
