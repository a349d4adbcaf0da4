"""A run: what was asked, which never changes, and how far it has come."""

from enum import StrEnum

from gema0.core.agent import AgentSpec, Outcome, Usage
from gema0.core.frozen import Frozen
from gema0.core.limits import Limits
from gema0.core.notify import Notify
from gema0.core.phases import OWNER, Phase, Reason, Role
from gema0.core.policy import Policy
from gema0.core.report import Report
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


class Origin(Frozen):
    """The git remote through which a run's code travels between workers."""

    url: str
    ssh_key_id: str | None = None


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
    invariants: tuple[str, ...] = ()
    # What every agent should know besides the goal, such as a project's recent work.
    background: str = ""
    in_place: bool = False
    # Why there is no sandbox, or None when there is one.
    unconfined: str | None = None
    # The user's commit under `base`, when that holds their uncommitted changes.
    dirty_on: str | None = None
    project_id: str | None = None
    # The plan item whose status follows this run.
    plan_item_id: str | None = None
    # The goal is the text of 10_step_current.md, so that file is the person's and is left alone.
    step_by_hand: bool = False
    notify: Notify = Notify()
    # The repositories of a run that has several. Its `repo` is then their combination.
    spans: tuple[str, ...] = ()
    # The labels that a worker must have. With an origin, a worker needs none of the folders above.
    needs: tuple[str, ...] = ()
    origin: Origin | None = None

    @property
    def branch(self) -> str:
        return f"gema0/{self.id}"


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


class RunState(Frozen):
    spec: RunSpec
    limits: Limits  # Those of the spec, until a person grants more.
    head: str
    # What the head is judged against: the base, with the architect's acceptance tests if there are any.
    proof_base: str
    clock: float  # When the last event happened.

    phase: Phase = Phase.PLANNING
    action: Action = Action.PREPARE  # For a blocked run, where it will go on.
    reason: Reason | None = None
    detail: str | None = None
    iteration: int = 0
    elapsed: float = 0  # Seconds of work; time spent blocked does not count.
    usage: Usage = Usage()
    not_before: float = 0
    rate_limits: int = 0

    steps: tuple[str, ...] = ()
    step: int = 0
    baseline: Verdict | None = None
    instruction: str = ""
    messages: tuple[str, ...] = ()  # From a person, for the executor's next turn.
    stale_report: str | None = None  # Identifies a report file that answers an earlier instruction.

    outcome: Outcome | None = None
    report: Report | None = None
    report_problem: str | None = None
    tree: str | None = None
    judged_tree: str | None = None
    verdict: Verdict | None = None
    advice: str = ""
    vetoed: bool = False
    asked_for_test: bool = False
    contested: tuple[str, ...] = ()  # Keys of the test changes that the executor was last told of.
    approved: tuple[str, ...] = ()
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
    def pending(self) -> Action | None:
        return None if self.phase in (Phase.BLOCKED, Phase.DONE) else self.action

    @property
    def time_left(self) -> float:
        return self.limits.max_time - self.elapsed

    @property
    def on_last_step(self) -> bool:
        return self.step >= len(self.steps) - 1


class Run(Frozen):
    """A run as people and programs see it."""

    id: str
    goal: str
    phase: Phase
    owner: Role
    reason: Reason | None
    detail: str | None
    iteration: int
    base: str
    head: str
    branch: str
    notes_dir: str
    cost_usd: float | None
    verdict: Verdict | None
    repo: str
    spans: tuple[str, ...] = ()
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
    needs: tuple[str, ...] = ()

    @classmethod
    def of(cls, state: RunState) -> "Run":
        spec = state.spec
        return cls(
            **{
                name: getattr(spec, name)
                for name in ("goal", "base", "branch", "notes_dir", "repo", "spans", "project_id", "needs")
            },
            **{name: getattr(state, name) for name in _SHOWN_AS_IS},
            cost_usd=state.usage.cost_usd,
            agent=spec.executor.name,
            action=state.pending,
            seconds=round(state.elapsed, 3),
            updated_at=state.clock,
        )


_SHOWN_AS_IS = (
    *("id", "phase", "owner", "reason", "detail", "iteration", "head", "verdict"),
    *("limits", "usage", "steps", "step"),
)
