"""No write replaces what its author has not seen."""

import json
import re

from playwright.async_api import expect

from tests.support.checkout import BUGGY_MEDIAN


async def test_a_form_saves_only_what_was_changed_and_asks_before_it_replaces(admin, panel):
    await panel.visit("/")
    await panel.press("New project")
    await panel.field("Name").fill("Shop")
    await panel.front.locator("form").evaluate("(form) => { form.requestSubmit(); form.requestSubmit(); }")
    await panel.link("Project").click()
    [project] = await admin.items("projects")
    here = f"projects/{project['id']}"

    async def save(section):
        await panel.page.get_by_role("region", name=section).get_by_role("button", name="Save").click()

    await panel.field("Description").fill("Mine")
    await admin.patch(here, name="Store", icon="globe", color="teal", invariants=["Their rule"])
    await expect(panel.page.get_by_role("heading", level=1)).to_have_text("Store")
    await save("Look")
    await expect(panel.field("Name")).to_have_value("Store")
    now = await admin.get(here)
    assert [now[name] for name in ("name", "icon", "color", "description")] == [
        "Store",
        "globe",
        "teal",
        "Mine",
    ]

    await panel.field("Description").fill("My words")
    await admin.patch(here, description="Their words")
    await save("Look")
    await expect(panel.page.get_by_role("dialog")).to_contain_text(re.compile("Their words.*My words"))
    assert (await admin.get(here))["description"] == "Their words"
    assert not await panel.violations()
    await panel.submit("Save mine over it")

    await panel.press("Edit the invariant")
    await admin.patch(here, invariants=["Their rule", "Their second", "Their third"])
    await panel.submit("Save", Invariant="My rule")
    await panel.page.locator("li", has_text="Their second").get_by_label("Drop the invariant").click()
    await panel.submit("Drop")
    await panel.field("New invariant").fill("My second")
    await panel.press("Add invariant")
    await panel.sees("My second")
    await admin.lesson_in(project["id"])
    await panel.sees("make seed")
    assert not await panel.violations()
    await panel.press("Drop the lesson")
    await panel.submit("Drop")
    await expect(panel.page.get_by_text("make seed")).to_have_count(0)

    await panel.field("Folder").fill("")
    await save("Workspace")
    await panel.submit("Clear it")
    await panel.sees("The project has none")
    now = await admin.get(here)
    assert (now["invariants"], now["workspace"]) == (["My rule", "Their third", "My second"], None)

    # The server takes the entry, and its answer is lost on the way.
    async def lose(route):
        await route.fetch()
        await route.abort()

    await panel.page.route("**/log", lose, times=1)
    await panel.field("New entry").fill("Once")
    await panel.press("Add entry")
    await panel.sees("The server cannot be reached")
    await panel.press("Add entry")
    await expect(panel.field("New entry")).to_have_value("")
    assert [entry["text"] for entry in await admin.items(f"{here}/log")] == ["Once"]

    await panel.visit("/settings/audit")
    await panel.sees("name=Store · description: nothing → Mine")
    panel.forgive("409", "ERR_FAILED")


async def test_files_are_compared_renamed_and_deleted_with_no_edit_lost(admin, panel, repo):
    editor = panel.field("Text of stats.py")
    await panel.visit(f"/projects/{(await admin.project_in(repo))['id']}/files?file=stats.py")
    await editor.press("Control+End")
    await panel.page.keyboard.type("# Mine")
    repo.write({"stats.py": "# First\n"})
    await panel.press("Refresh")
    await panel.press("Compare")
    await expect(panel.front).to_contain_text("-# First")
    repo.write({"stats.py": "# Second\n"})
    await panel.press("Save mine over it")
    await expect(panel.front).to_contain_text("-# Second")
    assert repo.read("stats.py") == "# Second\n"
    await panel.submit("Save mine over it")
    assert repo.read("stats.py") == BUGGY_MEDIAN + "# Mine"

    await editor.press("Control+End")
    await panel.page.keyboard.type(" too")
    (repo.path / "stats.py").write_bytes(theirs := "# Привет".encode("cp1251"))
    await editor.press("Control+s")
    await panel.sees('"stats.py" is not UTF-8 text')
    await panel.press("Save as a new file")
    await panel.submit("Save", Path="mine.py")
    assert (repo.read("mine.py"), (repo.path / "stats.py").read_bytes()) == (
        BUGGY_MEDIAN + "# Mine too",
        theirs,
    )

    await panel.field("Text of mine.py").press("Control+End")
    await panel.page.keyboard.type("!")
    await panel.press("New folder")
    await panel.submit("Create", Path="lib")
    await panel.choose("Actions for mine.py", "Rename or move")
    await panel.field("Path").fill("stats.py")
    await panel.press("Rename")
    await expect(panel.field("Path")).to_have_accessible_description(re.compile("exists already"))
    await panel.submit("Rename", Path="lib/mine.py")
    await panel.field("Text of lib/mine.py").press("Control+s")
    await expect(panel.button("Saved")).to_be_visible()
    assert repo.read("lib/mine.py").endswith("# Mine too!")
    await panel.choose("Actions for stats.py", "Delete")
    await panel.submit("Delete")
    await expect(panel.field("Open files")).to_have_text("mine.py")
    assert not (repo.path / "stats.py").exists()
    panel.forgive("409", "422", "404")


async def test_rules_and_notes_keep_what_others_saved(admin, panel, repo):
    place = f"?project_id={(await admin.project_in(repo))['id']}"
    rules = [{"pattern": name, "target": "CURSOR_1"} for name in ("a.md", "b.md", "c.md")]
    await admin.put(f"/api/windows{place}", windows={"CURSOR_1": {"title": "shop"}})
    await admin.put(f"/api/auto-push{place}", rules=rules[:2])
    await panel.visit("/console/commands")
    await panel.field("Command").fill("A line to keep")
    await panel.press("Send")

    await panel.link("Auto-push").click()
    await panel.press("Edit the rule for a.md")
    await admin.put(f"/api/auto-push{place}", rules=rules)
    await panel.submit("Save", Message="Mine")
    await panel.link("Windows").click()
    await panel.press("Edit CURSOR_1")
    await panel.submit("Save", Name="EDITOR")
    await panel.link("Auto-push").click()
    await expect(panel.page.get_by_text("No such window")).to_have_count(3)
    await panel.press("Delete the rule for b.md")
    await panel.submit("Delete")
    await panel.press("Edit the rule for a.md")
    await panel.field("Tell this window").select_option("EDITOR")
    await panel.submit("Save")
    saved = json.loads(repo.read(".gema0/auto_push.json"))["rules"]
    assert [(rule["pattern"], rule["target"]) for rule in saved] == [("a.md", "EDITOR"), ("c.md", "CURSOR_1")]
    assert saved[0]["message"] == "Mine"

    repo.write({(note := ".gema0/R&D notes.md"): "First"})
    await panel.link("Notes").click()
    await panel.press("R&D notes.md")
    await panel.sees("First")
    await panel.press("Edit")
    await panel.field("Text").fill("    indented\n")
    repo.write({note: "Theirs"})
    await panel.press("Save")
    await panel.sees("This was changed while you edited it")
    assert repo.read(note) == "Theirs"
    await panel.submit("Save mine over it")
    await expect(panel.page.get_by_role("dialog")).to_have_count(0)
    assert repo.read(note) == "    indented\n"
    panel.forgive("409")

    await panel.link("Commands").click()
    await expect(panel.field("Replies")).to_contain_text("A line to keep")


async def test_no_draft_goes_without_a_question_and_a_file_has_one_tab(admin, panel, repo):
    project = await admin.project_in(repo)
    here, tabs = f"/projects/{project['id']}", panel.field("Open files").get_by_role("listitem")
    repo.write({name: name for name in ("h.txt", "a.txt", "b.txt")})
    (repo.path / "alias").symlink_to("h.txt")

    async def rename(name, to):
        await panel.choose(f"Actions for {name}", "Rename or move")
        await panel.field("Path").fill(to)
        await panel.press("Rename")

    await panel.visit(f"{here}/files?file=./h.txt")
    await panel.field("Text of h.txt").fill("Mine")
    await panel.press("alias")
    await expect(panel.page).to_have_url(re.compile("alias"))
    await expect(tabs).to_have_text(["h.txt"])
    await panel.press("a.txt")
    await expect(panel.field("Text of a.txt")).to_be_visible()
    (repo.path / "h.txt").unlink()
    await rename("a.txt", "./h.txt")
    await expect(tabs).to_have_text(["h.txt"])
    await expect(panel.field("Text of h.txt")).to_have_text("Mine")
    await panel.press("Discard mine")
    await panel.submit("Cancel")

    await panel.press("b.txt")
    await panel.field("Text of b.txt").fill("Also mine")
    (repo.path / "h.txt").unlink()
    await rename("b.txt", "h.txt")
    await panel.sees("Not saved: h.txt")
    await panel.submit("Cancel")
    await panel.submit("Rename", Path="archive/")
    await expect(panel.field("Text of archive/b.txt")).to_have_text("Also mine")
    assert repo.read("archive/b.txt") == "b.txt"

    await panel.link("Project").click()
    await panel.press("Delete the project")
    await panel.sees("Your unsaved edits to h.txt, archive/b.txt are lost")
    await panel.submit("Cancel")
    await admin.call("DELETE", f"projects/{project['id']}")
    async with panel.page.expect_download() as download:
        await panel.button("Download my text").first.click()
    assert (await (await download.value).path()).read_text() == "Mine"
    panel.forgive("404")


async def test_an_old_version_is_saved_as_it_is_and_each_conflict_says_what_it_is(admin, panel):
    project, _ = await admin.post("projects", name="App"), await admin.user("ann")
    note = f"/api/notes/zeta?project_id={project['id']}"
    for text in ("First", "Second"):
        await admin.put(note, content=text)
    await panel.visit("/console/notes?note=zeta.md&version=1")
    await panel.press("Edit")
    await panel.submit("Save")
    await panel.press("New note")
    await panel.field("Name").fill("zeta")
    await panel.field("Text").fill("Another")
    await panel.press("Save")
    await panel.sees('There is already a note "zeta.md"')
    assert [(await admin.get(note))[field] for field in ("version", "content")] == [3, "First"]

    await admin.put(f"projects/{project['id']}/members/ann", role="view")
    await panel.visit(f"/projects/{project['id']}/project")
    await panel.field("A user's name").fill("ann")
    await panel.press("Add member")
    await panel.sees("ann is a member already, and may view")
    await admin.call("DELETE", member := f"projects/{project['id']}/members/ann")
    assert "no longer a member" in await admin.refused("PUT", member, role="edit", seen={"role": "view"})
    panel.forgive("409")
