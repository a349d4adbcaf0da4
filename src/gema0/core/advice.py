"""Remedies in words for a terminal. This is the `detail` of a run, a plan item or a task."""

from collections.abc import Mapping

from gema0.core.auto_land import AutoLanding
from gema0.core.causes import Cause, Remedy

_OTHERWISE = "Queued work then goes on by itself; otherwise use `{resume}`."
_ADVICE: Mapping[Remedy, str] = {
    Remedy.RESUME: "Go on with `{resume}`.",
    Remedy.RETRY: "Once that is fixed, go on with `{resume}`.",
    Remedy.GRANT_ITERATIONS: "Allow as many again with `{resume}`, or{where} set a total with --max-iterations.",
    Remedy.GRANT_TIME: "Allow as much again with `{resume}`, or{where} set a total with --max-time.",
    Remedy.GRANT_COST: "Allow as much again with `{resume}`, or{where} set a total with --max-cost.",
    Remedy.HINT: 'Give the agent a hint with `{resume} --message "..."`.',
    Remedy.ANSWER: 'Answer it with `{resume} --message "..."`.',
    Remedy.APPROVE: 'Allow the changed tests with `{resume} --approve`, or refuse with `{resume} --message "..."`.',
    Remedy.APPROVE_BY_KEY: (
        'Overrule that with `{resume} --approve {keys}`, or send the work back with `{resume} --message "..."`.'
    ),
    Remedy.DELETE_BLOCK_FILE: f"Delete that file. {_OTHERWISE}",
    Remedy.SWITCH_ON: f"Run `gema0 autonomy on`. {_OTHERWISE}",
    Remedy.UNSET_VARIABLE: f"Start Gema0 without that variable. {_OTHERWISE}",
    Remedy.CHECK_EDITOR: "Check the editor window, then go on with `{resume}`.",
    Remedy.RELOCATE: "Put it back and use `{resume}`, or{where} give its new place with --repo DIR.",
    Remedy.TOLERATE_FAILING: (
        "The red tests were red before too. If they are beside the goal, start again with --tolerate-failing."
    ),
    Remedy.RUN_PLAN: "Go on with `gema0 plan run`.",
    Remedy.RESET_ITEM: "Set it to todo to have it done.",
}


class TerminalAdvice(str):
    """A line of progress that names a command or a flag. It is printed, but kept out of a run's log."""

    __slots__ = ()


def for_run(cause: Cause, run_id: str) -> str:
    return _worded(cause, f"gema0 resume {run_id}")


def for_proven(run_id: str, landing: AutoLanding | None) -> str:
    """What has become of a run's finished work, and what a person can do next."""
    take = f"Take it with `gema0 accept {run_id}`."
    if landing is None:
        return take
    steps = {"landed": f"To undo that: `gema0 revert {run_id}`.", "held_back": take, "would_land": take}
    return f"{landing.sentence} {steps.get(landing.status, f'See `gema0 status {run_id}`.')}"


def for_plan(cause: Cause) -> str:
    return _worded(cause, "gema0 plan run")


def for_draft(pause: Cause) -> str:
    """Only the remedy, since nothing is queued that could go on by itself."""
    return " ".join(_ADVICE[remedy].removesuffix(f" {_OTHERWISE}") for remedy in pause.remedies)


def for_task(cause: Cause, task_id: str, runner: str | None = None) -> str:
    """Words a task's cause for a terminal. `gema0 task resume` takes no totals, so those are set on the runner."""
    return _worded(cause, f"gema0 task resume {task_id[-6:]}", f" on {runner}" if runner else "")


def _worded(cause: Cause, resume: str, where: str = "") -> str:
    words = {"resume": resume, "where": where, "keys": " ".join(cause.keys)}
    advice = " ".join(_ADVICE[remedy].format(**words) for remedy in cause.remedies)
    return (cause.message + ("\n" if "\n" in cause.message else " ") + advice).rstrip()
