"""The invariants that a run gets from its project. They are read when needed, so a change holds at once."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection

from gema0.core import invariants
from gema0.core.accounts import AuditEntry
from gema0.core.errors import ConflictError
from gema0.core.project import Project
from gema0.core.run import RunSpec
from gema0.core.text import one_line
from gema0.store import events
from gema0.store.accounts import audit
from gema0.store.projects import around, projects
from gema0.workspace import linked_trees


def projects_of(tx: Connection, spec: RunSpec) -> list[Project]:
    """Returns the run's project. With none, those that its repositories are in by now."""
    if own := projects.first(tx, projects.c.id == spec.project_id):
        return [own]
    return [project for root in spec.repos if (project := of_checkout(tx, Path(root)))]


def of_checkout(tx: Connection, root: Path) -> Project | None:
    """The project around a checkout. A linked work tree with none has that of its repository's main one."""
    git_dir = linked_trees.git_dir_of(root)
    return around(tx, root) or (around(tx, git_dir.parent) if git_dir.name == ".git" else None)


def for_run(tx: Connection, spec: RunSpec) -> list[str]:
    own = [text for project in projects_of(tx, spec) for text in project.invariants]
    return invariants.distinct([*own, *spec.invariants])


def remember(tx: Connection, spec: RunSpec, texts: Sequence[str], by: str) -> None:
    if not (found := projects_of(tx, spec)):
        raise ConflictError(
            f"The project of {spec.id} has just been deleted, so nothing was done. Try again."
        )
    save(tx, found[0], [*found[0].invariants, *texts], by)


def forget(tx: Connection, spec: RunSpec, texts: Sequence[str], by: str) -> None:
    for project in projects_of(tx, spec)[:1]:
        save(tx, project, [text for text in project.invariants if text not in texts], by)


def save(tx: Connection, project: Project, texts: Sequence[str], by: str) -> Project:
    """Replaces a project's invariants. The audit log gets those that came and went."""
    old, new = project.invariants, invariants.within_limits(texts)
    if new == old:
        return project
    came, went = (
        {"invariants": [one_line(text, 200) for text in side if text not in other]}
        for side, other in ((new, old), (old, new))
    )
    data = {"name": project.name, "fields": ["invariants"], "values": came}
    action = "project.changed"
    audit.add(tx, AuditEntry(user=by, action=action, project_id=project.id, data=data | {"before": went}))
    events.emit(tx, action, project.id, **data)
    return projects.change(tx, project.id, invariants=new)
