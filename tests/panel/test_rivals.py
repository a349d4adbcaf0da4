import re

from playwright.async_api import expect

from tests.service.runs.test_race import NARROW, PYTEST, RIGHT
from tests.support.audits import APPROVE
from tests.support.scripts import say, script


async def test_rivals_stand_side_by_side_and_a_person_picks_the_other(admin, panel, repo):
    for name, command in {"broken": "exit 1", "narrow": script(NARROW), "right": script(RIGHT)}.items():
        await admin.post("agents", name=name, command=command)
    reads = say(APPROVE + "## Requirements\n- tested: Far apart. Tests: `test_far_apart`")
    await admin.post("agents", name="reader", command=script(reads))
    repo.commit({"gema0.toml": 'auditor = "reader"'})
    await admin.project_in(repo)
    await panel.visit("/")
    await panel.press("New run")
    await panel.field("Agent").select_option("broken")
    await panel.page.get_by_text("Limits, roles and proof").click()
    await panel.field("Fall back to").select_option("narrow")
    await panel.field("Race against").select_option("right")
    await expect(panel.field("Race against (2)")).to_have_value("")
    await panel.submit("Start run", Goal="Fix the median", Checks=PYTEST)

    await panel.sees("narrow: 1 turn")
    await panel.sees(re.compile(r"right \(\w+\) wins"))
    await panel.link("Compare them").click()
    narrow, right = (panel.page.get_by_role("region", name=name) for name in ("narrow (", "right ("))
    await expect(right).to_contain_text("Winner")
    await expect(right).to_contain_text("def midpoint")
    await expect(narrow).to_contain_text("1 fail, 1 pass, 2 cannot run")
    await panel.sees(re.compile(r"test_far_apart of right \(\w+\) fails on narrow"))
    assert not await panel.violations()

    await expect(panel.page.get_by_role("row", name="Far apart")).to_have_text(re.compile("Tested.*Untested"))

    # Whichever rival's page this is, the pick decides what lands.
    by_agent = {run["agent"]: run for run in await admin.items("runs")}
    picked, passed_over = by_agent["narrow"], by_agent["right"]
    await panel.visit(f"/runs/{passed_over['id']}/rivals")
    await panel.press("Pick this one")
    await expect(narrow).to_contain_text("Picked")
    await expect(panel.page).to_have_url(re.compile(picked["id"]))
    assert "that of narrow" in await admin.refused("POST", f"runs/{passed_over['id']}/accept")
    await panel.page.get_by_role("link", name="Home").click()
    rows = panel.page.get_by_role("listitem").filter(has_text="Fix the median")
    await expect(rows.filter(has_text="Picked")).to_contain_text("narrow (")
    await rows.filter(has_text="right (").get_by_role("link").click()
    await panel.press("Follow up")
    await panel.sees(re.compile(r"This is the run of right \(\w+\)\. You picked narrow"))
    await panel.field("Message to the agent").fill("Typed with care")
    await panel.page.keyboard.press("Escape")
    await panel.submit("Discard it")
    await expect(panel.page.get_by_role("dialog")).to_have_count(0)
    await panel.link("Compare them").click()
    await panel.press(f"Accept narrow ({picked['id'].rpartition('-')[2]})")
    await panel.sees(re.compile(r"This lands narrow \(\w+\), and discards right \(\w+\)"))
    await panel.submit("Accept")
    await expect(right).to_contain_text("Discarded")
    await expect(panel.button("Pick this one")).to_have_count(0)
    assert "midpoint" not in repo.read("stats.py")
