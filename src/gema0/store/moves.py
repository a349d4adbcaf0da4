"""Rewrites the paths that are stored about a folder which has moved. Runs are left to their lease holder."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from gema0.store import backlog, pushes
from gema0.store.marks import marks
from gema0.store.note_versions import note_versions
from gema0.store.plan_runs import attempts, plan_runs
from gema0.store.projects import overlapping, plan, projects, repos, work_log
from gema0.store.switches import switches


@dataclass(frozen=True)
class Move:
    old: Path
    new: Path

    def takes(self, path: str | Path) -> bool:
        return Path(path).is_relative_to(self.old)

    def of(self, value: Any) -> Any:
        """Returns a path, or JSON that holds paths, as it is after the move."""
        if isinstance(value, dict):
            return {self.of(key): self.of(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.of, value))
        if isinstance(value, str) and f"{value}{os.sep}".startswith(f"{self.old}{os.sep}"):
            return f"{self.new}{value.removeprefix(str(self.old))}"
        return value

    def within(self, root: Path, path: str) -> str:
        """Returns a path relative to `root` as it is after the move. One that leaves `root` stays as it was."""
        after = Path(self.of(str(root / path)))
        return (
            after.relative_to(root).as_posix()
            if self.takes(root / path) and after.is_relative_to(root)
            else path
        )


def follow(tx: Connection, move: Move) -> None:
    for project in overlapping(tx, move.old):
        if move.takes(root := Path(project.workspace or "")):
            projects.change(tx, project.id, workspace=move.of(project.workspace))
        else:
            _repositories(tx, move, project.id, root)
        _plans(tx, move, project.id)
    for lesson in work_log.all(tx, work_log.c.repo.startswith(str(move.old), autoescape=True)):
        work_log.change(tx, lesson.id, repo=move.of(lesson.repo))
    known = select(note_versions.c.notes_dir).union(
        select(marks.c.notes_dir), select(pushes.pushes.c.notes_dir)
    )
    for folder in filter(move.takes, tx.scalars(known).all()):
        _notes(tx, folder, move.of(folder))


def _repositories(tx: Connection, move: Move, project_id: str, root: Path) -> None:
    here = repos.c.project_id == project_id
    for repo in repos.all(tx, here):
        if (path := move.within(root, repo.repo_path)) != repo.repo_path:
            repos.remove(tx, here, repos.c.repo_path == path)  # The record of one that was there before.
            repos.change(tx, repo.id, repo_path=path)
    for item in plan.all(tx, plan.c.project_id == project_id):
        first = item.repo_path and move.within(root, item.repo_path)
        more = [move.within(root, path) for path in item.repo_paths]
        if (first, more) != (item.repo_path, item.repo_paths):
            plan.change(tx, item.id, repo_path=first, repo_paths=more)
    for label in backlog.labels_of(tx, project_id):
        backlog.labels.change(tx, label.id, repo_path=label.repo_path and move.within(root, label.repo_path))


def _plans(tx: Connection, move: Move, project_id: str) -> None:
    its_plans = select(plan_runs.c.id).where(plan_runs.c.project_id == project_id)
    tables: list[tuple[Any, ColumnElement[bool]]] = [
        (plan_runs.table, plan_runs.c.project_id == project_id),
        (attempts.table, attempts.c.plan_run_id.in_(its_plans)),
    ]
    for table, where in tables:
        for row in tx.execute(select(table).where(where)).mappings().all():
            if changes := {name: new for name, old in row.items() if (new := move.of(old)) != old}:
                tx.execute(update(table).where(table.c.id == row["id"]).values(changes))


def _notes(tx: Connection, old: str, new: str) -> None:
    c = note_versions.c
    # Versions that are left from an earlier folder of that name come first.
    left = tx.execute(select(c.name, func.max(c.version)).where(c.notes_dir == new).group_by(c.name)).all()
    for name, last in left:
        same = update(note_versions).where(c.notes_dir == old, c.name == name)
        tx.execute(same.values(notes_dir=new, version=c.version + last))
    tx.execute(delete(marks).where(marks.c.notes_dir == new))
    for table in (note_versions, marks, pushes.pushes):
        tx.execute(update(table).where(table.c.notes_dir == old).values(notes_dir=new))
    tx.execute(delete(switches).where(switches.c.name == f"{pushes.PANIC}:{new}"))
    paused = update(switches).where(switches.c.name == f"{pushes.PANIC}:{old}")
    tx.execute(paused.values(name=f"{pushes.PANIC}:{new}"))
