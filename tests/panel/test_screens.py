import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE
from tests.support.model_server import ModelServer
from tests.support.showcase import showcase

SCROLLS_SIDEWAYS = (
    "[...document.querySelectorAll('html, .page-body')].some((e) => e.scrollWidth > e.clientWidth)"
)
# The buttons that open a menu, a dialog or the sidebar, by screen.
OPENERS = {
    "home": ["Open the sidebar"],
    "run": ["Accept"],
    "project": ["New run"],
    "about": ["Browse"],
    "git": ["Clone", "Actions for ."],
    "files": ["New file"],
    "board": ["Add item"],
    "rules": ["Add rule"],
    "windows": ["Add window"],
    "agents": ["Add agent"],
    "keys": ["Add key"],
    "users": ["Add user"],
}


async def small_targets(panel, openers):
    found = await panel.small_targets()
    for opener in openers:
        await panel.button(opener).first.click()
        await expect(opened := panel.page.locator("[role=dialog], [role=menu]")).to_be_visible()
        found += await panel.small_targets()
        await panel.page.keyboard.press("Escape")
        await expect(opened).to_be_hidden()
    return dict.fromkeys(found)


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
                if "viewport" in look:
                    faults += [
                        f"{name}: {fault}" for fault in await small_targets(panel, OPENERS.get(name, ()))
                    ]
            await panel.page.close()
    assert not faults, "\n".join(faults)
