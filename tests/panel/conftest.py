import pytest

from tests.support.browser import Panel, chromium, chromium_process
from tests.support.server import running_server


@pytest.fixture
async def admin(monkeypatch):
    monkeypatch.setenv("GEMA0_BUS_POLL", "0.2")
    async with running_server(worker=True) as client:
        yield client


@pytest.fixture(scope="session")
def browser_address():
    with chromium_process() as address:
        yield address


@pytest.fixture
async def panel_of(browser_address):
    """Opens a window for a user. The test fails on any console error in it."""
    opened = []
    async with chromium(browser_address) as browser:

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
