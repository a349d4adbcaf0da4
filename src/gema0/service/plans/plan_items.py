"""A project's plan: items with priorities and dependencies."""

from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import InputError, NotFoundError
from gema0.core.fields import Change, Id, Location, Page, Paging, Prose, Title
from gema0.core.option_types import with_options
from gema0.core.options import Place
from gema0.core.project import ItemStatus, PlanItem, Priority, refuse_cycles
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.plans.completion import with_completion
from gema0.service.runs.multi_repo import MOST_REPOSITORIES
from gema0.store.projects import plan, plan_of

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
    page = await app.db.read(plan.page, paging, plan.c.project_id == project_id)
    return page.replace(items=await app.db.read(with_completion, page.items))


async def get(app: Installation, caller: User, project_id: str, item_id: str) -> PlanItem:
    await app.db.read(access.project, caller, project_id)
    item = await app.db.read(plan.get, item_id, plan.c.project_id == project_id)
    return (await app.db.read(with_completion, [item]))[0]


async def find(app: Installation, project_id: str, name: str) -> PlanItem:
    """Finds an item by its title, or by the end of its id."""
    items = await app.db.read(plan_of, project_id)
    found = [
        i for i in items if i.title.casefold() == name.casefold() or (len(name) > 3 and i.id.endswith(name))
    ]
    if len(found) != 1:
        error = InputError if found else NotFoundError
        raise error(f'"{name}" names {len(found)} items of the plan. Give an id from its list.')
    return found[0]


async def create(app: Installation, caller: User, project_id: str, new: NewItem) -> PlanItem:
    return await app.db.write(add, caller, project_id, new)


def add(tx: Connection, caller: User, project_id: str, new: NewItem) -> PlanItem:
    access.project(tx, caller, project_id, "edit")
    plan.refuse_more_than(tx, MOST_ITEMS, plan.c.project_id == project_id)
    item = plan.add(tx, PlanItem(project_id=project_id, **new.named()))
    _check_dependencies(tx, item)
    access.announce(tx, caller, "plan.added", project_id, id=item.id, title=item.title)
    return item


async def change(
    app: Installation, caller: User, project_id: str, item_id: str, params: ItemChange
) -> PlanItem:
    def apply(tx: Connection) -> PlanItem:
        access.project(tx, caller, project_id, "edit")
        params.refuse_stale(plan.get(tx, item_id, plan.c.project_id == project_id))
        item = plan.change(tx, item_id, **params.named())
        if params.depends_on:
            _check_dependencies(tx, item)
        access.announce(
            tx, caller, "plan.changed", project_id, id=item_id, title=item.title, **access.changed(params)
        )
        return with_completion(tx, [item])[0]

    return await app.db.write(apply)


async def delete(app: Installation, caller: User, project_id: str, item_id: str) -> None:
    def remove(tx: Connection) -> None:
        access.project(tx, caller, project_id, "edit")
        title = plan.get(tx, item_id, plan.c.project_id == project_id).title
        plan.remove(tx, plan.c.id == item_id)
        for item in plan_of(tx, project_id):
            if item_id in item.depends_on:
                plan.change(tx, item.id, depends_on=[other for other in item.depends_on if other != item_id])
        access.announce(tx, caller, "plan.removed", project_id, id=item_id, title=title)

    await app.db.write(remove)


def _check_dependencies(tx: Connection, item: PlanItem) -> None:
    if not item.depends_on:
        return
    items = plan_of(tx, item.project_id)
    if unknown := set(item.depends_on) - {other.id for other in items}:
        raise InputError(
            f'depends_on names "{min(unknown)}", which is not in this plan. Give ids of its items.'
        )
    refuse_cycles(items)
