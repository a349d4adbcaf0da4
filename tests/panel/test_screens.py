import pytest

from tests.support.browser import PHONE
from tests.support.model_server import ModelServer
from tests.support.showcase import showcase

SCROLLS_SIDEWAYS = (
    "[...document.querySelectorAll('html, .page-body')].some((e) => e.scrollWidth > e.clientWidth)"
)


@pytest.mark.timeout(900)  # It runs axe 66 times, which takes minutes on a busy machine.
async def test_every_screen_is_accessible_in_both_themes_and_fits_a_phone(admin, panel_of, tmp_path):
    faults = []
    with ModelServer() as model:
        screens = await showcase(admin, model, tmp_path)
        for look in ({"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}):
            panel = await panel_of(admin, **look)
            await panel.visit("/")
            for name, path in screens.items():
                await panel.page.evaluate("(path) => history.pushState(null, '', path)", path)
                faults += [f"{name}, {look}: {fault}" for fault in await panel.violations()]
                if (
                    await panel.page.evaluate(SCROLLS_SIDEWAYS)
                    or await panel.page.get_by_text("Not found").count()
                ):
                    faults.append(f"{name}, {look}: too wide, or not found")
            await panel.page.close()
    assert not faults
