"""Access ends when it is taken away."""

import re

from playwright.async_api import expect

from tests.support.browser import PHONE, Panel

PASSWORD = "a long password"


async def log_in(panel, name):
    await panel.field("Name").fill(name)
    await panel.field("Password").fill(PASSWORD)
    await panel.press("Log in")
    await panel.sees(name)


async def test_what_a_user_may_no_longer_see_leaves_their_panel(admin, panel, panel_of, repo):
    ann, _ = [await admin.user(name, password=PASSWORD) for name in ("ann", "bob")]
    project, doomed = await admin.project_in(repo), await admin.post("projects", name="Doomed")
    members = f"projects/{project['id']}/members"
    for path in (f"{members}/ann", f"{members}/bob", f"projects/{doomed['id']}/members/ann"):
        await admin.put(path, role="edit")
    session = await ann.post("sessions", project_id=project["id"], title="Talk")
    anns = await panel_of(ann, logged_in=False)
    await anns.visit(f"/sessions/{session['id']}/files?file=stats.py")
    await log_in(anns, "ann")
    await anns.field("Text of stats.py").press_sequentially("# Unsaved")

    await admin.call("DELETE", f"projects/{doomed['id']}")
    await anns.sees('"Doomed" is no longer open to you')
    await expect(anns.link("Doomed")).to_be_hidden()
    await anns.press("Start a run")
    await admin.call("DELETE", f"{members}/ann")
    await anns.sees("Not found")
    await expect(anns.page.get_by_role("dialog")).to_be_hidden()
    await expect(anns.page.locator(".shell")).not_to_contain_text(re.compile("App|Talk|Unsaved"))
    assert "Unsaved" not in await anns.page.evaluate("JSON.stringify(sessionStorage)")

    # The shortcut works from the same key on a Russian layout.
    await panel.visit("/")
    await panel.link("Talk").dispatch_event("keydown", {"key": "ь", "code": "KeyM"})
    await panel.page.get_by_role("option", name="No project").click()
    await panel.sees("bob will no longer see it")
    await panel.submit("Move")
    await panel.sees("has no project now")
    assert await ann.items("sessions") == []
    await panel.page.locator("main").dispatch_event("keydown", {"key": "л", "code": "KeyK", "ctrlKey": True})
    await expect(panel.page.get_by_role("combobox", name="Go to")).to_be_visible()

    await admin.put(f"{members}/ann", role="edit")
    await anns.visit(f"/projects/{project['id']}/files?file=stats.py")
    await anns.field("Text of stats.py").press_sequentially("# Unsaved")
    second = Panel(await anns.page.context.new_page(), admin.url)
    await second.visit("/")
    await second.choose("ann user", "Log out")
    await anns.sees("Log in to Gema0")
    await log_in(anns, "bob")
    await expect(anns.field("Text of stats.py")).to_contain_text("def median")
    await expect(anns.field("Text of stats.py")).not_to_contain_text("Unsaved")
    await anns.page.context.close()
    anns.forgive("401", "404")


async def test_on_a_phone_the_autonomy_switch_fits_a_thumb_and_asks_first(admin, panel_of):
    panel = await panel_of(admin, viewport=PHONE)
    await panel.visit("/")
    switch = panel.page.get_by_role("switch")
    box = await switch.bounding_box()
    assert min(box["width"], box["height"]) >= 44
    await switch.click()
    await panel.sees("Switch autonomy off?")
    assert await admin.get("autonomy") == {"enabled": True}
    await panel.submit("Switch it off")
    await panel.sees("Autonomy is off")
    await panel.page.close()
