"""A person imports a label, follows it or stops that."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.backlog import IssueLabel
from gema0.core.errors import InputError, NotFoundError
from gema0.core.fields import Page
from gema0.core.options import Place, given_in
from gema0.core.project import ItemStatus
from gema0.core.text import did_you_mean
from gema0.service import config, rules
from gema0.service.accounts import access
from gema0.service.forges.protocol import ForgeError
from gema0.service.installation import Installation
from gema0.service.plans import plan_items
from gema0.service.plans.issues import intake
from gema0.service.plans.issues.tracker import Tracker
from gema0.service.runs import roles
from gema0.store import backlog, plans
from gema0.store.backlog import labels
from gema0.store.projects import plan

MOST_LABELS = 20


async def on_forge(app: Installation, caller: User, project_id: str, repo_path: str | None) -> Page[str]:
    asked = IssueLabel(project_id=project_id, name="", repo_path=repo_path, user_id=caller.id)
    return Page(items=await (await Tracker.of(app, asked)).forge.labels())


async def take(app: Installation, caller: User, asked: IssueLabel, follow: bool) -> tuple[str, list[str]]:
    """Takes a label's issues. Returns its id and those of the new items."""
    if "," in asked.name:
        raise InputError("A forge reads a comma as a list of labels. Give one label.", field="label")
    tracker = await Tracker.of(app, asked.replace(user_id=caller.id))
    known = await app.db.read(_find, asked)
    label = tracker.label.replace(name=await _spelling(tracker, known), is_followed=follow)
    if known:
        keeps_limits = (follow or known.is_followed) and not (asked.daily_runs or asked.daily_cost)
        limits = known if keeps_limits else asked
        label = known.replace(
            **label.model_dump(include={"name", "address", "user_id", "by_operator"}),
            **limits.model_dump(include={"daily_runs", "daily_cost"}),
            item_fields=known.item_fields | asked.item_fields,
            is_followed=known.is_followed or follow,
        )
    if label.is_followed:
        await _refuse_unfollowable(tracker, label)
    listed = await tracker.forge.labelled(label.name)

    def save(tx: Connection) -> IssueLabel:
        chosen = label.model_dump(exclude={"id", "created_at", "charges", "synced_at"}) | {"error": None}
        if not (stored := _find(tx, label)):
            labels.refuse_more_than(tx, MOST_LABELS, labels.c.project_id == label.project_id)
            stored = labels.add(tx, label)
        told = label.model_dump(include={"name", "is_followed", "daily_runs", "daily_cost"})
        access.announce(tx, caller, "plan.label_imported", label.project_id, **told)
        backlog.announce(tx, stored)
        if stored.is_stopped:
            _mark_unbegun(tx, stored, "proposed", "todo")
        return labels.change(tx, stored.id, **chosen)

    tracker = replace(tracker, label=await app.db.write(save))
    return tracker.label.id, await intake.take(tracker, listed)


def unfollow(tx: Connection, caller: User, project_id: str, name: str | None = None) -> list[IssueLabel]:
    """Stops following one of a project's labels, or all. Returns those that were followed."""
    access.project(tx, caller, project_id, "edit")
    known = backlog.labels_of(tx, project_id)
    named = [each for each in known if name is None or each.name.casefold() == name.casefold()]
    if name and not named:
        hint = did_you_mean(name, (each.name for each in known))
        raise NotFoundError(f'The label "{name}" has not been imported, so it is not followed.{hint}')
    followed = [each for each in named if each.is_followed]
    for label in followed:
        # Or else the plan would start them all, with no daily limit.
        _mark_unbegun(tx, label, "todo", "proposed")
        backlog.announce(tx, labels.change(tx, label.id, is_followed=False))
        access.announce(tx, caller, "plan.label_unfollowed", project_id, name=label.name)
    return followed


def _mark_unbegun(tx: Connection, label: IssueLabel, old: ItemStatus, new: ItemStatus) -> None:
    stored = plans.read(tx, label.project_id).stored
    for issue in backlog.issues_of(tx, label.id):
        if (item := stored.get(issue.item_id or "")) and item.status == old and not item.run_id:
            plan.change(tx, item.id, status=new)


def _find(tx: Connection, asked: IssueLabel) -> IssueLabel | None:
    known = backlog.labels_of(tx, asked.project_id)
    same = (each for each in known if each.name.casefold() == asked.name.casefold())
    return next((each for each in same if (each.repo_path or ".") == (asked.repo_path or ".")), None)


async def _spelling(tracker: Tracker, known: IssueLabel | None) -> str:
    """The label as the forge spells it. A slip would otherwise be followed all night, to no end."""
    name = tracker.label.name
    with suppress(ForgeError):  # Listing the issues says what is wrong.
        names = await tracker.forge.labels()
        if found := [each for each in names if each.casefold() == name.casefold()]:
            return name if name in found else found[0]
        hint = did_you_mean(name, names) or " Create it there first."
        raise NotFoundError(f'{tracker.remotes.upstream.path} has no label "{name}".{hint}', field="label")
    return known.name if known else name


async def _refuse_unfollowable(tracker: Tracker, label: IssueLabel) -> None:
    if not (label.daily_runs or label.daily_cost):
        raise InputError(
            "Following a label needs a daily limit of runs or of cost. Give one.",
            advice="Add --daily-runs N or --daily-cost USD.",
            field="daily_runs",
        )
    own = given_in(plan_items.ItemChange.model_validate(label.item_fields), Place.ITEM)
    configuration = await rules.for_repository(
        tracker.app.for_queue, tracker.remotes.repo, config.flags_layer(own)
    )
    roles.refuse_editor_for_issue(roles.executor_for(configuration))
