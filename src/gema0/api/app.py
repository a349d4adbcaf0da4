"""The HTTP application."""

import warnings
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.types import ASGIApp

from gema0.api import errors
from gema0.api.door import Door
from gema0.api.metering import metered
from gema0.api.routes import (
    auth,
    console,
    credentials,
    events,
    panel,
    plan_runs,
    projects,
    repos,
    runs,
    server,
    sessions,
    tasks,
    users,
)
from gema0.service.installation import Installation
from gema0.service.workbench.replies import replying

# A route such as plan/run comes before plan/{item_id}.
_ROUTES = (
    auth,
    users,
    plan_runs,
    projects,
    repos,
    sessions,
    runs,
    tasks,
    console,
    credentials,
    events,
    server,
)


def create_api(app: Installation, hosts: Collection[str] = ()) -> ASGIApp:
    """`hosts` are names that it answers to, besides localhost and those in the settings."""
    api = described_api()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        async with replying(app) as replies:
            yield {"installation": app, "replies": replies}

    api.router.lifespan_context = lifespan
    names = {name.strip().lower() for name in (*hosts, *app.settings.allowed_hosts.split(","))}
    return metered(Door(api, names, app.settings.public_url))


def described_api() -> FastAPI:
    """The routes alone, which is enough for the OpenAPI document."""
    # FastAPI silences this about its own parameters, but not for models that are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    api = FastAPI(
        title="Gema0",
        version=version("gema0"),
        openapi_url=None,
        redirect_slashes=False,
        max_body_size=errors.LARGEST_BODY,
        responses={"4XX": {"model": errors.Refusal, "description": "Refused; nothing was changed."}},
        generate_unique_id_function=lambda route: route.name,
    )
    errors.install(api)
    for module in _ROUTES:
        api.include_router(module.router, tags=[module.__name__.rpartition(".")[2]])
    api.include_router(panel.router)
    return api
