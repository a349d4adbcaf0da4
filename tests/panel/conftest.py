import pytest

from tests.support.browser import Panel, chromium
from tests.support.server import running_server


@pytest.fixture
async def admin(monkeypatch):
    monkeypatch.setenv("GEMA0_BUS_POLL", "0.2")
    async with running_server(worker=True) as client:
        yield client


@pytest.fixture
async def panel_of():
    """Opens a window for a user. The test fails on any console error in it."""
    opened = []
    async with chromium() as browser:

        async def open_panel(client, **options):
            opened.append(await Panel.open(browser, client, **options))
            return opened[-1]

        yield open_panel
        assert not [error for panel in opened for error in panel.errors]


@pytest.fixture
async def panel(admin, panel_of):
    """The admin's. It leaves the page before the server ends."""
    panel = await panel_of(admin)
    yield panel
    await panel.page.close()
