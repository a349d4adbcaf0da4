"""What a session's agent starts with: the dialog so far, and the place in which it runs."""

from sqlalchemy import Connection

from gema0.agents.dialog import Utterance
from gema0.core.agent import AgentSpec
from gema0.core.project import Project
from gema0.core.session import Message, Session
from gema0.service.installation import Installation
from gema0.service.projects import workspaces
from gema0.store.sessions import messages
from gema0.workspace.process import ExecEnv

_RETOLD_MESSAGES = 200


def spoken_in(tx: Connection, session_id: str) -> list[Message]:
    """Returns the latest messages of the user and the agent, oldest first."""
    where = messages.c.session_id == session_id, messages.c.role.in_(("user", "agent"))
    return messages.all(tx, *where, newest_first=True, limit=_RETOLD_MESSAGES)[::-1]


def said_in(tx: Connection, session_id: str) -> list[Utterance]:
    return [utterance(message) for message in spoken_in(tx, session_id)]


def utterance(message: Message) -> Utterance:
    return Utterance("user" if message.role == "user" else "agent", message.text)


async def exec_env_for(
    app: Installation, session: Session, project: Project | None, spec: AgentSpec
) -> ExecEnv:
    """The project's workspace, or with no project an empty folder."""
    folder = workspaces.folder_of(project) if project else workspaces.empty_dir(app, session.id)
    exec_env = await workspaces.exec_env_in(app, folder, session.id, spec.pass_env)
    return exec_env.with_env(spec.key_variables(await app.runtime.key_of(spec)))
