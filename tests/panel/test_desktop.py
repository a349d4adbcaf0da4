"""From the console in a browser into a real X11 window."""

import pytest

from gema0.store import marks
from tests.support.desktop import open_desktop
from tests.support.waiting import eventually

EDITOR = "stats.py - shop - Cursor"


@pytest.fixture
def desktop(tmp_path_factory, monkeypatch):
    """Ask for it before `admin`."""
    with open_desktop(tmp_path_factory.mktemp("desktop"), [EDITOR]) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.display)
        yield desktop


async def test_a_push_and_a_rule_reach_the_window(desktop, admin, panel, repo):
    await admin.project_in(repo)
    await panel.visit("/console/windows")
    await panel.press("Add window")
    await panel.submit("Save", **{"Words from its title": "shop", "Program": "chromium"})
    await panel.press("Dry push")
    await panel.sees(f'CURSOR_1 is the window "{EDITOR}"')
    await panel.link("Auto-push").click()
    await panel.press("Add rule")
    await panel.field("When this note changes").fill("docs/zeta")
    await panel.press("Save")
    await panel.sees("no note would fit it")
    await panel.submit("Save", **{"When this note changes": "zeta"})
    panel.forgive("422")

    async def has_been_watched():
        return "begun" in await admin.app.db.read(marks.of, str(repo.path / ".gema0"))

    async def send(line, *expected):
        await panel.field("Command").fill(line)
        await panel.press("Send")
        await eventually(lambda: len(desktop.seen(EDITOR, "sent")) >= len(expected))
        assert desktop.seen(EDITOR, "sent") == list(expected)

    await panel.link("Commands").click()
    await send("PUSH TO CURSOR_1 Zażółć 🙂 @stats.py", first := "Zażółć 🙂 @stats.py")
    # What a folder holds when it is first watched is no change.
    await eventually(has_been_watched)
    await send("SAVE zeta: An idea", first, "zeta.md has changed. Read it. @.gema0/zeta.md")
    await panel.link("Push queue").click()
    await panel.sees("Delivered")


async def test_a_push_from_the_console_is_typed_into_a_real_window(desktop, admin, panel, repo):
    await admin.project_in(repo)
    await panel.visit("/console/windows")
    await panel.press("Add window")
    await panel.submit("Save", Program="chromium", **{"Words from its title": "shop"})
    await panel.link("Commands").click()
    await panel.field("Command").fill("PUSH TO CURSOR_1 Zażółć 🙂")
    await panel.press("Send")
    await panel.link("Push queue").click()
    await panel.sees("Delivered")
    assert await eventually(lambda: desktop.seen(EDITOR, "sent")) == ["Zażółć 🙂"]
