"""Why a run, a plan or a task waits, and what a person can do about it. Code branches on these, never on words."""

from enum import StrEnum
from typing import Self

from gema0.core.frozen import WithDerivedFields, derived_field
from gema0.core.text import counted, format_duration


class Reason(StrEnum):
    """A coarse name for a cause, which is only shown. Code branches on `CauseKind`."""

    heading: str

    def __new__(cls, name: str, heading: str = "") -> Self:
        reason = str.__new__(cls, name)
        reason._value_, reason.heading = name, heading
        return reason

    MAX_ITERATIONS = "max_iterations", "Out of iterations"
    MAX_TIME = "max_time", "Out of time"
    MAX_COST = "max_cost", "Cost limit reached"
    NO_PROGRESS = "no_progress", "No progress"
    AGENT_BLOCKED = "agent_blocked", "The agent has a question"
    AGENT_FAILED = "agent_failed", "The agent failed"
    TIMEOUT = "timeout", "The turn timed out"
    NEEDS_APPROVAL = "needs_approval", "Needs approval"
    HANDOFF_BLOCK = "handoff_block", "Held by HANDOFF_BLOCK.md"
    AUTONOMY_OFF = "autonomy_off", "Autonomy is off"
    DELIVERY_FAILED = "delivery_failed", "Delivery failed"
    SETUP_FAILED = "setup_failed", "Setup failed"
    MERGE_CONFLICT = "merge_conflict", "Merge conflict"
    ILLEGAL_TRANSITION = "illegal_transition", "Illegal transition"
    STOPPED = "stopped", "Stopped"
    INTERNAL_ERROR = "internal_error", "Gema0 failed"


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


# fmt: off
class CauseKind(StrEnum):
    """A member is its name in JSON, its reason, its usual remedy, and its message unless its text says all."""

    reason: Reason
    remedy: Remedy
    template: str

    def __new__(cls, name: str, reason: Reason = Reason.STOPPED, remedy: Remedy = Remedy.RESUME, template: str = "{text}") -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.reason, kind.remedy, kind.template = name, reason, remedy, template
        return kind

    MAX_ITERATIONS = "max_iterations", Reason.MAX_ITERATIONS, Remedy.GRANT_ITERATIONS, "The work is not proven after {iterations}."
    MAX_TIME = "max_time", Reason.MAX_TIME, Remedy.GRANT_TIME, "The run has used its {duration}."
    MAX_COST = "max_cost", Reason.MAX_COST, Remedy.GRANT_COST, "The run has cost ${used:.2f} of the ${limit:.2f} allowed."
    RATE_LIMIT = "rate_limit", Reason.MAX_TIME, Remedy.GRANT_TIME, "The agent is rate-limited for {duration}, past the run's time limit."
    NO_PROGRESS = "no_progress", Reason.NO_PROGRESS, Remedy.HINT
    AGENT_QUESTION = "agent_question", Reason.AGENT_BLOCKED, Remedy.ANSWER, 'The agent says: "{text}"'
    AGENT_FAILED = "agent_failed", Reason.AGENT_FAILED, Remedy.RETRY
    TIMEOUT = "timeout", Reason.TIMEOUT, Remedy.RESUME, "{text} Its work so far is on the branch."
    NEEDS_APPROVAL = "needs_approval", Reason.NEEDS_APPROVAL, Remedy.APPROVE, "This needs approval: {text}.{quoted}"
    DISPUTED = "disputed", Reason.NEEDS_APPROVAL, Remedy.APPROVE_BY_KEY, "The agent and the auditor disagree about {text}, so you decide.{quoted}"
    CONTRADICTS_GOAL = "contradicts_goal", Reason.NEEDS_APPROVAL, Remedy.APPROVE_BY_KEY, "The auditor says that a test contradicts the goal, so no honest code can meet both. {text}"
    HANDOFF_BLOCK = "handoff_block", Reason.HANDOFF_BLOCK, Remedy.DELETE_BLOCK_FILE, '{path} says: "{text}"'
    KILL_SWITCH = "kill_switch", Reason.AUTONOMY_OFF, Remedy.SWITCH_ON, "Autonomy is switched off{on_machine}."
    AUTONOMY_VARIABLE = "autonomy_variable", Reason.AUTONOMY_OFF, Remedy.UNSET_VARIABLE, "Autonomy is switched off{on_machine} by GEMA0_AUTONOMY=off."
    DELIVERY_FAILED = "delivery_failed", Reason.DELIVERY_FAILED, Remedy.CHECK_EDITOR
    SETUP_FAILED = "setup_failed", Reason.SETUP_FAILED, Remedy.RETRY
    CANNOT_CHECK = "cannot_check", Reason.SETUP_FAILED, Remedy.RETRY
    REPOSITORY_MISSING = "repository_missing", Reason.SETUP_FAILED, Remedy.RELOCATE, "The repository {path} has been moved or deleted."
    MERGE_CONFLICT = "merge_conflict", Reason.MERGE_CONFLICT, Remedy.HINT
    ILLEGAL_TRANSITION = "illegal_transition", Reason.ILLEGAL_TRANSITION, Remedy.RESUME, "{text} Nothing was changed."
    INTERNAL_ERROR = "internal_error", Reason.INTERNAL_ERROR, Remedy.RETRY, "Gema0 failed, and the work so far is kept: {text}"
    STOPPED = "stopped", Reason.STOPPED, Remedy.RESUME, "A person stopped the run."
    INTERRUPTED = "interrupted", Reason.STOPPED, Remedy.RESUME, "The run was interrupted."
    PUSH_CLEARED = "push_cleared", Reason.STOPPED, Remedy.RESUME, "Its push was cleared from the queue."
    # Of runs that belong to a plan or to a runner.
    PLAN_HALTED = "plan_halted", Reason.STOPPED, Remedy.RESUME, "The plan was halted.{explained}"
    WORK_DISCARDED = "work_discarded", Reason.STOPPED, Remedy.RESET_ITEM, "Its work was discarded."
    AWAITS_ITEMS = "awaits_items", Reason.STOPPED, Remedy.RUN_PLAN, "It waits for {text}."
    ITEM_CHANGED = "item_changed", Reason.STOPPED, Remedy.RESUME, "Its plan item was changed."
    RUNNER_ENDED = "runner_ended", Reason.STOPPED, Remedy.RESUME, "The runner was ended."
    TASK_LIST_UNTRUSTED = "task_list_untrusted", Reason.STOPPED, Remedy.RESUME
    TASK_WITHDRAWN = "task_withdrawn", Reason.STOPPED, Remedy.RESUME, "Its task was cancelled, or another runner has it now."
    ISSUE_WITHDRAWN = "issue_withdrawn", Reason.STOPPED, Remedy.RESUME, "Its issue was closed, or has lost its label."
    LABEL_STOPPED = "label_stopped", Reason.STOPPED, Remedy.RESUME, "A person stopped the plan. It goes on when its label is imported again."
    # Of plans and their items.
    AWAITS_LABEL = "awaits_label", Reason.STOPPED, Remedy.RUN_PLAN, "It waits for a server to start it, within its label's daily limit."
    PLAN_STOPPED = "plan_stopped", Reason.STOPPED, Remedy.RUN_PLAN, "A person stopped the plan."
    PLAN_MAX_TIME = "plan_max_time", Reason.MAX_TIME, Remedy.RUN_PLAN, "The plan has used its {duration}."
    PLAN_MAX_COST = "plan_max_cost", Reason.MAX_COST, Remedy.RUN_PLAN, "The plan has cost ${used:.2f} of the ${limit:.2f} allowed."
    BLOCKED_OUTSIDE_PLAN = "blocked_outside_plan", Reason.STOPPED, Remedy.RESET_ITEM, "It was marked as blocked."
    PLAN_NOT_RUNNING = "plan_not_running", Reason.STOPPED, Remedy.RUN_PLAN, "It waits for the plan to be run."
    AWAITS_PLACE = "awaits_place", Reason.STOPPED, Remedy.RUN_PLAN, "It waits for its turn."
    AWAITS_PLAN = "awaits_plan", Reason.STOPPED, Remedy.RUN_PLAN, "Its run is done, and waits for the plan to merge it."
# fmt: on


# A pause says nothing about the work, so the work goes on by itself once its cause is gone.
PAUSES = frozenset(
    {
        *(CauseKind.KILL_SWITCH, CauseKind.AUTONOMY_VARIABLE, CauseKind.HANDOFF_BLOCK),
        *(CauseKind.PLAN_HALTED, CauseKind.WORK_DISCARDED, CauseKind.AWAITS_ITEMS),
        *(CauseKind.RUNNER_ENDED, CauseKind.TASK_LIST_UNTRUSTED),
    }
)
OUT_OF_TIME = (CauseKind.MAX_TIME, CauseKind.RATE_LIMIT)
AWAITS_APPROVAL = (CauseKind.NEEDS_APPROVAL, CauseKind.DISPUTED, CauseKind.CONTRADICTS_GOAL)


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
        return cls(kind=kind, text=text, path=path, used=used, limit=limit, remedies=(kind.remedy,))

    @property
    def reason(self) -> Reason:
        return self.kind.reason

    @property
    def is_pause(self) -> bool:
        return self.kind in PAUSES

    @derived_field
    def message(self) -> str:
        """The cause in plain words, with no command."""
        return self.kind.template.format(
            **vars(self),
            iterations=counted(int(self.used), "iteration"),
            duration=format_duration(self.limit),
            quoted=f' The agent says: "{self.quote}"' if self.quote else "",
            explained=f" {self.text}" if self.text else "",
            on_machine=f" on {self.text}" if self.text else "",
        )
