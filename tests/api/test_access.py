"""Nobody gains or loses a dialog unawares, and a key serves only whom it should."""

import asyncio
from urllib.parse import quote

import pytest

from tests.support.checkout import Checkout
from tests.support.git_servers import ssh_server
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
