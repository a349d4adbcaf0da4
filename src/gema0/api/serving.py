"""`gema0 serve`: the API on a socket, with a worker beside it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace

import uvicorn
from starlette.types import ASGIApp

from gema0.api.app import open_api
from gema0.core.errors import Gema0Error, InputError
from gema0.service import daemons
from gema0.service.accounts import login
from gema0.service.installation import Installation

_EVERYWHERE = ("0.0.0.0", "::")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command cancels its task instead, so that all parts end in order.


async def serve(
    app: Installation, host: str, port: int, *, with_worker: bool, echo: Callable[[str], None]
) -> None:
    """Serves the API until it is cancelled."""
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        if token := await login.first_token(app):
            echo(f"The admin's API token, shown only this once: {token}")
        app = replace(app, delegates=not with_worker)
        await stack.enter_async_context(daemons.serving(app, with_worker=with_worker))
        url = await stack.enter_async_context(serving(app, listener, host))
        echo(f"Gema0 is serving on {url}")
        echo(
            f"Log in: {app.settings.public_url or url}{await login.new_link(app, await login.operator(app))}"
        )
        await asyncio.Future()


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host."
        ) from None
    # asyncio leaves this out for a socket that it did not make, and each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(app: Installation, listener: socket.socket, host: str) -> AsyncIterator[str]:
    async with (
        open_api(app, [] if host in _EVERYWHERE else [host]) as api,
        answering(api, listener, host, app.settings.trusted_proxies) as url,
    ):
        yield url


@asynccontextmanager
async def answering(
    api: ASGIApp, listener: socket.socket, host: str, proxies: str = ""
) -> AsyncIterator[str]:
    """Answers requests while the block lasts, at the URL that it yields."""
    # No access log: a login link's code is in its address.
    config = uvicorn.Config(
        api,
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        forwarded_allow_ips=proxies,
        ws_max_size=4096,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        while not server.started:
            if running.done():
                raise Gema0Error("The server did not start. The log above says why.")
            await asyncio.sleep(0.01)
        name = "127.0.0.1" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
        yield f"http://{name}:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        # Event streams never end by themselves. Their clients go on from a cursor.
        for connection in list(server.server_state.connections):
            connection.transport.close()
        await asyncio.wait([running])
