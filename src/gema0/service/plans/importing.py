"""`plan import`: takes a task list, or the issues that have a label, into a project's plan."""

from pathlib import PurePosixPath
from typing import Any

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.backlog import ImportedTask, IssueLabel, digest_of
from gema0.core.errors import InputError
from gema0.core.fields import Location, Name
from gema0.core.frozen import Frozen
from gema0.core.option_types import with_options
from gema0.core.options import Place, given_in
from gema0.core.project import PlanItem, Priority
from gema0.core.text import counted, is_blank, one_line
from gema0.notes.task_list import LARGEST_LIST, parse_task_list
from gema0.notes.task_order import are_written_to_fail, jobs_of
from gema0.service.installation import Installation
from gema0.service.plans import plan_items, plan_runs, task_lists
from gema0.service.plans.issues import labels, standing
from gema0.service.projects import projects, repos
from gema0.store import backlog, plans

_LONGEST_PROSE = 50_000


@with_options(Place.ITEM)
class Import(Frozen):
    """Give either `text` or `label`. The options of an item are given to each new one."""

    text: str | None = Field(None, max_length=LARGEST_LIST)
    # The list's path in the repository, if it has one.
    source: Location | None = None
    label: Name | None = None
    # False stops following, and takes nothing.
    follow: bool | None = None
    daily_runs: int | None = Field(None, ge=1, le=1000)
    daily_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    priority: Priority | None = None
    repo_path: Location | None = None

    @property
    def item_fields(self) -> dict[str, Any]:
        return given_in(self, Place.ITEM) | self.model_dump(include={"priority"}, exclude_none=True)


class Imported(Frozen):
    items: list[PlanItem]  # The new ones.
    notices: list[str]


async def take(
    app: Installation, caller: User, project_id: str, params: Import, *, by_operator: bool = False
) -> Imported:
    project = await projects.get(app, caller, project_id, "edit")
    if (params.text is None) == (params.label is None):
        raise InputError("Give either a list or a label.", advice="Name a FILE, or use --label LABEL.")
    if (params.daily_runs or params.daily_cost) and not params.follow:
        raise InputError(
            "A daily limit is for a label that is followed.", advice="Add --label LABEL --follow."
        )
    if params.label is None and params.follow is not None:
        raise InputError("Only a label can be followed. Import the list again when it has changed.")
    if params.follow is False:
        stopped = await app.db.write(labels.unfollow, caller, project_id, params.label)
        said = "is no longer followed. Runs under way finish, and its other items wait for your approval"
        return Imported(items=[], notices=[f'"{params.label}" {said if stopped else "was not followed"}.'])
    if params.repo_path:
        await repos.chosen(app, project, params.repo_path)
    if params.label:
        return await _from_label(app, caller, project_id, params, by_operator)
    return await _from_text(app, caller, project_id, params, await app.mask(params.text or ""))


async def _from_text(app: Installation, caller: User, project_id: str, params: Import, text: str) -> Imported:
    found = parse_task_list(text)
    if not found.tasks:
        return await _drafted(app, caller, project_id, params, text)
    jobs, fields = jobs_of(found.tasks, params.source), params.item_fields | {"repo_path": params.repo_path}
    source = PurePosixPath(params.repo_path or "", params.source).as_posix() if params.source else ""

    def add(tx: Connection) -> Imported:
        added = task_lists.add(tx, caller, project_id, jobs, source, fields)
        items = plan_items.shown(tx, project_id, added.items).items
        proposed = sum(item.status == "proposed" for item in items)
        notices = [*added.notices]
        if found.left_out:
            bullets, first = counted(len(found.left_out), "bullet"), one_line(found.left_out[0], 60)
            notices.append(f'Not added: {bullets} with no checkbox, such as "{first}". Give a task one.')
        if proposed:
            notices.append(
                f"Proposed, since the list does not plainly ask for it now: {counted(proposed, 'task')}."
            )
        if items and any(are_written_to_fail(task.section) for task in found.tasks):
            notices.append(
                "Tests that were to fail first come after their code, since nothing red is verified."
            )
        return Imported(items=items, notices=notices)

    return await app.db.write(add)


async def _drafted(app: Installation, caller: User, project_id: str, params: Import, text: str) -> Imported:
    said = "It has no list, so it goes to `plan draft`."
    if all(
        is_blank(line.strip("-*[] ")) or line.startswith("#") for line in text.lstrip("\ufeff").splitlines()
    ):
        raise InputError('It has no tasks. Write each on a line, as in "- [ ] Fix the median".', field="text")
    if len(text) > _LONGEST_PROSE:
        raise InputError(f"{said} That takes at most {_LONGEST_PROSE} characters. Shorten it.", field="text")
    drafted = ImportedTask(
        project_id=project_id, source="", heading="", name=digest_of(" ".join(text.split())), item_id=None
    )
    c = backlog.imported_tasks.c
    if await app.db.read(
        backlog.imported_tasks.first,
        c.project_id == project_id,
        c.name == drafted.name,
        c.item_id.is_not(None),
    ):
        return Imported(
            items=[], notices=["It has no list, and the plan has the items that were drafted from it."]
        )
    draft = plan_runs.Draft(
        goal=text.replace("\0", ""), architect=params.item_fields.get("agent"), repo_path=params.repo_path
    )
    try:
        proposed = await plan_runs.draft(app, caller, project_id, draft, params.item_fields)
    except InputError as error:
        raise type(error)(
            f"{said} {error}", code=error.code, advice="Use `gema0 plan draft GOAL --architect NAME`."
        ) from None
    await app.db.write(backlog.imported_tasks.add, drafted.replace(item_id=proposed.items[0].id))
    return Imported(items=proposed.items, notices=[f"{said} Read the items' checks, which Gema0 will run."])


async def _from_label(
    app: Installation, caller: User, project_id: str, params: Import, by_operator: bool
) -> Imported:
    asked = IssueLabel(
        project_id=project_id,
        name=params.label,
        by_operator=by_operator,
        item_fields=params.item_fields,
        **params.model_dump(include={"repo_path", "daily_runs", "daily_cost"}),
    )
    label_id, added = await labels.take(app, caller, asked, bool(params.follow))

    def read(tx: Connection) -> Imported:
        label, items = standing.of_label(tx, label_id), plans.read(tx, project_id).items
        known = sum(each.state == "taken" for each in backlog.issues_of(tx, label_id)) - len(added)
        notices = [f"Not added: {counted(known, 'issue')} taken already."] * (known > 0)
        notices += [*label.troubles, *[label.line] * label.is_followed]
        return Imported(items=[items[key] for key in added if key in items], notices=notices)

    return await app.db.read(read)
