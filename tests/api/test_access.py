"""Nobody gains or loses a dialog unawares, and a key serves only whom it should."""

import asyncio
import runpy
from itertools import product
from urllib.parse import quote

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from gema0.store.migrate import SCRIPTS
from gema0.store.projects import overlaps
from tests.support.checkout import Checkout
from tests.support.git_servers import ssh_server
from tests.support.model_server import Call
from tests.support.ports import free_port
from tests.support.programs import require_sandbox

pytestmark = pytest.mark.both_databases


async def shared_project(owner, *editors):
    project = await owner.post("projects", name="Shared")
    for editor in editors:
        await owner.put(f"projects/{project['id']}/members/{editor.id}", role="edit")
    return project["id"]


async def told(user):
    events = await user.items("events/history")
    return [event["data"]["name"] for event in events if event["kind"] == "access.ended"]


@pytest.mark.parametrize("way", ["detached", "its project is deleted"])
async def test_a_removed_member_never_gets_their_session_back(admin, way):
    ann, bob = await admin.user("ann"), await admin.user("bob")
    project = await shared_project(ann, bob)
    session = await bob.post("sessions", project_id=project)
    await ann.call("DELETE", f"projects/{project}/members/bob")
    if way == "detached":
        await ann.patch(f"sessions/{session['id']}", project_id=None)
    else:
        await ann.call("DELETE", f"projects/{project}")
    assert (await bob.items("sessions"), await told(bob)) == ([], ["Shared"])
    assert [(each["id"], each["project_id"]) for each in await ann.items("sessions")] == [
        (session["id"], None)
    ]


async def test_only_a_manager_takes_a_session_from_who_began_it_and_they_are_told(admin):
    ann, bob, cat, dan = [await admin.user(name) for name in ("ann", "bob", "cat", "dan")]
    project, private = await shared_project(ann, bob, cat), await shared_project(cat, dan)
    session = f"sessions/{(await bob.post('sessions', project_id=project, title='Talk'))['id']}"
    for target in (private, None):
        assert "bob began this session" in await cat.refused("PATCH", session, project_id=target)

    await ann.put(f"projects/{project}/members/cat", role="manage")
    move = await cat.get(f"{session}/move?project_id={private}")
    assert (move["gains"], move["loses"]) == (["dan"], ["ann", "bob"])
    await cat.patch(session, project_id=private)
    assert [await told(user) for user in (ann, bob, cat, dan)] == [["Talk"], ["Talk"], [], []]
    [entry] = await bob.items(f"projects/{project}/log")
    assert (entry["author"], entry["text"]) == (
        "cat",
        'Moved the session "Talk" away, out of sight of ann, bob.',
    )


async def test_in_managed_mode_a_key_serves_users_only_in_its_projects(managed, admin, repo, tmp_path):
    require_sandbox()
    ann = await admin.user("ann")
    await admin.post("agents", name="a", command="true")
    key = await admin.post("ssh-keys", name="deploy", agents=["a"])
    own, other = [(await ann.post("projects", name=name)) for name in ("Own", "Other")]
    repos, here = f"projects/{own['id']}/repos", f"ssh-keys/{key['id']}"
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        source = {"url": host + quote(str(repo.path)), "agent": "a"}
        refusal = 'SSH_KEY_REQUIRED: The key "deploy" does not serve this project'
        for route in (f"{repos}/clone", f"projects/{own['id']}/buses"):
            assert (await ann.refused("POST", route, **source)).startswith(refusal)
        cloned = await admin.post(f"{repos}/clone", **source)
        fetch = f"{repos}/{cloned['id']}/fetch"
        assert (await ann.refused("POST", fetch)).startswith(refusal)

        assert (await admin.refused("PATCH", here, projects=["misspelt"])).startswith("NOT_FOUND")
        await admin.patch(here, projects=[own["id"]])
        await ann.post(fetch)
        for user in (ann, admin):
            assert (await user.refused("POST", f"projects/{other['id']}/repos/clone", **source)).startswith(
                refusal
            )

        Checkout(managed / "own" / cloned["repo_path"]).git(
            "remote", "set-url", "origin", f"{host}/elsewhere"
        )
        assert (await ann.post(f"{repos}/rescan"))["items"][0]["ssh_key_id"] is None
        await admin.call("DELETE", "agents/a")
        assert "none is bound" in await ann.refused("POST", f"{repos}/clone", **source, repo_path="again")
    await ann.call("DELETE", f"projects/{own['id']}")
    assert (await admin.get(here))["projects"] == [own["id"]]


async def test_the_audit_log_names_each_thing_and_its_new_value_but_no_secret(admin):
    plan = f"projects/{(await admin.post('projects', name='App'))['id']}/plan"
    await admin.patch(f"{plan}/{(await admin.post(plan, title='Ship it'))['id']}", status="done")
    tokens = f"users/{admin.id}/tokens"
    await admin.call("DELETE", f"{tokens}/{(await admin.post(tokens, name='for CI'))['id']}")
    await admin.post("agents", name="gpt", model="openai:gpt-4o", api_key="sk-never-shown")
    await admin.patch(f"users/{admin.id}", password="never shown either")
    entries = {entry["action"]: entry["data"] for entry in await admin.items("audit")}
    assert (entries["plan.changed"]["title"], entries["plan.changed"]["values"]) == (
        "Ship it",
        {"status": "done"},
    )
    assert entries["token.revoked"]["name"] == "for CI"
    assert entries["agent.saved"]["values"] == {"model": "openai:gpt-4o", "name": "gpt"}
    assert (entries["user.changed"]["fields"], entries["user.changed"]["values"]) == (["password"], {})


async def test_the_audit_log_has_the_old_values_which_no_event_and_no_secret_shows(admin, repo):
    ann, project = await admin.user("ann"), await admin.project_in(repo)
    here, place = f"projects/{project['id']}", f"?project_id={project['id']}"
    await admin.post(
        "agents", name="a", command="run --key sk-first-key", api_key="sk-first-key", api_key_env="K"
    )
    await admin.patch("agents/a", command="run", api_key="sk-second-key")
    await admin.patch(here, name="Shop")
    await admin.patch(f"users/{ann.id}", role="lead")
    await admin.patch(f"ssh-keys/{(await admin.post('ssh-keys', name='k'))['id']}", projects=[project["id"]])
    await admin.put("autonomy", enabled=False)
    for role, word in (("edit", "first"), ("view", "second")):
        await admin.put(f"{here}/members/ann", role=role)
        await admin.post(f"{here}/repos", purpose=word)
        await admin.put(f"{here}/forge", host=f"{word}.test", kind="github", token=f"sk-{word}-token")
        await admin.put(f"/api/windows{place}", windows={"A": {"title": word}})
        await admin.put(f"/api/auto-push{place}", rules=[{"pattern": "zeta", "target": "A", "message": word}])
        await admin.post(f"/api/chat{place}", message=f"SAVE zeta: {word}")
    log = await admin.items("audit")
    newest = {entry["action"]: entry["data"] for entry in reversed(log)}
    for action, field, old, new in (
        ("agent.saved", "command", "run --key [secret]", "run"),
        ("project.changed", "name", "App", "Shop"),
        ("user.changed", "role", "user", "lead"),
        ("key.changed", "projects", [], ["Shop"]),
        ("autonomy.changed", "enabled", True, False),
        ("member.changed", "role", "edit", "view"),
        ("repo.changed", "purpose", "first", "second"),
        ("project.forge", "host", "first.test", "second.test"),
        ("console.used", "version", 1, 2),
    ):
        assert (newest[action]["before"], newest[action]["values"]) == ({field: old}, {field: new})
    assert newest["console.used"]["name"] == "zeta.md"
    assert "title=first" in newest["windows.changed"]["before"]["A"]
    assert "message=first" in newest["auto_push.changed"]["before"]["zeta to A"]
    assert "sk-" not in str(log)
    assert not [event for event in await admin.items("events/history") if "before" in event["data"]]


@pytest.mark.parametrize("place", ["inside", "same", "around"])
async def test_a_workspace_in_anothers_ends_with_the_right_to_edit_that(admin, tmp_path, place):
    repo = Checkout.create(tmp_path / "team/app/lib", {"a": "1"})
    ann, bob = await admin.user("ann"), await admin.user("bob")
    folder = {"inside": repo.path, "same": repo.path.parent, "around": tmp_path / "team"}[place]
    host = await admin.project_in(Checkout(repo.path.parent))
    member = f"projects/{host['id']}/members/ann"
    await admin.put(member, role="edit")
    own = await ann.project_in(Checkout(folder), "Mine")
    here, path = f"projects/{own['id']}", repo.path.relative_to(folder)
    await ann.put(f"{here}/members/bob", role="edit")
    wish = {"goal": "Fix", "agent": "manual", "checks": ["true"], "repo_path": str(path)}
    run = await ann.post("runs", project_id=own["id"], **wish)
    assert (await bob.get(f"{here}/files?path={path}/a"))["content"] == "1"

    host = await admin.patch(f"projects/{host['id']}", workspace=str(repo.path), confirm_outside_root=True)
    await (admin.put(member, role="view") if place == "same" else admin.call("DELETE", member))
    for user in (ann, bob):
        assert (await user.refused("GET", f"{here}/files?path={path}/a")).startswith("WORKSPACE_NOT_SET")
        assert (await user.refused("POST", f"runs/{run['id']}/update")).startswith("FORBIDDEN")
    assert (await bob.refused("GET", f"runs/{run['id']}/diff")).startswith("FORBIDDEN")
    assert "lost its workspace" in (await ann.items(f"{here}/log"))[0]["text"]
    assert "overlaps" in await ann.refused("PATCH", here, workspace=str(folder), confirm_outside_root=True)
    assert await admin.get(f"projects/{host['id']}") == host


async def test_who_had_a_folder_first_or_was_given_it_keeps_it(admin, repo):
    ann, bob = await admin.user("ann"), await admin.user("bob")
    first = await ann.project_in(repo)
    given = await admin.project_in(Checkout(repo.path / "tests"), "Tests")
    await admin.patch(f"projects/{given['id']}", owner_id=bob.id)
    await bob.put(f"projects/{given['id']}/members/ann", role="edit")
    await bob.call("DELETE", f"projects/{given['id']}/members/ann")
    assert await ann.items(f"projects/{first['id']}/files") and await bob.items(
        f"projects/{given['id']}/files"
    )


async def test_nobody_reads_a_git_directory_by_any_name(admin, model, repo):
    ann, project = await admin.user("ann"), await admin.project_in(repo)
    await admin.put(f"projects/{project['id']}/members/ann", role="view")
    repo.git("remote", "add", "origin", "https://me:a-token-7391@forge.test/app.git")
    repo.git("clone", "-q", "--bare", ".", "mirror")
    repo.git("init", "-q", "--separate-git-dir", "kept", "inner")
    (repo.path / ".gema0").mkdir()
    for link, target in (("link", ".git"), ("settings", ".git/config"), (".gema0/x.md", "../.git/config")):
        (repo.path / link).symlink_to(target)
    here = f"projects/{project['id']}"
    paths = (
        ".git",
        ".git/config",
        "tests/../.git/config",
        "link/config",
        "settings",
        "mirror/config",
        "kept/config",
    )
    for user, path in product((ann, admin), paths):
        assert (await user.refused("GET", f"{here}/files?path={path}")).startswith("FORBIDDEN"), path
    assert (await admin.refused("PUT", f"{here}/files?path=kept/hooks/x", content="")).startswith("FORBIDDEN")
    await ann.refused("GET", f"/api/notes/x.md?project_id={project['id']}")
    await admin.post(f"{here}/repos/rescan")
    assert "a-token" not in str(await ann.items(f"{here}/repos"))
    await admin.call("DELETE", f"{here}/files?path=link")

    session = await admin.post("sessions", project_id=project["id"], agent="helper", mode="auto")
    model.script = [Call("read_file", path=".git/config"), "It is https://me:a-token-7391@forge.test"]
    await admin.ask(session, "What is the remote?")
    shown = str(await ann.items(f"sessions/{session['id']}/messages"))
    assert "forge.test" in shown and "a-token" not in shown


async def test_a_session_is_not_taken_from_its_owner_by_way_of_a_project_of_ones_own(admin):
    ann, shared = await admin.user("ann"), await admin.post("projects", name="Shared")
    await admin.put(f"projects/{shared['id']}/members/ann", role="edit")
    session = f"sessions/{(await admin.post('sessions', project_id=shared['id']))['id']}"
    own = await ann.post("projects", name="Own")
    assert "began this session" in await ann.refused("PATCH", session, project_id=own["id"])
    assert "Ask them to delete it" in await ann.refused("DELETE", session)
    await ann.call("DELETE", f"sessions/{(await ann.post('sessions', project_id=shared['id']))['id']}")


async def test_of_two_saves_from_one_version_one_wins_and_the_other_is_shown_it(admin):
    here = f"projects/{(await admin.post('projects', name='App'))['id']}"
    saves = [admin.send("PATCH", here, {"name": name, "seen": {"name": "App"}}) for name in ("One", "Two")]
    won, lost = sorted(await asyncio.gather(*saves), key=lambda answer: answer.status_code)
    assert lost.json()["error"]["current"] == {"name": won.json()["name"]}
    await admin.patch(here, name=won.json()["name"], seen={"name": "App"})
    assert (await admin.refused("PATCH", here, seen={"nome": "App"})).startswith("VALIDATION_ERROR")


async def test_an_idempotency_key_holds_for_one_request_of_one_login(admin):
    ann = await admin.user("ann")

    async def create(user, name):
        headers = user.headers | {"Idempotency-Key": "the same"}
        return await user.http.post("/api/v2/projects", json={"name": name}, headers=headers)

    made = [await create(*request) for request in ((ann, "A"), (ann, "A"), (ann, "B"), (admin, "A"))]
    assert len({answer.json()["id"] for answer in made}) == len(await admin.items("projects")) == 3
    await admin.patch(f"users/{ann.id}", disabled=True)
    assert (await create(ann, "A")).status_code == 401


async def test_an_upgrade_finds_the_workspaces_that_rest_on_a_membership(admin, repo):
    ann, host = await admin.user("ann"), await admin.project_in(repo)
    await admin.put(member := f"projects/{host['id']}/members/ann", role="edit")
    own = await ann.project_in(Checkout(repo.path / "tests"), "Mine")

    def migrate_again(tx):
        overlaps.drop(tx)
        with Operations.context(MigrationContext.configure(tx)):
            runpy.run_path(str(SCRIPTS / "versions/0016_workspace_overlaps.py"))["upgrade"]()

    await admin.app.db.write(migrate_again)
    await admin.call("DELETE", member)
    assert (await ann.get(f"projects/{own['id']}"))["workspace"] is None


async def test_a_viewer_reads_no_login_file_and_a_stranger_clones_no_folder_of_the_project(admin, repo):
    repo.commit({".env.example": "TOKEN=", ".gitignore": ".env"})
    repo.write({".env": "TOKEN=sk-7391"})
    (repo.path / "link").symlink_to(".env")
    project, ann = f"projects/{(await admin.project_in(repo))['id']}", await admin.user("ann")
    await admin.put(f"{project}/members/{ann.id}", role="view")
    assert (await ann.get(f"{project}/files?path=.env.example"))["content"] == "TOKEN="
    for path in (".env", "link"):
        assert (await ann.refused("GET", f"{project}/files?path={path}")).startswith("FORBIDDEN")
    assert "sk-7391" in (await admin.get(f"{project}/files?path=.env"))["content"]

    own = f"projects/{(await ann.post('projects', name='Own'))['id']}/repos"
    copy = f"{own}/{(await ann.post(f'{own}/clone', url=str(repo.path)))['id']}"
    assert "may not edit" in await ann.refused("POST", f"{copy}/push")
    await admin.call("DELETE", f"{project}/members/{ann.id}")
    assert "may not view" in await ann.refused("POST", f"{copy}/fetch")
    assert "may not view" in await ann.refused(
        "POST", f"{own}/clone", url=(repo.path / ".git").as_uri(), repo_path="b"
    )
