"""Gives plan items their claims, and each run its executor's word on the whole change."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("plan_items", sa.Column("claims", sa.JSON, nullable=False, server_default="[]"))
    runs, connection = sa.table("runs", sa.column("id"), sa.column("state")), op.get_bind()
    for key in connection.scalars(sa.select(runs.c.id)).all():
        state = json.loads(connection.scalars(sa.select(runs.c.state).where(runs.c.id == key)).one())
        state["asked_for_evidence"] = state.pop("asked_for_test", False)
        if state.get("report"):
            state["whole_report"] = {"summary": state["report"]["summary"]}
        connection.execute(runs.update().where(runs.c.id == key).values(state=json.dumps(state)))
