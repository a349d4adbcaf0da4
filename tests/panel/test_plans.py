"""A plan in the browser: what it shows is so, and what lands is what was chosen."""

import pytest
from playwright.async_api import expect

from tests.support.checkout import Checkout
from tests.support.forge import TOKEN, forge
from tests.support.plans import ASKS, OWN_FILE, PRICED, Plan, agent


@pytest.fixture
def repo(tmp_path):
    return Checkout.create(tmp_path / "repo", {"list": "first\n"})


def card(panel, title):
    return panel.page.get_by_role("article").filter(
        has=panel.page.get_by_role("button", name=title, exact=True)
    )


async def test_a_plan_goes_on_after_a_part_is_accepted_and_shows_its_own_budget(admin, panel, repo, home):
    plan = await Plan.priced(
        admin, repo, home, agent(f"{ASKS}\n{PRICED}", A=OWN_FILE + PRICED, C=OWN_FILE + PRICED)
    )
    for title, *after in (["A"], ["Q"], ["C", "Q"], ["R"]):
        await plan.add(title, *after)
    await admin.put("autonomy", enabled=False)
    await panel.visit(f"/{plan.path}")
    await panel.press("Run the plan")
    await panel.field("Agent").select_option("worker")
    await panel.submit("Run", **{"Cost limit in USD": "7"})
    await panel.sees("Autonomy is switched off")
    await panel.press("Stop the plan")
    await panel.sees("A person stopped the plan")
    await admin.put("autonomy", enabled=True)
    await panel.press("Run the plan")
    await panel.submit("Run")

    await panel.press("Accept what is done")
    await panel.submit("Accept")
    await panel.sees("Partly accepted")
    await expect(card(panel, "Q")).to_contain_text("Which colour?")
    await panel.choose("Actions for R", "Delete")
    await panel.sees("Its run is discarded")
    await panel.submit("Delete")
    await panel.page.get_by_role("link", name="Home").click()
    await expect(panel.button("Answer")).to_have_count(1)
    await admin.post(f"runs/{await plan.run_of('Q')}/resume", message="Use blue")
    await panel.link("The plan of App").click()
    await expect(card(panel, "C")).to_contain_text("Done, on the plan's branch")
    await panel.sees("$5.00 of $7.00")

    await plan.until("done")
    await plan.add("later", description="Use blue")
    await panel.press("Run the plan")
    await expect(panel.field("Cost limit in USD")).to_have_value("7")
    await panel.submit("Run", **{"Cost limit in USD": "1.5"})
    await panel.sees("$1.00 of $1.50, $4.00 in all")


async def test_discarding_names_what_goes_and_a_squash_keeps_the_items_apart_unless_asked(admin, panel, repo):
    plan = await Plan.create(admin, repo, agent())
    for title, *after in (["one"], ["bad"], ["child", "bad"], ["two"]):
        await plan.add(title, *after)
    await admin.post(f"{plan.path}/run", agent="worker", parallel=1)
    await plan.until("done")
    await panel.visit(f"/runs/{await plan.run_of('bad')}")
    await panel.choose("More actions", "Discard")
    await panel.sees('their work leaves the plan until it is done again: "child"')
    assert not await panel.violations()
    await panel.submit("Discard")

    await panel.visit(f"/{plan.path}")
    await expect(card(panel, "bad")).to_contain_text("Its work was discarded")
    repo.write({"one": "mine"})
    await panel.press("Accept what is done")
    await panel.sees("would overwrite your uncommitted")
    await panel.press("Accept")
    await expect(panel.front.get_by_role("alert")).to_contain_text("Commit, undo or move those edits")
    await expect(panel.front).not_to_contain_text("gema0 ")
    await expect(panel.button("Update it with the agent")).to_have_count(0)
    panel.forgive("409")
    (repo.path / "one").unlink()

    await panel.field("Squash: one commit for each run").check()
    await expect(panel.field("Commits").get_by_role("listitem")).to_have_text(["one", "two"])
    await expect(panel.field("Commit message")).to_have_count(0)
    await panel.field("Make one commit of the whole plan instead").check()
    await expect(panel.field("Squash: one commit for the whole plan")).to_be_checked()
    await panel.submit("Accept", **{"Commit message": "Both"})
    assert repo.git("log", "--format=%s").split("\n") == ["Both", "Change"]
    assert repo.files("main") == ["list", "one", "two"]


async def test_a_list_is_pasted_and_a_label_is_chosen_and_followed(admin, panel, repo, tmp_path, monkeypatch):
    plan = await Plan.create(admin, repo, agent())
    await panel.visit(f"/{plan.path}")
    await panel.press("Import")
    await panel.submit("Import", Tasks="1. [ ] First\n2. [x] Second\n3. [ ] Third")
    await panel.sees("Not added: 1 task ticked")
    await panel.press("Close")
    await expect(card(panel, "Third")).to_contain_text("After First")

    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        server.issues.open("<b>Mine</b>", by="sam", labelled_by="sam")
        server.issues.open("Ours")
        await panel.press("Import")
        await panel.press("Issues with a label")
        await panel.press("Grant a token")
        panel.forgive("409")
        await panel.submit("Save", Host=server.host, Token=TOKEN)
        await panel.field("Label").select_option("agent")
        await panel.field("Agent").select_option("worker")
        await panel.field("Keep taking its issues, and run each to a pull request").check()
        await panel.submit("Import", **{"Most runs a day": "3"})
        await panel.press("Close")
        await expect(card(panel, "Ours").get_by_role("link", name="#21")).to_be_visible()
        await panel.page.get_by_role("link", name="Home").click()
        await panel.sees("<b>Mine</b> is not taken: sam labelled it")
        await panel.press("Stop following")
        await expect(panel.button("Stop following")).to_have_count(0)
