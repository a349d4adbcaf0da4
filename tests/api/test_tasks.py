import asyncio
import hmac
import json

import pytest

from gema0.core.bus import BRANCH
from gema0.notes import bus_files
from gema0.service.installation import open_installation
from gema0.service.settings import load_settings
from tests.support.bus import Bus, syncing_buses
from tests.support.git_servers import ssh_server
from tests.support.plans import agent
from tests.support.ports import free_port
from tests.support.scripts import script

pytestmark = pytest.mark.both_databases


@pytest.fixture
async def bus(admin, tmp_path):
    return await Bus.create(admin, tmp_path)


async def test_a_repeated_key_makes_no_second_task(bus, admin):
    body = {"project_id": bus.project["id"], "goal": "One"}
    headers = admin.headers | {"Idempotency-Key": "monday"}
    answers = await asyncio.gather(
        *(admin.http.post("/api/v2/tasks", json=body, headers=headers) for _ in range(4))
    )
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
    [task] = await admin.items("tasks")
    assert {answer.json()["id"] for answer in answers} == {
        (await bus.add("One", idempotency_key="monday"))["id"]
    }
    other = body | {"goal": "Two", "idempotency_key": "monday"}
    assert (await admin.refused("POST", "tasks", **other)).startswith(
        f"CONFLICT: That idempotency key made the task {task['id']}"
    )


async def test_a_task_is_text_alone_and_needs_a_bus(bus, admin):
    for field, value in {
        "checks": ["true"],
        "agent": "manual",
        "base": BRANCH,
        "architect": "nobody",
    }.items():
        refusal = await admin.refused(
            "POST", "tasks", project_id=bus.project["id"], goal="One", **{field: value}
        )
        assert refusal.startswith("VALIDATION_ERROR")
    task = await bus.add("One")
    for path in (f"{bus.path}/{bus.secrets['id']}", f"projects/{bus.project['id']}"):
        assert "Cancel it first" in await admin.refused("DELETE", path)
    assert bus.secrets["token"] not in json.dumps(await admin.get(bus.path))
    await admin.post(f"tasks/{task['id']}/cancel")
    await admin.call("DELETE", f"{bus.path}/{bus.secrets['id']}")
    assert "has no git bus" in await admin.refused("POST", "tasks", project_id=bus.project["id"], goal="One")


async def test_two_servers_with_no_common_disk_plan_and_carry_a_task(bus, admin, tmp_path):
    thinks = script(
        "print('## Steps\\n1. Read ' + Path('first').read_text() + '2. Write\\n## Advice\\nBe calm.')"
    )
    await admin.post("agents", name="thinker", command=thinks)
    url, key = admin.app.db.engine.url, admin.app.vault.keys()[0]
    settings = load_settings(
        home=tmp_path / "second", database_url=url.render_as_string(False), secret_key=key, bus_poll=0.2
    )
    laptop = bus.laptop("laptop", agent("assert '1. Read first' in instruction\nPath(title).touch()"))
    async with (
        open_installation(settings) as second,
        syncing_buses(second),
        syncing_buses(admin.app),
        bus.running(laptop),
    ):
        task = await bus.until(await bus.add("one", architect="thinker"), "done")
    assert (task["steps"], task["advice"]) == (["Read first", "Write"], "Be calm.")
    assert "2. Write" in bus.remote.git("show", f"{BRANCH}:tasks/{task['id']}/00_ROADMAP.md")
    assert "verified" in (await admin.get(f"tasks/{task['id']}/receipt"))["markdown"].lower()
    assert (
        sum(
            "is on gema0/one-" in entry["text"]
            for entry in await admin.items(f"projects/{bus.project['id']}/log")
        )
        == 1
    )


async def test_an_architect_that_fails_blocks_the_task_until_it_is_resumed(bus, admin):
    await admin.post("agents", name="thinker", command="exit 1")
    async with syncing_buses(admin.app):
        task = await bus.until(await bus.add("one", architect="thinker"), "blocked")
        await admin.patch("agents/thinker", command="echo '1. Write it'")
        await admin.post(f"tasks/{task['id']}/resume")
        assert (await bus.until(task, "queued"))["steps"] == ["Write it"]


async def test_webhooks_are_verified_and_heard_once_and_done_needs_a_receipt(bus, admin):
    secret, url = bus.secrets["webhook_secret"], bus.secrets["webhook_url"]

    async def send(body, header, value):
        answer = await admin.http.post(url, content=body, headers={header: value})
        return answer.json().get("outcome", answer.status_code)

    def github(body, key=secret):
        return "X-Hub-Signature-256", f"sha256={hmac.digest(key.encode(), body, 'sha256').hex()}"

    first, second = (json.dumps({"ref": f"refs/heads/{BRANCH}", "after": after}).encode() for after in "ab")
    ping = b'{"zen": "Keep it simple."}'
    assert await send(first, *github(first, "another")) == await send(second, *github(first)) == 401
    assert await send(first, "X-Gitlab-Token", "another") == await send(first, "X-Other", secret) == 401
    assert [await send(body, *github(body)) for body in (ping, first, first)] == [
        "ignored",
        "accepted",
        "replay",
    ]

    async with syncing_buses(admin.app):
        task = await bus.until(await bus.add("one"), "queued")
        state = bus_files.state(task["id"])
        claim = state.model(
            runner="r",
            runner_id="r",
            runner_key="",
            generation=1,
            at=1,
            lease_seconds=1,
            obeyed=0,
            status="done",
        )
        bus.edit({state.path: state.sealed(claim, bus_files.Token.parse(bus.secrets["token"]).key)})
        assert [await send(second, "X-Gitlab-Token", secret) for _ in range(2)] == ["accepted", "replay"]
        await bus.until(task, "queued", lambda now: "receipt does not count" in now["detail"])


async def test_a_managed_server_reaches_the_branch_with_its_ssh_key(managed, admin, tmp_path):
    key = await admin.post("ssh-keys", name="deploy", agents=["carrier"])
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as address:
        bus = await Bus.create(admin, tmp_path, url=f"{address}{tmp_path}/app.git", agent="carrier")
        assert (await admin.refused("POST", bus.path, url=str(bus.remote.path))).startswith("FORBIDDEN")
        async with syncing_buses(admin.app):
            task = await bus.until(await bus.add("one"), "queued")
    assert bus.read(f"tasks/{task['id']}/task.json")["content"]["goal"] == "one"
