"""The tasks that lists have brought into plans, and the labels and issues that forges have."""

import time

from sqlalchemy import Connection, UniqueConstraint, select

from gema0.core.backlog import Charge, Day, ImportedTask, IssueLabel, LabelledIssue
from gema0.core.plan.state import IssueFacts
from gema0.store import events, leases, runs
from gema0.store.projects import plan
from gema0.store.pubsub import publish_on_commit
from gema0.store.records import Records
from gema0.store.schema import index, link

TOPIC = leases.RELEASE_TOPIC  # An issue also has news when somebody lets go of its run.

imported_tasks = Records(
    "imported_tasks",
    ImportedTask,
    "imported task",
    link("project_id", "projects", index=True),
    link("item_id", "plan_items", "SET NULL", index=True),
)
labels = Records(
    "issue_labels",
    IssueLabel,
    "label",
    link("project_id", "projects", index=True),
    link("user_id", "users", "SET NULL"),
    *leases.columns(),
)
issues = Records(
    "labelled_issues",
    LabelledIssue,
    "issue",
    link("label_id", "issue_labels"),
    link("item_id", "plan_items", "SET NULL"),
    UniqueConstraint("label_id", "number"),
    index("item_id"),
)


def labels_of(tx: Connection, project_id: str) -> list[IssueLabel]:
    return labels.all(tx, labels.c.project_id == project_id)


def issues_of(tx: Connection, label_id: str) -> list[LabelledIssue]:
    return issues.all(tx, issues.c.label_id == label_id)


def active_labels(tx: Connection, project_id: str | None) -> list[IssueLabel]:
    """The labels that are followed, or whose issues are being worked on."""
    taken = select(issues.c.label_id).where(issues.c.state == "taken", issues.c.item_id.is_not(None))
    ours = [labels.c.project_id == project_id] if project_id else []
    return labels.all(tx, labels.c.is_followed | labels.c.id.in_(taken), *ours)


def facts_by_item(tx: Connection, project_id: str) -> dict[str, IssueFacts]:
    query = select(issues.c.item_id, issues.c.state, labels.c.is_followed).join(labels.table)
    rows = tx.execute(query.where(labels.c.project_id == project_id, issues.c.item_id.is_not(None)))
    return {row.item_id: IssueFacts(row.is_followed, row.state == "withdrawn") for row in rows}


def day_of(tx: Connection, label_id: str) -> Day:
    label = labels.get(tx, label_id)
    return Day(label, runs.by_id(tx, [each.run_id for each in label.charges]), time.time())


def announce(tx: Connection, label: IssueLabel) -> None:
    events.emit(tx, "plan.label", label.project_id, id=label.id)
    publish_on_commit(tx, TOPIC)


def charge(tx: Connection, label_id: str, charge: Charge) -> None:
    kept = [*day_of(tx, label_id).charges, charge]
    labels.change(tx, label_id, charges=[each.model_dump() for each in kept])


def label_of_run(tx: Connection, run_id: str) -> IssueLabel | None:
    ours = select(issues.c.label_id).join(plan.table).where(plan.c.run_id == run_id)
    return labels.first(tx, labels.c.id.in_(ours))
