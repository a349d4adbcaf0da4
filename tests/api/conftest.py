from contextlib import AsyncExitStack

import pytest

from tests.support.model_server import ModelServer
from tests.support.server import running_server


@pytest.fixture
async def admin():
    async with running_server() as client:
        yield client


@pytest.fixture
def managed(monkeypatch, tmp_path):
    """Ask for it before `admin`."""
    monkeypatch.setenv("GEMA0_MODE", "managed")
    monkeypatch.setenv("GEMA0_WORKSPACES_ROOT", str(tmp_path / "root"))
    return tmp_path / "root"


@pytest.fixture
async def model(admin):
    """A scripted model behind the builtin agent "helper"."""
    with ModelServer() as server:
        await admin.post("agents", name="helper", model="scripted", base_url=f"{server.url}/v1")
        yield server


@pytest.fixture
async def server_in(monkeypatch):
    """Starts the server in a mode, or with a worker, and returns its admin."""
    async with AsyncExitStack() as stack:

        async def start(mode="standalone", **options):
            monkeypatch.setenv("GEMA0_MODE", mode)
            return await stack.enter_async_context(running_server(**options))

        yield start
