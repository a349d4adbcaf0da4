"""Hands a session's work to a run: what was decided in it, and the edits that are not committed yet."""

from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from sqlalchemy import Connection

from gema0.agents import kinds
from gema0.agents.dialog import DialogContext, DialogHistory, Utterance
from gema0.core.accounts import User
from gema0.core.agent import Failed, Finished, Outcome, RateLimited
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.options import Place, given_in
from gema0.core.run import Run, RunState
from gema0.core.session import Message, Session
from gema0.core.text import clip, fenced, is_blank, printable
from gema0.service.accounts import access, agents
from gema0.service.installation import Installation
from gema0.service.runs import runs
from gema0.service.sessions import interruptions
from gema0.service.sessions.agent_setup import exec_env_for, said_in
from gema0.store.projects import plan
from gema0.store.sessions import messages
from gema0.workspace import clock

_ROOM, _LONGEST_ANSWER = 20_000, 3000
_PATIENCE = 120.0
_DRAFT = (
    "Write the goal for another agent, which will do the work that this dialog has settled on, and has not read it. "
    "Begin with one short line that says what to do. Then list each decision and constraint that still holds. "
    "Leave out what was rejected or overruled, and invent nothing. Reply with the goal alone, and use no tool."
)


class DraftGoal(Frozen):
    goal: str
    # Why the agent drafted none. The goal is then the person's own messages.
    problem: str | None = None


async def start_run(app: Installation, caller: User, session_id: str, options: runs.RunOptions) -> Run:
    session = await app.db.read(access.session, caller, session_id, "edit")
    project_id = _project_of(session)
    item = await app.db.read(plan.first, plan.c.id == options.plan_item_id)
    agent = given_in(options, Place.API).get("agent") or (item.agent if item else None) or session.agent
    said = await app.db.read(said_in, session_id)
    background = (
        "The run was started from this chat. What the user decided in it holds, unless the goal says otherwise."
        f"\n\n{fenced(_retold(said))}"
    )
    also = partial(show_run, caller, session_id)
    run = await runs.create(
        app, caller, project_id, options.replace(agent=agent), background=background * bool(said), also=also
    )
    return run.replace(session_id=session_id)


def show_run(caller: User, session_id: str, tx: Connection, run: RunState) -> None:
    """Adds the run to the session's messages."""
    message = Message(session_id=session_id, role="run", text=run.spec.goal, run_id=run.id)
    interruptions.emit_message(tx, access.session(tx, caller, session_id, "edit"), messages.add(tx, message))


async def draft_goal(app: Installation, caller: User, session_id: str) -> DraftGoal:
    session = await app.db.read(access.session, caller, session_id, "edit")
    if not (said := await app.db.read(said_in, session_id)):
        return DraftGoal(goal="")
    match await _agents_draft(app, session, said):
        case Finished(message=goal, cut_short=False) if not is_blank(goal):
            return DraftGoal(goal=await app.mask(printable(goal).strip()))
        case Failed(detail=detail) | RateLimited(detail=detail) if detail:
            problem = await app.mask(printable(detail))
        case _:
            problem = "The agent gave no whole answer."
    own_words = "\n\n".join(each.text for each in said if each.speaker == "user")
    return DraftGoal(goal=clip(own_words, _ROOM), problem=problem)


async def _agents_draft(app: Installation, session: Session, said: Sequence[Utterance]) -> Outcome:
    """Asks the session's agent in a dialog of its own, which has no workspace and is thrown away."""

    async def no_workspace() -> None:
        return None

    try:
        spec = await agents.for_dialog(app, session.agent)
        empty_dir = await exec_env_for(app, session, None, spec)
        context = DialogContext(no_workspace, lambda _: None, lambda _: None, "plan", empty_dir=empty_dir)
        dialog = kinds.open_dialog(spec, DialogHistory(said), key=await app.runtime.key_of(spec))
        async with aclosing(dialog), clock.timeout(_PATIENCE):
            return await dialog.condense(_DRAFT, context)
    except InputError as error:
        return Failed(detail=str(error))
    except TimeoutError:
        return Failed(detail="The agent did not answer within two minutes.")


def _retold(said: Sequence[Utterance]) -> str:
    """The dialog in short. The person's words come first, and the agent's newest fill what room is left."""
    room, lines = _ROOM - sum(len(each.text) for each in said if each.speaker == "user"), list[str]()
    for each in reversed(said):
        text = each.text if each.speaker == "user" else clip(each.text, _LONGEST_ANSWER)
        if each.speaker == "user" or (room := room - len(text)) >= 0:
            lines.append(f"{each.speaker}: {text.strip()}")
    return clip("\n\n".join(reversed(lines)), 2 * _ROOM)


def _project_of(session: Session) -> str:
    if session.project_id is None:
        raise InputError(
            "A run needs a repository. Attach this session to a project first.", code="WORKSPACE_NOT_SET"
        )
    return session.project_id
