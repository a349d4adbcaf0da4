"""When each rate-limited agent can work again, so that later runs go straight to their fallback."""

import hashlib
import json
from collections.abc import Iterable

from sqlalchemy import Connection, Double, delete, select

from gema0.core.agent import AgentSpec
from gema0.store import schema
from gema0.store.schema import key, required, table

agent_limits = table("agent_limits", key("agent"), required("resets_at", Double))
_c = agent_limits.c


def resets_at(tx: Connection, home: str, agent: AgentSpec) -> float:
    return tx.scalar(select(_c.resets_at).where(_c.agent == _key(home, agent))) or 0


def remember(tx: Connection, home: str, agent: AgentSpec, until: float) -> None:
    schema.put(tx, agent_limits, agent=_key(home, agent), resets_at=until)


def forget(tx: Connection, home: str, agents: Iterable[AgentSpec]) -> None:
    tx.execute(delete(agent_limits).where(_c.agent.in_([_key(home, agent) for agent in agents])))


def _key(home: str, agent: AgentSpec) -> str:
    """Returns the key for an agent's rate limit. A limit belongs to a login, and each machine has its own."""
    parts = [home, agent.name, agent.command, agent.model, agent.base_url, agent.api_key_env]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
