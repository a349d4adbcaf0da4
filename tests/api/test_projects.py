from pathlib import Path

import pytest

pytestmark = pytest.mark.both_databases


async def test_workspaces_are_named_from_any_name_and_outlive_their_project(managed, admin):
    names = ("Мой проект!", "мой  проект", "../..", "CON", "हिन्दी")
    projects = [await admin.post("projects", name=name) for name in names]
    folders = ["мой-проект", "мой-проект-2", "project", "con-2", "हिन्दी"]
    assert [project["workspace"] for project in projects] == [str(managed / name) for name in folders]

    await admin.put(f"projects/{projects[0]['id']}/files?path=kept.txt", content="Kept")
    await admin.call("DELETE", f"projects/{projects[0]['id']}")
    assert (managed / "мой-проект/kept.txt").read_text() == "Kept"
    assert (await admin.post("projects", name=names[0]))["workspace"].endswith("-3")


async def test_managed_mode_lets_nobody_choose_a_path(managed, admin, tmp_path):
    outside = await admin.refused(
        "POST", "projects", name="A", workspace=str(tmp_path / "x"), confirm_outside_root=True
    )
    assert outside.startswith("WORKSPACE_OUTSIDE_ROOT_DENIED")
    assert await admin.refused("POST", "projects", name="A", workspace=str(managed / "chosen"))
    assert await admin.refused("GET", "folders")
    assert not (tmp_path / "x").exists()


async def test_standalone_mode_asks_before_leaving_the_safe_root(admin, tmp_path, home):
    params = {"name": "App", "workspace": str(tmp_path / "new/app")}
    assert (await admin.refused("POST", "projects", **params)).startswith("WORKSPACE_OUTSIDE_ROOT_CONFIRM")
    assert not (tmp_path / "new").exists()
    await admin.post("projects", **params, confirm_outside_root=True)
    assert (await admin.get(f"folders?path={tmp_path}/new"))["folders"] == ["app"]
    refusal = await admin.refused(
        "POST", "projects", name="A", workspace=str(home), confirm_outside_root=True
    )
    assert refusal.startswith("WORKSPACE_OUTSIDE_ROOT_DENIED")


async def test_files_stay_inside_the_workspace_and_stale_writes_conflict(admin, tmp_path):
    project = await admin.post("projects", name="App")
    files, workspace = f"projects/{project['id']}/files?path=", Path(project["workspace"])
    (workspace / "out").symlink_to(tmp_path)
    for path in ("../x", str(tmp_path / "x"), "out/x"):
        assert (await admin.refused("PUT", files + path, content="")).startswith("PATH_TRAVERSAL")
        assert (await admin.refused("GET", files + path)).startswith("PATH_TRAVERSAL")

    first = await admin.put(files + "src/a.txt", content="one\r\n")
    await admin.put(files + "src/a.txt", content="two\r\n", version=first["version"])
    for version in (first["version"], None):
        assert (await admin.refused("PUT", files + "src/a.txt", content="x", version=version)).startswith(
            "CONFLICT"
        )
    assert (workspace / "src/a.txt").read_bytes() == b"two\r\n"

    await admin.patch(f"projects/{project['id']}", workspace=None)
    assert (await admin.refused("GET", files)).startswith("WORKSPACE_NOT_SET")


async def test_a_cycle_in_the_plan_is_refused_by_name(admin):
    plan = f"projects/{(await admin.post('projects', name='App'))['id']}/plan"
    schema = await admin.post(plan, title="Schema", priority="High")
    api = await admin.post(plan, title="API", depends_on=[schema["id"]])
    panel = await admin.post(plan, title="Panel", depends_on=[api["id"]])
    refusal = await admin.refused("PATCH", f"{plan}/{schema['id']}", depends_on=[panel["id"]])
    assert all(title in refusal for title in ("Schema", "API", "Panel"))
    assert await admin.get(f"{plan}/{schema['id']}") == schema
    assert schema["priority"] == "high"


async def test_lists_page_and_a_patch_changes_only_what_it_names(admin):
    made = [await admin.post("projects", name=f"P{n}", description="Kept") for n in range(3)]
    page = await admin.get("projects?limit=2")
    rest = await admin.get(f"projects?limit=2&cursor={page['next']}")
    assert (page["items"] + rest["items"], rest["next"]) == (made[::-1], None)
    assert await admin.patch(f"projects/{made[0]['id']}", color="#fff") == made[0] | {"color": "#fff"}


async def test_moving_and_deleting_stay_inside_the_workspace_and_take_a_link_as_a_link(admin, tmp_path):
    project = await admin.post("projects", name="App")
    files, root, outside = f"projects/{project['id']}/files", Path(project["workspace"]), tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").touch()
    (root / "link").symlink_to(outside)
    await admin.put(f"{files}?path=lib/a", content="1")
    for path in ("..", ".", "../other", "link/kept", str(outside / "kept"), ".git/config", "lib/..", "lib"):
        await admin.refused("DELETE", f"{files}?path={path}")
        await admin.refused("POST", f"{files}/move", path="lib/a", to=path)
    assert "into itself" in await admin.refused("POST", f"{files}/move", path="lib", to="lib/inner")
    assert "Cannot make" in await admin.refused("POST", f"{files}/folder", path="lib/a/b")

    await admin.post(f"{files}/move", path="lib", to="src/lib")
    for path in ("link", "src/lib/a", "src/lib"):
        await admin.call("DELETE", f"{files}?path={path}")
    assert [path.name for path in (*root.rglob("*"), *outside.iterdir())] == ["src", "kept"]


async def test_a_refusal_is_a_plain_sentence_at_its_field(admin, repo):
    run = {"project_id": (await admin.project_in(repo))["id"], "goal": "Fix"}
    for name in ("a", "b"):
        await admin.post("agents", name=name, command="true")
    for path, body, fields in (
        (
            "projects",
            {"name": " ", "color": "#"},
            {"name": "Fill this in.", "color": "Give a colour such as"},
        ),
        (
            "runs",
            run | {"base": "a b", "max_iterations": 0},
            {"base": "a branch's name", "max_iterations": "least 1"},
        ),
        ("runs", run | {"checks": ["true"]}, {"agent": "There are several agents here"}),
    ):
        problem = (await admin.send("POST", path, body)).json()["error"]
        assert problem["fields"].keys() == fields.keys()
        assert all(words in problem["fields"][name] for name, words in fields.items())
        assert "--" not in problem["message"]


async def test_a_slash_at_the_end_names_a_folder(admin):
    project = await admin.post("projects", name="App")
    files, root = f"projects/{project['id']}/files", Path(project["workspace"])
    await admin.put(f"{files}?path=a.txt", content="1")
    assert "names a folder" in await admin.refused("PUT", f"{files}?path=docs/", content="")
    await admin.post(f"{files}/move", path="a.txt", to="archive/")
    assert (root / "archive/a.txt").read_text() == "1"
    await admin.post(f"{files}/move", path="archive/a.txt", to="./")
    assert "End with a slash" in await admin.refused("POST", f"{files}/move", path="a.txt", to="archive")
