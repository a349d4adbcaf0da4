"""The HTTP application."""

import warnings
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.types import ASGIApp, Receive, Scope, Send

from gema0.api import errors
from gema0.api.idempotency import IdempotencyMiddleware
from gema0.api.instrumentation import metered
from gema0.api.routes import (
    auth,
    console,
    credentials,
    events,
    evidence,
    forges,
    panel,
    plan_runs,
    projects,
    repos,
    runs,
    server,
    sessions,
    stats,
    tasks,
    users,
)
from gema0.api.security import SecurityMiddleware
from gema0.service.installation import Installation
from gema0.service.runs.previews import previewing
from gema0.service.sessions.replies import replying

# A route such as plan/run comes before plan/{item_id}.
_ROUTES = (
    auth,
    users,
    plan_runs,
    forges,
    projects,
    repos,
    sessions,
    runs,
    evidence,
    stats,
    tasks,
    console,
    credentials,
    events,
    server,
)


@asynccontextmanager
async def open_api(app: Installation, hosts: Collection[str] = ()) -> AsyncIterator[ASGIApp]:
    """Yields the API of an installation. It answers to `hosts`, to localhost and to the hosts in the settings."""
    api, names = described_api(), (*hosts, *app.settings.allowed_hosts.split(","))
    async with replying(app) as replies, previewing(app) as previews:

        async def with_state(scope: Scope, receive: Receive, send: Send) -> None:
            scope["state"] = {"installation": app, "replies": replies, "previews": previews}
            await api(scope, receive, send)

        allowed = {name.strip().lower() for name in names}
        yield metered(SecurityMiddleware(with_state, allowed, app.settings.public_url))


@cache
def described_api() -> FastAPI:
    """Returns the routes, with no installation. They take a second to build, so a process builds them once."""
    # FastAPI silences this about its own parameters, but not for models that are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    api = FastAPI(
        title="Gema0",
        version=version("gema0"),
        openapi_url=None,
        redirect_slashes=False,
        max_body_size=errors.LARGEST_BODY,
        responses={"4XX": {"model": errors.ErrorResponse, "description": "Refused; nothing was changed."}},
        generate_unique_id_function=lambda route: route.name,
    )
    errors.install(api)
    api.add_middleware(IdempotencyMiddleware)
    for module in _ROUTES:
        api.include_router(module.router, tags=[module.__name__.rpartition(".")[2]])
    api.include_router(panel.router)
    return api
