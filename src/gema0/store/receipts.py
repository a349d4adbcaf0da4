"""The signed receipts of runs. One that is followed up has several, numbered from 1."""

from sqlalchemy import Connection, Integer, func, insert, select

from gema0.store.schema import key, link, required, table

receipts = table(
    "run_receipts", link("run_id", "runs", primary_key=True), key("number", Integer), required("document")
)
_c = receipts.c


def get(tx: Connection, run_id: str, number: int | None = None) -> str | None:
    """Returns a run's receipt of that number, or the newest."""
    query = select(_c.document).where(_c.run_id == run_id, *([_c.number == number] if number else []))
    document: str | None = tx.scalar(query.order_by(_c.number.desc()).limit(1))
    return document


def count(tx: Connection, run_id: str) -> int:
    return tx.scalar(select(func.count()).where(_c.run_id == run_id)) or 0


def add(tx: Connection, run_id: str, document: str) -> None:
    tx.execute(insert(receipts).values(run_id=run_id, number=count(tx, run_id) + 1, document=document))
