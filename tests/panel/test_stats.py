from playwright.async_api import expect

from tests.support.scripts import CHURN, FIX, QUICK_CHECK, report, script


async def test_an_agents_record_is_shown_to_those_who_may_see_its_runs(admin, panel, repo):
    await admin.post("agents", name="boaster", command=script(CHURN + report(), FIX + report()))
    project = (await admin.project_in(repo))["id"]
    await admin.at_rest(
        await admin.post("runs", project_id=project, agent="boaster", goal="Fix it", checks=[QUICK_CHECK])
    )
    await panel.visit("/stats")
    cells = panel.page.get_by_role("row", name="boaster").get_by_role("cell")
    await expect(cells).to_contain_text(["1", "1 of 1", "0 of 1", "2.0", "s", "No price", "1 of 2"])
    await expect(cells.last.locator(".share-bar span")).to_have_attribute("style", "width: 50%;")
    await panel.page.get_by_label("Repository").select_option(str(repo.path))
    await panel.page.reload()
    await expect(panel.page.get_by_label("Repository")).to_have_value(str(repo.path))
    await expect(cells).to_have_count(7)

    assert (await admin.get("stats?repo=/elsewhere"))["agents"] == []
    assert await (await admin.user("outsider")).get("stats") == {
        "agents": [],
        "repositories": [],
        "outcomes": [],
    }
