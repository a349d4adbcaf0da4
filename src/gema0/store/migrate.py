"""Brings a database up to this program's schema. Revisions are numbered: 0001, 0002 and so on."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from gema0.core.errors import InputError

SCRIPTS = Path(__file__).parent / "migrations"


def is_behind(tx: Connection) -> bool:
    """Answers without Alembic, which takes half a second to import."""
    newest = max(script.name[:4] for script in (SCRIPTS / "versions").glob("[0-9]*.py"))
    stored = ""
    if inspect(tx).has_table("alembic_version"):
        stored = tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() or ""
    if stored > newest:
        raise InputError(
            f"The database is at revision {stored}, and this Gema0 knows only up to {newest}. Upgrade Gema0."
        )
    return stored < newest


def upgrade(tx: Connection) -> None:
    """Runs in a write transaction, so of several processes one migrates and the others find it done."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
