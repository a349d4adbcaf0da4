"""Brings a database up to this program's schema. Revisions are numbered, from the first release's 0008."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from gema0.core.errors import InputError

SCRIPTS = Path(__file__).parent / "migrations"


def revision(tx: Connection) -> str:
    """Returns the database's revision, or "" for a new one. It avoids Alembic, which is slow to import."""
    if not inspect(tx).has_table("alembic_version"):
        return ""
    return tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or ""


def is_behind(tx: Connection) -> bool:
    return is_older(revision(tx), "The database")


def is_older(stored: str, what: str) -> bool:
    newest = max(script.name[:4] for script in (SCRIPTS / "versions").glob("[0-9]*.py"))
    if stored > newest:
        raise InputError(
            f"{what} is at revision {stored}, and this Gema0 knows only up to {newest}. Upgrade Gema0."
        )
    return stored < newest


def upgrade(tx: Connection, to: str = "head") -> None:
    """Runs in a write transaction, so of several processes one migrates and the others find it done."""
    if tx.dialect.name == "postgresql":
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, to)
