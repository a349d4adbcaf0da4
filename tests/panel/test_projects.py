import json
import shutil
import socket
from pathlib import Path

from playwright.async_api import expect

from tests.api.test_sessions import ACP
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN, Checkout
from tests.support.command_line import processes_with
from tests.support.git_servers import https_server
from tests.support.model_server import Call, Garbage, ModelServer
from tests.support.scripts import QUICK_CHECK
from tests.support.server import running_server
from tests.support.waiting import eventually


async def test_an_unsaved_tab_survives_a_move_and_a_conflict(admin, panel, repo, tmp_path):
    other = Checkout.create(tmp_path / "other", {"stats.py": "# Another\n", "only_here.md": ""})
    first, second = await admin.project_in(repo, "First"), await admin.project_in(other, "Second")
    session = await admin.post("sessions", project_id=first["id"], title="Talk")
    page, editor = panel.page, panel.field("Text of stats.py")

    async def project_of_session():
        return (await admin.get(f"sessions/{session['id']}"))["project_id"]

    await panel.visit(f"/sessions/{session['id']}/files")
    await panel.press("stats.py")
    await editor.press("Control+End")
    await page.keyboard.type("# Mine")

    await panel.link("Talk").hover()
    await page.mouse.down()
    box = await panel.link("Second").bounding_box()
    await page.mouse.move(box["x"] + 40, box["y"] + 10, steps=8)
    await expect(page.locator(".drop-target")).to_contain_text("Second")
    await page.mouse.up()
    await expect(panel.field("Files of Second")).to_contain_text("only_here.md")
    assert await project_of_session() == second["id"]
    await panel.sees("In First")
    await expect(editor).to_contain_text("# Mine")
    await editor.press("Control+s")
    await expect(panel.button("Saved")).to_be_visible()
    assert (repo.read("stats.py"), other.read("stats.py")) == (BUGGY_MEDIAN + "# Mine", "# Another\n")

    await page.keyboard.type(" too")
    repo.write({"stats.py": FIXED_MEDIAN})
    await editor.press("Control+s")
    await panel.sees("This file was changed while you edited it")
    assert repo.read("stats.py") == FIXED_MEDIAN
    panel.forgive("409")
    assert not await panel.violations()

    await panel.link("Talk").press("m")
    await page.get_by_role("combobox").fill("no pro")
    await page.keyboard.press("Enter")
    await panel.sees("has no project now")
    assert await project_of_session() is None
    page.on("dialog", lambda leaving: leaving.accept())
    await page.reload()
    await expect(editor).to_contain_text("# Mine too")
    await panel.press("Discard mine")
    await panel.submit("Discard")
    await expect(editor).to_contain_text("middle")


async def test_the_editor_keeps_line_endings(admin, panel, repo):
    files = {"dos.txt": b"a\r\nb", "mixed.txt": b"a\r\nb\nc"}
    project = await admin.project_in(repo)
    for (name, content), ending in zip(files.items(), (b"\r\n", b"\n"), strict=True):
        (repo.path / name).write_bytes(content)
        await panel.visit(f"/projects/{project['id']}/files?file={name}")
        for key in ("Control+End", "Enter", "z"):
            await panel.field(f"Text of {name}").press(key)
        await panel.press("Save")
        await expect(panel.button("Saved")).to_be_visible()
        assert (repo.path / name).read_bytes() == content + ending + b"z"


async def test_a_clone_shows_its_progress_and_removing_it_keeps_the_files(
    admin, panel, repo, tmp_path, monkeypatch
):
    served = tmp_path / "served"
    repo.git("clone", "-q", "--bare", ".", str(served / "app.git"))
    await panel.visit("/")
    await panel.press("New project")
    await panel.submit("Create project", Name="Shop")
    await panel.link("Add a repository").click()
    await panel.press("Clone")
    with https_server(served) as (host, certificate):
        monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
        await panel.field("URL").fill(f"{host}/none.git")
        await panel.press("Clone")
        await panel.sees("Check the URL")
        panel.forgive("422")
        async with panel.holding("**/repos/clone*"):
            await panel.field("URL").fill(f"{host}/app.git")
            await panel.field("Purpose").fill("The back end")
            await panel.press("Clone")
            await expect(panel.field("Cloning")).to_have_attribute("value", "100")
    await expect(panel.page.get_by_role("dialog")).to_be_hidden()
    for fact in ("HTTPS", "The back end", f"{host}/app.git"):
        await panel.sees(fact)

    await panel.choose("Actions for app", "Remove")
    await panel.sees("Its files stay")
    await panel.submit("Remove")
    await panel.sees("No repositories yet")
    assert Path((await admin.items("projects"))[0]["workspace"], "app/stats.py").exists()
    await panel.press("Rescan")
    await panel.sees(f"{host}/app.git")
    shutil.rmtree(Path((await admin.items("projects"))[0]["workspace"], "app"))
    await panel.press("Rescan")
    await panel.sees("Repositories in the workspace: 0.")
    await panel.sees("Its folder is gone")

    # A host that takes the call and never answers.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        await panel.press("Clone")
        await panel.field("URL").fill(url := f"https://127.0.0.1:{silent.getsockname()[1]}/slow.git")
        await panel.press("Clone")
        await eventually(lambda: processes_with(url))
        await panel.submit("Cancel")
        await eventually(lambda: not processes_with(url))


async def test_a_chat_writes_only_what_was_allowed_and_shows_markup_as_text(admin, panel, repo):
    markup = '<img src="/x" onerror="alert(1)">'
    half = {
        "id": "c",
        "created": 1,
        "model": "m",
        "choices": [{"index": 0, "delta": {"content": "Half a sen"}}],
    }
    script = [
        *[Call("write_file", path="stats.py", content=FIXED_MEDIAN)] * 3,
        Garbage("text/event-stream", f"data: {json.dumps(half)}\n\n", missing_bytes=100),
        f"**Fixed** {markup} ![a picture](/y) [a link](javascript:alert(1))",
    ]
    with ModelServer(*script) as model:
        await admin.post("agents", name="helper", model="scripted", base_url=f"{model.url}/v1")
        await panel.visit(f"/projects/{(await admin.project_in(repo))['id']}")
        await panel.press("New session")
        await panel.field("Message").fill(markup)
        await panel.page.keyboard.press("Enter")
        await panel.sees("The agent asks for permission")
        await expect(panel.page.locator(".question .removed")).to_contain_text("return ordered[len")
        await panel.press("Deny")
        await panel.sees("Denied: not written")
        await expect(panel.page.locator(".question")).to_have_count(1)
        repo.write({"stats.py": BUGGY_MEDIAN + "# Mine\n"})
        await panel.press("Allow")
        await panel.sees("Failed: not written")
        await expect(panel.page.locator(".question")).to_contain_text("-# Mine")
        assert repo.read("stats.py") == BUGGY_MEDIAN + "# Mine\n"
        await panel.press("Allow")
        messages = panel.field("Messages")
        await expect(messages.locator(".markdown strong")).to_have_text("Fixed")
        await expect(messages.locator(".markdown")).to_contain_text(markup)
        await expect(messages).not_to_contain_text("Half a sen")
        await expect(messages.locator(".step:not(.unapplied) .diff")).to_have_count(1)
        await expect(panel.page.locator("main img, main a[href^=javascript]")).to_have_count(0)
        assert repo.read("stats.py") == FIXED_MEDIAN


async def test_a_reply_streams_across_a_reload_and_can_be_aborted(admin, panel):
    await admin.post("agents", name="talker", kind="acp", command=ACP)
    await panel.visit("/")
    await panel.page.get_by_text("No project", exact=True).hover()
    await panel.press("New session in No project")
    await panel.field("Message").fill("import time\nfor n in range(3000): say(f'{n}🙂 '); time.sleep(0.1)")
    await panel.press("Send")
    await panel.sees("0🙂 1🙂 2🙂 3🙂")
    await panel.page.reload()
    count = (await panel.page.locator(".markdown").inner_text()).count("🙂")
    await panel.sees(" ".join(f"{n}🙂" for n in range(count + 10)))
    await panel.press("Abort")
    await panel.sees("The reply was stopped")


async def test_in_managed_mode_the_workspace_is_read_only(panel_of, monkeypatch):
    monkeypatch.setenv("GEMA0_MODE", "managed")
    async with running_server() as admin:
        panel = await panel_of(admin)
        await panel.visit(f"/sessions/{(await admin.post('sessions'))['id']}/project")
        await panel.press("Create a project")
        await panel.submit("Create project", Name="Shop")
        await expect(panel.field("Folder")).to_have_value((await admin.items("projects"))[0]["workspace"])
        await expect(panel.field("Folder")).not_to_be_editable()
        await expect(panel.button("Browse")).to_be_hidden()
        await panel.page.close()


async def test_a_viewer_logs_in_and_gets_no_control_until_promoted(admin, panel_of, repo):
    viewer = await admin.user("ann", password="a long password")
    project, _ = await admin.project_in(repo), await admin.post("projects", name="Secret")
    here = f"projects/{project['id']}"
    await admin.put(f"{here}/members/ann", role="view")
    await admin.post(f"{here}/repos")
    await admin.post(f"{here}/plan", title="An item")
    await admin.put("autonomy", enabled=False)
    run = await admin.post("runs", project_id=project["id"], goal="Fix", agent="manual", checks=[QUICK_CHECK])
    session = await admin.post("sessions", project_id=project["id"], title="Talk")

    panel = await panel_of(viewer, logged_in=False)
    await panel.visit(f"/runs/{run['id']}")
    assert not await panel.violations()
    await panel.field("Name").fill("ann")
    await panel.field("Password").fill("a long password")
    await panel.press("Log in")
    await panel.sees("Switch it on first")
    await expect(panel.page.get_by_role("switch")).to_be_disabled()
    await expect(panel.link("Secret")).to_be_hidden()

    buttons = panel.page.locator("main").get_by_role("button")
    await expect(buttons).to_have_text([])
    offered = {
        f"/{here}/git": [],
        f"/{here}/project": [],
        f"/{here}/plan": ["Board", "Graph", "An item"],
        "/console/queue": [],
        "/settings/agents": [],
        f"/sessions/{session['id']}": [],
    }
    for path, labels in offered.items():
        await panel.visit(path)
        await expect(buttons).to_have_text(labels)
    await panel.link("Files").click()
    await panel.press("stats.py")
    await expect(panel.field("Text of stats.py")).to_have_attribute("aria-readonly", "true")

    await admin.put(f"{here}/members/ann", role="edit")
    await expect(panel.button("Start a run")).to_be_visible()
    await expect(panel.field("Text of stats.py")).not_to_have_attribute("aria-readonly", "true")
    await panel.page.close()
