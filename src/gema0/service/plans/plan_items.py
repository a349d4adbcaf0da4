"""A project's plan: items with priorities and dependencies."""

from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, select

from gema0.core.accounts import User
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError, NotFoundError
from gema0.core.fields import Change, Id, Location, Page, Paging, Prose, Title
from gema0.core.option_types import with_options
from gema0.core.options import Place
from gema0.core.plan import events
from gema0.core.plan.state import PlanState
from gema0.core.project import ItemStatus, PlanItem, Priority, refuse_cycles
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.runs import discarding
from gema0.service.runs.multi_repo import MOST_REPOSITORIES
from gema0.service.scheduler import control
from gema0.store import plans
from gema0.store.projects import plan

MOST_ITEMS = 2000


@with_options(Place.ITEM)
class ItemChange(Change):
    title: Title = ""
    description: Prose = ""
    priority: Priority = "medium"
    depends_on: Annotated[
        list[Id], Field(max_length=MOST_ITEMS), AfterValidator(lambda ids: list(dict.fromkeys(ids)))
    ] = []
    status: ItemStatus = "todo"
    repo_path: Location | None = None
    # For an item that spans several repositories. Agents and limits are those of the first.
    repo_paths: list[Location] = Field([], max_length=MOST_REPOSITORIES)


class NewItem(ItemChange):
    title: Title


async def listed(app: Installation, caller: User, project_id: str, paging: Paging) -> Page[PlanItem]:
    await app.db.read(access.project, caller, project_id)
    items = [
        each for each in await app.db.read(plans.items_of, project_id) if each.id > (paging.cursor or "")
    ]
    page = items[: paging.limit]
    return Page(items=page, next=page[-1].id if len(items) > len(page) else None)


async def get(app: Installation, caller: User, project_id: str, item_id: str) -> PlanItem:
    await app.db.read(access.project, caller, project_id)
    return _item_of(await app.db.read(plans.read, project_id), item_id)


async def find(app: Installation, project_id: str, name: str) -> PlanItem:
    """Finds an item by its title, or by the end of its id."""
    items = await app.db.read(plans.items_of, project_id)
    found = [
        i for i in items if i.title.casefold() == name.casefold() or (len(name) > 3 and i.id.endswith(name))
    ]
    if len(found) != 1:
        error = InputError if found else NotFoundError
        raise error(f'"{name}" names {len(found)} items of the plan. Give an id from its list.')
    return found[0]


async def create(app: Installation, caller: User, project_id: str, new: NewItem) -> PlanItem:
    return await app.db.write(lambda tx: shown(tx, project_id, [add(tx, caller, project_id, new)]).items[0])


def shown(tx: Connection, project_id: str, added: list[PlanItem]) -> Page[PlanItem]:
    """Returns new items with why they wait."""
    items = plans.read(tx, project_id).items
    return Page(items=[items[item.id] for item in added])


def add(tx: Connection, caller: User, project_id: str, new: NewItem) -> PlanItem:
    access.project(tx, caller, project_id, "edit")
    plan.refuse_more_than(tx, MOST_ITEMS, plan.c.project_id == project_id)
    item = plan.add(tx, PlanItem(project_id=project_id, **new.named()))
    _refuse_unknown_dependencies(tx, item)
    access.announce(tx, caller, "plan.added", project_id, id=item.id, title=item.title)
    return item


async def change(
    app: Installation, caller: User, project_id: str, item_id: str, params: ItemChange
) -> PlanItem:
    """Changes an item. Another status parts it from its run, except that `blocked` only stops one that is at work."""

    def apply(tx: Connection) -> tuple[PlanState, list[str]]:
        access.project(tx, caller, project_id, "edit")
        before = plans.read(tx, project_id)
        params.refuse_stale(old := _item_of(before, item_id))
        item = plan.change(tx, item_id, **params.named(but=("status",)))
        if params.depends_on:
            _refuse_unknown_dependencies(tx, item)
            refuse_cycles(plan.all(tx, plan.c.project_id == project_id))
        run, status = before.runs.get(old.run_id or ""), params.named().get("status", old.status)
        to_stop = [run.id] if run and run.pending and status == "blocked" != old.status else []
        if status != old.status and not to_stop:
            plans.record(tx, project_id, events.Marked(item_id, status))
        access.announce(
            tx,
            caller,
            "plan.changed",
            project_id,
            id=item_id,
            title=item.title,
            **access.changed(params, old),
        )
        return before, to_stop

    before, to_stop = await app.db.write(apply)
    for run_id in to_stop:
        await control.stop(app, run_id, Cause.of(CauseKind.STOPPED))
    after = await app.db.read(plans.read, project_id)
    await discarding.put_away(app, after.discarded_since(before))
    return _item_of(after, item_id)


async def delete(app: Installation, caller: User, project_id: str, item_id: str) -> list[str]:
    """Deletes an item, and returns the ids of the runs that were discarded with it."""

    def remove(tx: Connection) -> list[str]:
        access.project(tx, caller, project_id, "edit")
        title = _item_of(before := plans.read(tx, project_id), item_id).title
        discarded = plans.record(tx, project_id, events.Deleted(item_id)).discarded_since(before)
        access.announce(tx, caller, "plan.removed", project_id, id=item_id, title=title, discarded=discarded)
        return discarded

    await discarding.put_away(app, discarded := await app.db.write(remove))
    return discarded


def _item_of(state: PlanState, item_id: str) -> PlanItem:
    if item_id not in state.stored:
        raise plan.missing(item_id)
    return state.items[item_id]


def _refuse_unknown_dependencies(tx: Connection, item: PlanItem) -> None:
    ours = select(plan.c.id).where(plan.c.project_id == item.project_id, plan.c.id.in_(item.depends_on))
    if unknown := set(item.depends_on) - {*tx.scalars(ours)}:
        raise InputError(
            f'depends_on names "{min(unknown)}", which is not in this plan. Give ids of its items.'
        )
