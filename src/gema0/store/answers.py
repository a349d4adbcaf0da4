"""The answers to requests that carried an idempotency key."""

from sqlalchemy import Connection, Double, delete, select, update

from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import add_digest, key, optional, required, table

TOPIC = "answers"
_KEPT_SECONDS = 86400

# `sealed` is null while the request is carried out.
answers = table("answers", key("digest"), required("at", Double, index=True), optional("sealed"))


def claim(tx: Connection, digest: str) -> bool:
    """Claims a request's digest. Returns False if an earlier request has claimed it."""
    return add_digest(tx, answers, digest, _KEPT_SECONDS)


def get(tx: Connection, digest: str) -> str | None:
    sealed: str | None = tx.scalar(select(answers.c.sealed).where(answers.c.digest == digest))
    return sealed


def settle(tx: Connection, digest: str, sealed: str | None) -> None:
    """Stores the answer to a request. With none, the claim is dropped and the request may be tried again."""
    statement = update(answers).values(sealed=sealed) if sealed else delete(answers)
    tx.execute(statement.where(answers.c.digest == digest))
    publish_on_commit(tx, TOPIC)
