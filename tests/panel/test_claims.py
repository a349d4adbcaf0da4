from playwright.async_api import expect

from tests.support import website
from tests.support.checkout import Checkout
from tests.support.scripts import FIX, QUICK_CHECK, raw_report, report, script, write


async def test_a_person_compares_pictures_and_outputs_and_opens_the_preview(admin, panel, tmp_path):
    shop = Checkout.create(tmp_path / "shop", website.FILES | {"prices.txt": "tea 2\nmilk 1\n"})
    turn = write("index.html", "<h1>Market</h1>") + write("prices.txt", "tea 2\nmilk <b>3</b>\n")
    turn += "(notes / 'attachments').mkdir(); (notes / 'attachments/tried.txt').write_text('It works')\n"
    await admin.post("agents", name="renamer", command=script(turn))
    project, claims = await admin.project_in(shop), ["page: /", "changes: cat prices.*"]
    run = await admin.post("runs", project_id=project["id"], goal="Rename", agent="renamer", claims=claims)
    await admin.at_rest(run)
    await panel.visit(f"/runs/{run['id']}")

    slider = panel.page.get_by_role("slider", name="Before and after: /")
    await slider.press("End")
    await expect(slider).to_have_attribute("aria-valuetext", "100% before, 0% after")
    await expect(panel.page.get_by_alt_text("/ before the change")).to_have_js_property("naturalWidth", 1280)
    await expect(panel.page.locator("del")).to_have_text("milk 1")
    await expect(panel.page.locator("ins")).to_have_text("milk <b>3</b>")
    own = panel.page.get_by_role("region", name="The agent's own attachments")
    address = await own.get_by_role("link", name="tried.txt").get_attribute("href")
    assert (await admin.send("GET", address)).text == "It works"
    assert not await panel.violations()
    await panel.press("Phone")
    await panel.press("Difference")
    await expect(panel.page.get_by_alt_text("pixels that differ")).to_have_js_property("naturalWidth", 390)

    await panel.press("Preview")
    async with panel.page.context.expect_page() as opening:
        await panel.link("Open it").click()
    opened = await opening.value
    await expect(opened.get_by_role("heading")).to_have_text("Market")
    seen = await opened.evaluate("fetch('/', {method: 'POST', body: 'x'}).then((answer) => answer.json())")
    assert "cookie" not in seen and await opened.evaluate("opener") is None
    await panel.submit("Stop it")
    assert await admin.get(f"runs/{run['id']}/preview") is None


async def test_an_answer_is_read_and_turned_into_work(admin, panel, repo):
    work = FIX + raw_report("## Status\ndone\n## Summary\nAverages.\n## Questions\nRaise on <b>empty</b>?")
    await admin.post("agents", name="reader", command=script(report("answered", "The index is wrong."), work))
    project = await admin.project_in(repo)
    run = await admin.post(
        "runs", project_id=project["id"], goal="Why?", agent="reader", checks=[QUICK_CHECK]
    )
    await admin.at_rest(run)
    await panel.visit(f"/runs/{run['id']}")
    await expect(panel.page.get_by_role("region", name="Answer")).to_contain_text("The index is wrong.")
    await expect(panel.page.get_by_role("button", name="Accept")).to_have_count(0)

    await admin.post(f"runs/{run['id']}/resume", message="Fix it.")
    await expect(panel.page.get_by_role("region", name="Needs you")).to_contain_text("Raise on <b>empty</b>?")
    await expect(panel.page.get_by_role("region", name="What was shown")).to_contain_text("nothing broke")
    assert not await panel.violations()
