"""Why a run, a plan or a task waits, and what a person can do about it. Code branches on these, never on words."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Self

from pydantic import computed_field

from gema0.core.frozen import WithDerivedFields
from gema0.core.text import counted, format_duration


class Reason(StrEnum):
    """A coarse name for a cause, which is only shown. Code branches on `CauseKind`."""

    MAX_ITERATIONS = "max_iterations"
    MAX_TIME = "max_time"
    MAX_COST = "max_cost"
    NO_PROGRESS = "no_progress"
    AGENT_BLOCKED = "agent_blocked"
    AGENT_FAILED = "agent_failed"
    TIMEOUT = "timeout"
    NEEDS_APPROVAL = "needs_approval"
    HANDOFF_BLOCK = "handoff_block"
    AUTONOMY_OFF = "autonomy_off"
    DELIVERY_FAILED = "delivery_failed"
    SETUP_FAILED = "setup_failed"
    MERGE_CONFLICT = "merge_conflict"
    ILLEGAL_TRANSITION = "illegal_transition"
    STOPPED = "stopped"
    INTERNAL_ERROR = "internal_error"


class CauseKind(StrEnum):
    MAX_ITERATIONS = "max_iterations"
    MAX_TIME = "max_time"
    MAX_COST = "max_cost"
    RATE_LIMIT = "rate_limit"
    NO_PROGRESS = "no_progress"
    AGENT_QUESTION = "agent_question"
    AGENT_FAILED = "agent_failed"
    TIMEOUT = "timeout"
    NEEDS_APPROVAL = "needs_approval"
    CONTRADICTS_GOAL = "contradicts_goal"
    HANDOFF_BLOCK = "handoff_block"
    KILL_SWITCH = "kill_switch"
    AUTONOMY_VARIABLE = "autonomy_variable"
    DELIVERY_FAILED = "delivery_failed"
    SETUP_FAILED = "setup_failed"
    CANNOT_CHECK = "cannot_check"
    REPOSITORY_MISSING = "repository_missing"
    MERGE_CONFLICT = "merge_conflict"
    ILLEGAL_TRANSITION = "illegal_transition"
    INTERNAL_ERROR = "internal_error"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    PUSH_CLEARED = "push_cleared"
    # Of runs that belong to a plan or to a runner.
    PLAN_HALTED = "plan_halted"
    ITEM_CHANGED = "item_changed"
    RUNNER_ENDED = "runner_ended"
    TASK_LIST_UNTRUSTED = "task_list_untrusted"
    TASK_WITHDRAWN = "task_withdrawn"
    # Of plans and their items.
    PLAN_STOPPED = "plan_stopped"
    PLAN_MAX_TIME = "plan_max_time"
    PLAN_MAX_COST = "plan_max_cost"
    BLOCKED_OUTSIDE_PLAN = "blocked_outside_plan"
    AWAITS_PLAN = "awaits_plan"


class Remedy(StrEnum):
    """What a person can do about a cause. The terminal shows it as a command, and the panel as a control."""

    RESUME = "resume"
    RETRY = "retry"
    GRANT_ITERATIONS = "grant_iterations"
    GRANT_TIME = "grant_time"
    GRANT_COST = "grant_cost"
    HINT = "hint"
    ANSWER = "answer"
    APPROVE = "approve"
    APPROVE_BY_KEY = "approve_by_key"
    DELETE_BLOCK_FILE = "delete_block_file"
    SWITCH_ON = "switch_on"
    UNSET_VARIABLE = "unset_variable"
    CHECK_EDITOR = "check_editor"
    RELOCATE = "relocate"
    TOLERATE_FAILING = "tolerate_failing"
    RUN_PLAN = "run_plan"
    RESET_ITEM = "reset_item"


_K, _R = CauseKind, Remedy
# Each kind's coarser `reason`, and its usual remedy.
_KINDS: Mapping[CauseKind, tuple[Reason, Remedy]] = {
    _K.MAX_ITERATIONS: (Reason.MAX_ITERATIONS, _R.GRANT_ITERATIONS),
    _K.MAX_TIME: (Reason.MAX_TIME, _R.GRANT_TIME),
    _K.MAX_COST: (Reason.MAX_COST, _R.GRANT_COST),
    _K.RATE_LIMIT: (Reason.MAX_TIME, _R.GRANT_TIME),
    _K.NO_PROGRESS: (Reason.NO_PROGRESS, _R.HINT),
    _K.AGENT_QUESTION: (Reason.AGENT_BLOCKED, _R.ANSWER),
    _K.AGENT_FAILED: (Reason.AGENT_FAILED, _R.RETRY),
    _K.TIMEOUT: (Reason.TIMEOUT, _R.RESUME),
    _K.NEEDS_APPROVAL: (Reason.NEEDS_APPROVAL, _R.APPROVE),
    _K.CONTRADICTS_GOAL: (Reason.NEEDS_APPROVAL, _R.APPROVE_BY_KEY),
    _K.HANDOFF_BLOCK: (Reason.HANDOFF_BLOCK, _R.DELETE_BLOCK_FILE),
    _K.KILL_SWITCH: (Reason.AUTONOMY_OFF, _R.SWITCH_ON),
    _K.AUTONOMY_VARIABLE: (Reason.AUTONOMY_OFF, _R.UNSET_VARIABLE),
    _K.DELIVERY_FAILED: (Reason.DELIVERY_FAILED, _R.CHECK_EDITOR),
    _K.SETUP_FAILED: (Reason.SETUP_FAILED, _R.RETRY),
    _K.CANNOT_CHECK: (Reason.SETUP_FAILED, _R.RETRY),
    _K.REPOSITORY_MISSING: (Reason.SETUP_FAILED, _R.RELOCATE),
    _K.MERGE_CONFLICT: (Reason.MERGE_CONFLICT, _R.HINT),
    _K.ILLEGAL_TRANSITION: (Reason.ILLEGAL_TRANSITION, _R.RESUME),
    _K.INTERNAL_ERROR: (Reason.INTERNAL_ERROR, _R.RETRY),
    _K.STOPPED: (Reason.STOPPED, _R.RESUME),
    _K.INTERRUPTED: (Reason.STOPPED, _R.RESUME),
    _K.PUSH_CLEARED: (Reason.STOPPED, _R.RESUME),
    _K.PLAN_HALTED: (Reason.STOPPED, _R.RESUME),
    _K.ITEM_CHANGED: (Reason.STOPPED, _R.RESUME),
    _K.RUNNER_ENDED: (Reason.STOPPED, _R.RESUME),
    _K.TASK_LIST_UNTRUSTED: (Reason.STOPPED, _R.RESUME),
    _K.TASK_WITHDRAWN: (Reason.STOPPED, _R.RESUME),
    _K.PLAN_STOPPED: (Reason.STOPPED, _R.RUN_PLAN),
    _K.PLAN_MAX_TIME: (Reason.MAX_TIME, _R.RUN_PLAN),
    _K.PLAN_MAX_COST: (Reason.MAX_COST, _R.RUN_PLAN),
    _K.BLOCKED_OUTSIDE_PLAN: (Reason.STOPPED, _R.RESET_ITEM),
    _K.AWAITS_PLAN: (Reason.STOPPED, _R.RUN_PLAN),
}

# A pause says nothing about the work, so the work goes on by itself once its cause is gone.
PAUSES = frozenset(
    {
        *(_K.KILL_SWITCH, _K.AUTONOMY_VARIABLE, _K.HANDOFF_BLOCK),
        *(_K.PLAN_HALTED, _K.RUNNER_ENDED, _K.TASK_LIST_UNTRUSTED),
    }
)

OUT_OF_TIME = (_K.MAX_TIME, _K.RATE_LIMIT)
AWAITS_APPROVAL = (_K.NEEDS_APPROVAL, _K.CONTRADICTS_GOAL)

# A kind that is not here is told by its text alone.
_MESSAGES: Mapping[CauseKind, str] = {
    _K.MAX_ITERATIONS: "The work is not proven after {iterations}.",
    _K.MAX_TIME: "The run has used its {duration}.",
    _K.MAX_COST: "The run has cost ${used:.2f} of the ${limit:.2f} allowed.",
    _K.RATE_LIMIT: "The agent is rate-limited for {duration}, past the run's time limit.",
    _K.AGENT_QUESTION: 'The agent says: "{text}"',
    _K.TIMEOUT: "{text} Its work so far is on the branch.",
    _K.NEEDS_APPROVAL: "This needs approval: {text}.{quoted}",
    _K.CONTRADICTS_GOAL: "The auditor says that a test contradicts the goal, so no honest code can meet both. {text}",
    _K.HANDOFF_BLOCK: '{path} says: "{text}"',
    _K.KILL_SWITCH: "Autonomy is switched off{on_machine}.",
    _K.AUTONOMY_VARIABLE: "Autonomy is switched off{on_machine} by GEMA0_AUTONOMY=off.",
    _K.REPOSITORY_MISSING: "The repository {path} has been moved or deleted.",
    _K.ILLEGAL_TRANSITION: "{text} Nothing was changed.",
    _K.INTERNAL_ERROR: "Gema0 failed, and the work so far is kept: {text}",
    _K.STOPPED: "A person stopped the run.",
    _K.INTERRUPTED: "The run was interrupted.",
    _K.PUSH_CLEARED: "Its push was cleared from the queue.",
    _K.PLAN_HALTED: "The plan was halted.",
    _K.ITEM_CHANGED: "Its plan item was changed.",
    _K.RUNNER_ENDED: "The runner was ended.",
    _K.TASK_WITHDRAWN: "Its task was cancelled, or another runner has it now.",
    _K.PLAN_STOPPED: "A person stopped the plan.",
    _K.PLAN_MAX_TIME: "The plan has used its {duration}.",
    _K.PLAN_MAX_COST: "The plan has cost ${used:.2f} of the ${limit:.2f} allowed.",
    _K.BLOCKED_OUTSIDE_PLAN: "It was blocked outside this plan's run.",
    _K.AWAITS_PLAN: "Its run has gone on, and waits for the plan to merge it.",
}


class Cause(WithDerivedFields):
    kind: CauseKind
    # What varies, whole: the agent's question, an error, the names of tests or of a machine.
    text: str = ""
    path: str | None = None
    # Iterations, seconds or dollars.
    used: float = 0
    limit: float = 0
    remedies: tuple[Remedy, ...]
    # For an approval: the agent's own reason, and the keys of the findings.
    quote: str = ""
    keys: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, kind: CauseKind, text: str = "", *, path: str | None = None, used: float = 0, limit: float = 0
    ) -> Self:
        return cls(kind=kind, text=text, path=path, used=used, limit=limit, remedies=(_KINDS[kind][1],))

    @property
    def reason(self) -> Reason:
        return _KINDS[self.kind][0]

    @property
    def is_pause(self) -> bool:
        return self.kind in PAUSES

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        """The cause in plain words, with no command."""
        return _MESSAGES.get(self.kind, "{text}").format(
            **vars(self),
            iterations=counted(int(self.used), "iteration"),
            duration=format_duration(self.limit),
            quoted=f' The agent says: "{self.quote}"' if self.quote else "",
            on_machine=f" on {self.text}" if self.text else "",
        )
