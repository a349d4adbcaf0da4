"""Adds the defects that an auditor found beyond a run's goal to a project's plan."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError
from gema0.core.fields import Name, Page
from gema0.core.frozen import Frozen
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.plans import plan_items
from gema0.service.runs import beyond_goal, runs
from gema0.store import plans


class Defects(Frozen):
    # The keys of `beyond_goal` findings. With none, all of them.
    keys: list[Name] = Field([], max_length=100)


async def add_to_own_project(app: Installation, caller: User, run_id: str, params: Defects) -> Page[PlanItem]:
    run = await runs.for_editing(app, caller, run_id)
    if run.spec.project_id is None:
        raise ConflictError(
            f"The run {run.id} belongs to no project, so it has no plan. Follow it up instead."
        )
    return await add(app, caller, run.spec.project_id, run, params.keys)


async def add(
    app: Installation,
    caller: User,
    project_id: str,
    run: RunState,
    keys: Sequence[str] = (),
    options: plan_items.ItemChange | None = None,
) -> Page[PlanItem]:
    """Returns an item for each defect. One that the plan has already is not added again."""
    given = options.named() if options else {}
    notes = beyond_goal.chosen(run, keys)

    def add_all(tx: Connection) -> Page[PlanItem]:
        workspace = access.project(tx, caller, project_id, "edit").workspace
        roots = [Path(root) for root in run.spec.repos]
        if not (workspace and all(root.is_relative_to(workspace) for root in roots)):
            raise ConflictError(f"The run {run.id} worked in {roots[0]}, which is outside this project.")
        first, *others = (root.relative_to(workspace).as_posix() for root in roots)
        known = {item.description: item for item in plans.items_of(tx, project_id)}
        items = []
        for note in notes:
            goal = "\n\n".join(filter(None, [beyond_goal.as_goal(run, [note]), given.get("description")]))
            place = {"repo_path": None if first == "." else first, "repo_paths": others}
            words = {"title": one_line(f"Mend: {note.message}", 120), "description": goal}
            new = plan_items.NewItem.model_validate(place | given | words)
            items.append(known.get(goal) or plan_items.add(tx, caller, project_id, new))
        return plan_items.shown(tx, project_id, items)

    return await app.db.write(add_all)
