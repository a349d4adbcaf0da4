import pytest

pytestmark = pytest.mark.both_databases


async def test_notes_are_saved_listed_and_read_in_a_workspace_with_no_repository(admin):
    here = f"project_id={(await admin.post('projects', name='App'))['id']}"
    assert (await admin.post(f"/api/chat?{here}", message="hello"))["reply"] == "hello"
    for text in ("zażółć", "second"):
        await admin.post(f"/api/chat?{here}", message=f"zapisz plan: {text}")
    assert {n["name"]: n["version"] for n in await admin.items(f"/api/notes?{here}")}["plan.md"] == 2
    assert (await admin.get(f"/api/notes/plan.md?{here}"))["content"] == "second"
    assert (await admin.get(f"/api/notes/plan.md?{here}&version=1"))["content"] == "zażółć"
    assert [v["version"] for v in await admin.items(f"/api/notes/plan.md/versions?{here}")] == [2, 1]
    assert (await admin.refused("GET", f"/api/notes/none.md?{here}")).startswith("NOT_FOUND")
    assert (await admin.refused("POST", f"/api/chat?{here}", message="SAVE ../x: y")).startswith(
        "PATH_TRAVERSAL"
    )
    assert "is no repository" in (await admin.post(f"/api/chat?{here}", message="healthcheck"))["reply"]


async def test_a_saved_window_map_and_rules_steer_the_queue(admin, repo):
    here = f"project_id={(await admin.project_in(repo))['id']}"
    rule = {"pattern": "*.md", "target": "cursor_2"}
    assert (await admin.get(f"/api/windows?{here}"))["path"] is None
    await admin.put(f"/api/windows?{here}", windows={"cursor_1": {"title": "app"}})
    assert 'no window "cursor_2"' in await admin.refused("PUT", f"/api/auto-push?{here}", rules=[rule])
    saved = await admin.put(f"/api/auto-push?{here}", rules=[rule | {"target": "CURSOR_1"}])
    assert saved == await admin.get(f"/api/auto-push?{here}") and saved["rules"][0]["pattern"] == "*.md"

    assert (await admin.post(f"/api/queue/pause?{here}"))["paused"]
    await admin.post(f"/api/chat?{here}", message="PUSH TO CURSOR_1 look @stats.py")
    [push] = await admin.items(f"/api/queue?{here}")
    assert (push["status"], push["text"], push["file"]) == ("queued", "look", "stats.py")
    assert (await admin.post(f"/api/queue/clear?{here}"))["items"][0]["status"] == "cancelled"
    assert not (await admin.post(f"/api/queue/resume?{here}"))["paused"]

    repo.write({".gema0/windows_map.json": "{"})
    assert "not valid JSON" in (await admin.get(f"/api/windows?{here}"))["problem"]


async def test_every_offered_opening_begins_a_command(admin, repo):
    here = f"project_id={(await admin.project_in(repo))['id']}"
    for command in await admin.items("/api/chat/commands"):
        assert command["usage"].startswith(command["openings"][0])
        answer = await admin.send("POST", f"/api/chat?{here}", {"message": command["openings"][0]})
        assert answer.json().get("command") != "echo"


async def test_with_no_project_only_an_admin_reaches_the_servers_own_repository(admin, repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    await admin.post("/api/chat", message="SAVE idea: text")
    assert repo.read(".gema0/idea.md") == "text"
    assert (await (await admin.user("ann")).refused("GET", "/api/notes")).startswith("FORBIDDEN")


async def test_managed_mode_types_into_no_window(managed, admin):
    here = f"project_id={(await admin.post('projects', name='App'))['id']}"
    assert (await admin.refused("POST", f"/api/chat?{here}", message="BROADCAST hi")).startswith("FORBIDDEN")


async def test_ask_uses_the_agents_stored_key(admin, model):
    await admin.patch("agents/helper", api_key="sk-the-stored-key")
    here = f"project_id={(await admin.post('projects', name='App'))['id']}"
    assert (await admin.post(f"/api/chat?{here}", message="ASK helper Why?"))["reply"] == model.aside
    assert "Bearer sk-the-stored-key" in model.requests[0].headers.values()
