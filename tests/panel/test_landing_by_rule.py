from playwright.async_api import expect

from tests.support.plans import Plan, agent


async def test_the_morning_shows_what_landed_and_what_did_not_and_one_click_reverts(admin, panel, repo):
    repo.commit({"gema0.toml": '[auto_land]\nto = "branch"\npaths = ["free.py"]\n'})
    plan, page = (
        await Plan.create(admin, repo, agent("Path(title + '.py').write_text('print(1)')")),
        panel.page,
    )
    for title in ("held", "free"):
        await plan.add(title, checks=["true"], claims=[f"changes: python {title}.py"])
    await admin.post(f"{plan.path}/run", agent="worker")
    await plan.until("done")

    await panel.visit("/")
    await expect(page.get_by_text("Held back. It changes held.py, outside `paths`.")).to_be_visible()
    await expect(page.get_by_role("heading", name="Landed by itself")).to_be_visible()
    await expect(reverts := page.get_by_role("button", name="Revert")).to_have_count(2)
    await reverts.last.click()
    await page.get_by_role("dialog").get_by_role("button", name="Revert").click()
    await expect(page.get_by_text("Landed by itself, and was reverted.")).to_be_visible()
    assert "free.py" not in repo.files("main")

    await panel.visit(f"/runs/{await plan.run_of('held')}")
    await expect(page.get_by_text("It changes held.py, outside `paths`.")).to_be_visible()
    await panel.visit("/stats")
    cells = page.get_by_role("row", name="Within the rule").get_by_role("cell")
    await expect(cells).to_have_text(["1", "0", "0", "0", "1", "0", "0"])
