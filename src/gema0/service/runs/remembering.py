"""Keeps a person's message to a run as an invariant, in the transaction that delivers the message."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.errors import InputError
from gema0.core.events import Resumed
from gema0.core.fields import Sentence
from gema0.core.invariants import within_limits
from gema0.core.project import Project
from gema0.core.run import RunSpec
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.service.projects import invariants, projects
from gema0.store import invariants as store

Remember = Annotated[
    bool | list[Sentence],
    Field(
        description="True keeps the message as an invariant of the project. A list keeps those texts instead."
    ),
]


def chosen(message: str | None, remember: bool | list[str]) -> tuple[str, ...]:
    """Returns what to remember: a list as it is, or for True the message that the person typed."""
    if not remember:
        return ()
    if message is None:
        raise InputError(
            "There is no message to remember. Say the rule in your own words.",
            advice="Add --message TEXT.",
            field="message",
        )
    return (message,) if remember is True else tuple(remember)


async def validated(app: Installation, spec: RunSpec, request: Resumed) -> Resumed:
    """Masks what the request remembers. Raises, with nothing changed, if it cannot be kept."""
    if not request.remember:
        return request
    texts, found = (
        await invariants.from_person(app, request.remember),
        await app.db.read(store.projects_of, spec),
    )
    within_limits([*(found[0].invariants if found else ()), *texts])
    return replace(request, remember=tuple(texts))


def provide_project(tx: Connection, app: Installation, spec: RunSpec) -> Project:
    """Returns the run's project, and makes one for a plain repository. Only an admin sees a run that has none."""
    found = store.projects_of(tx, spec)
    return found[0] if found else projects.around_or_new(tx, app, login.ensure_admin(tx), Path(spec.repos[0]))


def keep(tx: Connection, app: Installation, spec: RunSpec, request: Resumed) -> Project | None:
    """Returns the project that has got the invariants, if the request has any."""
    if not request.remember:
        return None
    project = provide_project(tx, app, spec)
    return store.save(tx, project, [*project.invariants, *request.remember], request.by)
