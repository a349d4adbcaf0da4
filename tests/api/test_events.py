import json
from contextlib import aclosing

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from gema0.core.stream_event import StreamEvent
from gema0.service.projects import feed
from gema0.store import events
from gema0.store.accounts import users

pytestmark = pytest.mark.both_databases


async def test_a_stream_resumes_from_its_cursor(admin):
    async with admin.events() as stream:
        await admin.post("projects", name="First")
        first = await anext(stream)
    await admin.post("projects", name="Missed")
    async with admin.events(headers={"Last-Event-ID": str(first["id"])}) as stream:
        assert (await anext(stream))["data"]["name"] == "Missed"
    url = admin.url.replace("http", "ws") + f"/ws?cursor={first['id']}"
    async with connect(url, additional_headers=admin.headers, proxy=None) as socket:
        assert json.loads(await socket.recv())["data"]["name"] == "Missed"
    with pytest.raises(InvalidStatus):
        await connect(url, proxy=None)


async def test_a_stream_follows_the_callers_rights_as_they_change(admin):
    ann, project = await admin.user("ann"), await admin.post("projects", name="App")
    here = f"projects/{project['id']}"
    await admin.put(f"{here}/members/ann", role="view")
    async with ann.events() as stream:
        await admin.post("projects", name="Private")
        await admin.post(f"{here}/plan", title="Seen")
        assert (await anext(stream))["project_id"] == project["id"]
        await admin.call("DELETE", f"{here}/members/ann")
        await admin.post(f"{here}/plan", title="Unseen")
        own = await ann.post("projects", name="Own")
        last = await anext(stream)
        assert (last["kind"], last["data"]["id"], last["data"]["by"]) == (
            "access.ended",
            project["id"],
            "admin",
        )
        assert (await anext(stream))["project_id"] == own["id"]
        await admin.patch(f"users/{ann.id}", role="auditor")
        assert [(await anext(stream))["kind"] for _ in range(2)] == ["user.changed", "access.changed"]
        await admin.patch(f"users/{ann.id}", disabled=True)
        assert [stream_event async for stream_event in stream] == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("user", "auditor", ["user.changed", "access.changed", "project.created"]),
        ("auditor", "user", ["access.changed"]),
    ],
)
async def test_no_event_is_judged_by_rights_that_are_older_than_it(admin, before, after, expected):
    app, ann = admin.app, await admin.user("ann", role=before)

    async def identify():
        found = await app.db.read(users.get, ann.id)
        if found.role == before:
            await admin.patch(f"users/{ann.id}", role=after)
            await admin.post("projects", name="Private")
        return found

    start = feed.EventFilter(cursor=await app.db.read(events.newest_id))
    async with aclosing(feed.follow(app, identify, start)) as batches:
        assert [stream_event.kind for stream_event in await anext(batches)] == expected


async def test_a_client_that_does_not_read_holds_nobody_up_and_misses_nothing(admin):
    flood = [StreamEvent(at=0, kind="flood", data={"n": n, "text": "x" * 5000}) for n in range(2000)]
    async with admin.events() as slow, admin.events() as quick:
        await admin.app.db.write(events.append, *flood)
        for stream in (quick, slow):
            assert [(await anext(stream))["data"]["n"] for _ in flood] == list(range(2000))
