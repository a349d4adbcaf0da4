import time

from sqlalchemy import ColumnElement, Connection, Double, cast, extract, func, literal


def now(tx: Connection) -> ColumnElement[float]:
    """The database's time, on which machines agree whatever their own clocks say."""
    if tx.dialect.name == "sqlite":
        return literal(time.time())
    return cast(extract("epoch", func.clock_timestamp()), Double)
