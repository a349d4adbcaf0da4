"""Agents that were set up through the API, beside those in configuration files."""

from sqlalchemy import Connection, delete, select

from gema0.core.agent import AgentSpec
from gema0.store import schema
from gema0.store.schema import key, required, table
from gema0.store.vault import Vault

agents = table("agents", key("name"), required("spec"))


def stored(tx: Connection) -> dict[str, AgentSpec]:
    rows = tx.execute(select(agents).order_by(agents.c.name))
    return {row.name: AgentSpec.model_validate_json(row.spec) for row in rows}


def put(tx: Connection, spec: AgentSpec) -> None:
    schema.put(tx, agents, name=spec.name, spec=spec.model_dump_json())


def remove(tx: Connection, name: str) -> None:
    tx.execute(delete(agents).where(agents.c.name == name))


def key_name(agent: str) -> str:
    return f"agent/{agent}"


def key_of(tx: Connection, vault: Vault, spec: AgentSpec) -> str | None:
    """Returns the key that was stored for this very agent, and not for another of the same name."""
    owner = stored(tx).get(spec.name)
    is_same = owner and all(
        getattr(owner, name) == getattr(spec, name) for name in ("command", "base_url", "model")
    )
    return vault.get(tx, key_name(spec.name)) if is_same else None
