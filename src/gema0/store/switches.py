"""Settings that a person flips while Gema0 runs."""

from sqlalchemy import Boolean, Connection, select

from gema0.store import schema
from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import key, required, table

TOPIC = "switches"
AUTONOMY = "autonomy"

switches = table("switches", key("name"), required("enabled", Boolean))


def is_on(tx: Connection, name: str) -> bool:
    """True unless the switch has been turned off."""
    return tx.scalar(select(switches.c.enabled).where(switches.c.name == name)) is not False


def turn(tx: Connection, name: str, enabled: bool) -> None:
    schema.put(tx, switches, name=name, enabled=enabled)
    publish_on_commit(tx, TOPIC)
