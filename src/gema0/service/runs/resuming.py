"""Checks a person's request to go on with a run, and adds their changes of its rules."""

from dataclasses import replace
from pathlib import Path

from gema0.agents import presets
from gema0.core import approvals
from gema0.core.agent import AgentSpec
from gema0.core.errors import ConflictError, InputError
from gema0.core.events import Amendment, Resumed
from gema0.core.phases import Phase
from gema0.core.policy import Policy
from gema0.core.run import RunSpec, RunState
from gema0.core.text import format_duration, is_blank, one_line, printable
from gema0.core.worker import AGENT
from gema0.loop.trees import Trees
from gema0.service import rules
from gema0.service.config import Layer, added_to
from gema0.service.installation import Installation
from gema0.service.runs import in_plans, remembering, roles
from gema0.store import auto_landings, runs
from gema0.workspace.combined import open_any

LONGEST_MESSAGE = 50_000


def valid_message(text: str | None) -> str | None:
    """Returns a message as it is stored. None is no message; a blank one would spend a turn on nothing."""
    if text is None:
        return None
    if len(text) > LONGEST_MESSAGE:
        raise InputError(f"The message is longer than {LONGEST_MESSAGE} characters. Shorten it.")
    if is_blank(text):
        raise InputError("The message is blank. Say what the agent should do.", field="message")
    return printable(text).strip()


async def validated(app: Installation, request: Resumed, changes: Layer, run: RunState) -> Resumed:
    """Validates a resume for the run's holder. `changes` may set the agent, and any rule of the proof."""
    await refuse_discarded(app, run.id)
    await in_plans.refuse_ignored(app, run)
    _check_approval(run, request)
    check_limits(run, request)
    if run.phase is Phase.DONE and Path(run.spec.repo).is_dir():
        await refuse_checked_out(run.spec)
    message = valid_message(request.message)
    await in_plans.restore_checkout(app, run)
    amendment = await _amendment(app, run, changes) if changes else None
    if request.remember:
        await refuse_checked_out(run.spec)  # The holder would, but only after the project is made.
        stored = await app.db.read(runs.get, run.id)
        await app.db.write(remembering.provide_project, app, stored.spec)
    return replace(request, message=message and await app.mask(message), amendment=amendment)


def check_limits(run: RunState, request: Resumed) -> None:
    if request.max_iterations is not None and request.max_iterations <= run.iteration:
        raise InputError(
            f"The limit on iterations is a total, and the run has had {run.iteration}. Give a larger one.",
            field="max_iterations",
        )
    if request.max_time is not None and request.max_time <= run.elapsed:
        raise InputError(
            f"The time limit is a total, and the run has had {format_duration(run.elapsed)}. Give more.",
            field="max_time",
        )


async def refuse_discarded(app: Installation, run_id: str) -> None:
    if (await app.db.read(runs.outcome_of, run_id)).discarded_at:
        raise ConflictError(
            f"The run {run_id} was discarded. Bring it back first.",
            advice=f"Use `gema0 discard {run_id} --undo`.",
        )


async def refuse_while_landing(app: Installation, run_id: str) -> None:
    if any(each.has_begun for each in await app.db.read(auto_landings.waiting, run_id)):
        raise ConflictError(
            f"The run {run_id} is landing by itself, or was cut off then, so its work may be out already. "
            "Let that end first.",
            advice=f"Use `gema0 resume {run_id}`, or `gema0 plan run` for an item of a plan.",
        )


async def refuse_checked_out(spec: RunSpec) -> None:
    if spec.branch in await (await open_any(Path(spec.repo))).checked_out_branches():
        raise ConflictError(f"{spec.branch} is checked out, and the run would move it. Switch away first.")


def _check_approval(run: RunState, request: Resumed) -> None:
    found = approvals.covered(run, test_changes=request.approve, keys=request.keys) if run.cause else []
    if stale := set(request.keys) - {finding.key for finding in found}:
        raise ConflictError(
            f'No finding of {run.id} with the key "{one_line(min(stale), 40)}" waits for approval. '
            "The work may have changed since you looked. Look again."
        )
    if request.approve and not found:
        keys = run.cause.keys if run.cause else ()
        remedy = (
            f"Approve its findings by their keys: --approve {' '.join(keys)}"
            if keys
            else "Resume without --approve."
        )
        raise InputError(f"The run {run.id} has no test changes that wait for approval.", advice=remedy)


async def _amendment(app: Installation, run: RunState, changes: Layer) -> Amendment:
    spec, fields, said = run.spec, dict[str, object](), []
    if rules_changed := {key: added_to(old, key, changes[key]) for key, old in spec.policy if key in changes}:
        fields["policy"] = policy = Policy.model_validate(dict(spec.policy) | rules_changed)
        for key in rules_changed:
            value = getattr(policy, key)
            said.append(f"the {key} to {' and '.join(value) if isinstance(value, tuple) else value}")
    fields |= {"may_answer": "no"} if "claims" in changes else {}
    if changes.keys() & {"agent", "agent_command", "model"}:
        executor = await _executor(app, spec, changes)
        fields |= _with_executor(spec, executor)
        said.append(f"the agent to {executor.name}" + (f" ({executor.model})" if "model" in changes else ""))
    if "setup" in changes and (app.home.runs / run.id).exists() and not spec.origin:
        await (await Trees.open(app.runtime, spec)).discard_if_saved(run.head)
    return Amendment(fields, await app.mask(f"Changed {', and '.join(said)}."))


async def _executor(app: Installation, spec: RunSpec, changes: Layer) -> AgentSpec:
    repo = await rules.open_repository(app, spec.repos[0])
    configuration = (await rules.for_repository(app, repo)).replace(
        agent=changes.get("agent"), model=changes.get("model")
    )
    if configuration.agent is None:
        configuration = configuration.replace(
            agent=spec.executor.name, agents={spec.executor.name: spec.executor}
        )
    executor = roles.executor_for(configuration, changes.get("agent_command"))
    if executor.works_in_editor and not spec.in_place:
        raise InputError(
            f"{executor.name} works in your checkout, but this run has a tree of its own. Choose another."
        )
    return executor


def _with_executor(spec: RunSpec, executor: AgentSpec) -> dict[str, object]:
    auditor = roles.automatic_auditor(executor) or spec.auditor if spec.auditor_is_automatic else spec.auditor
    fallback = tuple(each for each in spec.fallback if each.executor.name != executor.name)
    fields: dict[str, object] = {"executor": executor, "auditor": auditor, "fallback": fallback}
    agents = filter(presets.is_preset, spec.replace(**fields).agents)
    needs = {need for need in spec.needs if not need.startswith(AGENT)} | {
        AGENT + agent.name for agent in agents
    }
    return fields | {"needs": tuple(sorted(needs))}
