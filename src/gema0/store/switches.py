"""Settings that a person flips while Gema0 runs."""

from sqlalchemy import Boolean, Column, Connection, Table, Text, delete, insert, select

from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import metadata

TOPIC = "switches"
AUTONOMY = "autonomy"

switches = Table(
    "switches", metadata, Column("name", Text, primary_key=True), Column("enabled", Boolean, nullable=False)
)


def is_on(tx: Connection, name: str) -> bool:
    """True unless the switch has been turned off."""
    return tx.scalar(select(switches.c.enabled).where(switches.c.name == name)) is not False


def turn(tx: Connection, name: str, enabled: bool) -> None:
    tx.execute(delete(switches).where(switches.c.name == name))
    tx.execute(insert(switches).values(name=name, enabled=enabled))
    publish_on_commit(tx, TOPIC)
