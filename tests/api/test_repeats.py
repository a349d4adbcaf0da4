"""Every route that changes something: repeated, sent twice at once, and sent with a stale version.

A route that is not in the table fails the test.
"""

import asyncio
import json
import re
from collections import Counter
from dataclasses import dataclass, field

import pytest

from gema0.api.app import described_api
from tests.support.forge import TOKEN, forge
from tests.support.fresh_things import PASSWORD, FreshThings
from tests.support.scripts import QUICK_CHECK

# What a request with no idempotency key does when it comes again, or at the same moment.
SAME = "succeeds with the same answer"
ANOTHER = "succeeds with a new answer"
CONFLICT = "is a conflict"
GONE = "finds nothing"
STATUS = {CONFLICT: 409, GONE: 404}
P, S, R = "projects/{project_id}", "sessions/{session_id}", "runs/{run_id}"
IN = "project_id={project_id}"
RUN = {"goal": "Fix", "agent": "manual", "checks": [QUICK_CHECK]}
WINDOW = {"title": "shop"}


@dataclass
class Row:
    again: str
    body: dict | None = None
    # Fields that make the request one from an earlier state. It must then be a conflict, and change nothing.
    stale: dict | None = None
    # What to make first, by the names of FreshThings.
    after: tuple = ()
    headers: dict = field(default_factory=dict)


def patch(**values):
    return Row(SAME, values, {"seen": dict.fromkeys(values, "earlier")})


ROUTES = {
    "POST auth/login": Row(SAME, {"name": "{user_name}", "password": PASSWORD}),
    "POST auth/token": Row(SAME, {"token": "{token}"}),
    "POST auth/logout": Row(SAME),
    "PUT autonomy": Row(SAME, {"enabled": True}),
    "POST folders": Row(SAME, {"path": "{workspace}/new", "confirm_outside_root": True}),
    "POST users": Row(CONFLICT, {"name": "{new}"}),
    "PATCH users/{user_id}": patch(role="lead"),
    "DELETE users/{user_id}": Row(GONE),
    "POST users/{user_id}/tokens": Row(ANOTHER),
    "DELETE users/{user_id}/tokens/{token_id}": Row(GONE),
    "POST agents": Row(CONFLICT, {"name": "{new}", "command": "true"}),
    "PATCH agents/{name}": patch(command="false"),
    "DELETE agents/{name}": Row(GONE),
    "POST ssh-keys": Row(CONFLICT, {"name": "{new}"}),
    "PATCH ssh-keys/{key_id}": patch(agents=["a"]),
    "DELETE ssh-keys/{key_id}": Row(GONE),
    "POST projects": Row(ANOTHER, {"name": "New"}),
    f"PATCH {P}": patch(invariants=["Mine"]),
    f"DELETE {P}": Row(GONE),
    f"PUT {P}/members/{{user_id}}": patch(role="edit"),
    f"DELETE {P}/members/{{user_id}}": Row(SAME),
    f"POST {P}/plan": Row(ANOTHER, {"title": "New"}),
    f"PATCH {P}/plan/{{item_id}}": patch(status="blocked"),
    f"DELETE {P}/plan/{{item_id}}": Row(GONE),
    # The second adds nothing.
    f"POST {P}/plan/import": Row(ANOTHER, {"text": "- [ ] {new}"}),
    f"POST {P}/plan/approve": Row(SAME, {"item_ids": ["{item_id}"]}),
    f"PUT {P}/forge": Row(SAME, {"host": "forge.test", "kind": "github", "token": "a-made-up-token"}),
    f"DELETE {P}/forge": Row(SAME),
    f"POST {P}/log": Row(ANOTHER, {"text": "Done."}),
    f"DELETE {P}/log/{{entry_id}}": Row(GONE),
    f"PUT {P}/files?path={{file}}": Row(
        CONFLICT, {"content": "Mine", "version": "{version}"}, {"version": "0"}
    ),
    f"DELETE {P}/files?path={{file}}": Row(GONE, None, {"version": "0"}),
    f"POST {P}/files/move": Row(GONE, {"path": "{file}", "to": "moved"}),
    f"POST {P}/files/folder": Row(CONFLICT, {"path": "new"}),
    f"POST {P}/repos": Row(SAME, {}, after=("checkout",)),
    f"POST {P}/repos/clone": Row(CONFLICT, {"url": "{origin}"}),
    f"POST {P}/repos/init": Row(CONFLICT),
    f"POST {P}/repos/rescan": Row(SAME, after=("checkout",)),
    f"PATCH {P}/repos/{{repo_id}}": patch(purpose="All"),
    f"DELETE {P}/repos/{{repo_id}}": Row(GONE),
    f"POST {P}/repos/{{repo_id}}/commit": Row(
        CONFLICT, {"message": "Save"}, {"seen": {"tree": "earlier"}}, after=("edit",)
    ),
    f"POST {P}/repos/{{repo_id}}/fetch": Row(SAME),
    f"POST {P}/repos/{{repo_id}}/push": Row(SAME),
    "POST sessions": Row(ANOTHER),
    f"PATCH {S}": patch(title="Mine"),
    f"DELETE {S}": Row(GONE),
    f"POST {S}/prompt": Row(CONFLICT, {"text": "permit('edit')"}),
    f"POST {S}/compact": Row(CONFLICT, after=("silent_agent",)),
    f"POST {S}/goal": Row(SAME),
    f"POST {S}/abort": Row(SAME, after=("message_id",)),
    f"POST {S}/permissions/{{message_id}}": Row(CONFLICT, {"allow": True}),
    f"POST {S}/todos": Row(ANOTHER, {"content": "New"}),
    f"PATCH {S}/todos/{{todo_id}}": patch(status="done"),
    f"DELETE {S}/todos/{{todo_id}}": Row(GONE),
    f"POST {P}/buses": Row(CONFLICT, {"url": "{origin}"}),
    f"POST {P}/buses/{{bus_id}}/rotate": Row(ANOTHER),
    f"DELETE {P}/buses/{{bus_id}}": Row(GONE),
    # The second is answered as a replay.
    "POST buses/{bus_id}/webhook": Row(
        ANOTHER, {"ref": "gema0-automation"}, headers={"X-Gitlab-Token": "{secret}"}
    ),
    "POST tasks": Row(ANOTHER, {"project_id": "{project_id}", "goal": "Fix"}, after=("bus_id",)),
    "POST tasks/{task_id}/cancel": Row(SAME),
    f"POST /api/chat?{IN}": Row(ANOTHER, {"message": "SAVE plan: text"}),
    f"PUT /api/notes/{{name}}?{IN}": Row(ANOTHER, {"content": "Mine"}, {"seen": {"content": "earlier"}}),
    f"POST /api/queue/pause?{IN}": Row(SAME),
    f"POST /api/queue/resume?{IN}": Row(SAME),
    f"POST /api/queue/clear?{IN}": Row(SAME),
    f"PUT /api/auto-push?{IN}": patch(rules=[{"pattern": "a.md", "target": "A", "enabled": False}]),
    f"PUT /api/windows?{IN}": patch(windows={"A": WINDOW}),
}
# These start agents and checks, so only one database walks them.
SLOW_ROUTES = {
    f"POST {P}/setup/survey": Row(SAME, {}, after=("checkout",)),
    f"POST {P}/setup/try": Row(SAME, {"checks": ["true"]}, after=("checkout",)),
    # The second finds them written, and lists none.
    f"POST {P}/setup/templates": Row(ANOTHER, {"agent": "manual", "checks": ["true"]}, after=("checkout",)),
    "POST runs": Row(ANOTHER, {"project_id": "{project_id}", **RUN, "agent": "asker"}, after=("checkout",)),
    f"POST {S}/runs": Row(ANOTHER, {**RUN, "agent": "asker"}, after=("checkout",)),
    f"POST {R}/stop": Row(SAME, after=("blocked_run",)),
    f"POST {R}/resume": Row(
        CONFLICT,
        {"message": "Go on", "seen": {"phase": "blocked", "iteration": 1}},
        {"approve_keys": ["0" * 16]},
        after=("blocked_run",),
    ),
    f"POST {R}/accept": Row(SAME, {}, {"head": "0" * 40}),
    f"POST {R}/revert": Row(ANOTHER, {}, after=("accepted_run",)),
    f"POST {R}/update": Row(CONFLICT, after=("run_id", "newer_commit")),
    f"POST {R}/preview": Row(SAME, after=("website",)),
    f"DELETE {R}/preview": Row(SAME),
    f"POST {R}/discard": Row(SAME),
    f"POST {R}/pick": Row(SAME, after=("race",)),
    f"POST {R}/plan": Row(SAME, {}, {"keys": ["0" * 16]}, after=("audited_run",)),
    # The second updates the request that the first has opened.
    f"POST {R}/pr": Row(ANOTHER, after=("run_id", "on_forge")),
    f"POST {R}/pr/follow-up": Row(CONFLICT, after=("pull_request",)),
    f"POST {P}/plan/draft": Row(ANOTHER, {"goal": "All", "architect": "drafter"}, after=("checkout",)),
    f"POST {P}/plan/run": Row(CONFLICT, {"agent": "manual"}, after=("checkout", "item_id")),
    f"POST {P}/plan/run/stop": Row(CONFLICT, after=("running_plan",)),
    f"POST {P}/plan/run/accept": Row(SAME, {}, {"head": "0" * 40}, after=("ended_plan",)),
    f"POST {P}/plan/run/update": Row(SAME, after=("ended_plan", "newer_commit")),
    f"POST {P}/plan/run/pr": Row(ANOTHER, after=("ended_plan", "on_forge")),
    "POST tasks/{task_id}/resume": Row(CONFLICT, {}, {"seen": {"status": "queued"}}, after=("blocked_task",)),
}
# They set one value whatever it was, so there is nothing to have seen.
UNCONDITIONAL = {"PUT autonomy", f"PUT {P}/forge"}
# Facts that tell how long it took, or that it had been done before.
VOLATILE = re.compile(r'"(updated_at|seconds|is_held|how|text)": ?("(\\.|[^"])*"|[\w.]+)')
TERMINAL_TALK = re.compile(r"`gema0 |\s--[a-z]|should match|Take an id")


def test_the_table_knows_every_route_that_changes_something():
    paths, known = described_api().openapi()["paths"], ROUTES | SLOW_ROUTES
    served = {f"{method.upper()} {path.removeprefix('/api/v2/')}" for path in paths for method in paths[path]}
    assert {route for route in served if not route.startswith("GET")} == {r.partition("?")[0] for r in known}
    replacing = {route for route in known if route.startswith(("PUT", "PATCH"))}
    assert {route for route in replacing if not known[route].stale} == UNCONDITIONAL


@pytest.mark.both_databases
async def test_a_repeat_two_at_once_and_a_stale_version_do_what_the_table_says(admin, repo, home):
    things = await FreshThings.create(admin, repo)
    await walk(ROUTES, things)
    # An answer that is kept for a repeat may hold a token.
    user = await admin.http.post(
        "/api/v2/users", json={"name": "ann"}, headers=admin.headers | {"Idempotency-Key": "k"}
    )
    stored = b"".join(file.read_bytes() for file in home.glob("gema0.db*") if file.is_file())
    assert user.json()["token"].encode() not in stored


# Each has a server of its own, since a worker looks through all of the projects that earlier routes left.
@pytest.mark.parametrize("route", SLOW_ROUTES)
async def test_so_do_the_routes_of_runs_plans_and_tasks(route, server_in, repo, tmp_path, monkeypatch):
    with forge("github", repo, tmp_path / "forge", monkeypatch, logged_in=False) as host:
        things = await FreshThings.create(await server_in(worker=True), repo, host, TOKEN)
        await walk({route: SLOW_ROUTES[route]}, things)


async def walk(routes, things):
    faults = [fault for route, row in routes.items() async for fault in faults_of(route, row, things)]
    assert not faults, "\n".join(faults)


async def faults_of(route, row, things):
    admin = things.admin

    async def request():
        """A sender of this request, about things that were just made."""
        things.forget()
        for name in row.after:
            await things.get(name)
        line, body, headers = json.loads(await things.filled(json.dumps([route, row.body, row.headers])))
        method, path = line.split()

        async def send(key=None, stale=None):
            answer = await admin.http.request(
                method,
                (path if path.startswith("/") else f"/api/v2/{path}")
                + "".join(f"&{name}={value}" for name, value in (stale or {}).items() if body is None),
                json=body | stale if stale and body is not None else body,
                headers=admin.headers | headers | ({"Idempotency-Key": key} if key else {}),
            )
            admin.http.cookies.clear()
            assert answer.is_success or not TERMINAL_TALK.search(answer.text), answer.text
            return answer

        return send

    async def actions_since(entry):
        return Counter(
            each["action"] for each in await admin.items("audit?limit=20") if each["id"] > entry["id"]
        )

    send = await request()
    [before] = await admin.items("audit?limit=1")
    if row.stale and (
        (stale := await send(stale=row.stale)).status_code != 409 or await actions_since(before)
    ):
        yield f"{route}, stale: {stale.text}"
    first, *others = [*await asyncio.gather(send("key"), send("key")), await send("key")]
    if not first.is_success or any(other.content != first.content for other in others):
        yield f"{route}, with one key: {[each.text for each in (first, *others)]}"
    if not route.startswith("POST auth/") and max((await actions_since(before)).values(), default=0) > 1:
        yield f"{route}, with one key: it was carried out twice"
    if not fits(row.again, first, again := await send()):
        yield f"{route}, repeated: {first.text} {again.text}"

    send = await request()
    first, second = sorted(await asyncio.gather(send(), send()), key=lambda answer: answer.status_code)
    if not (first.is_success and fits(row.again, first, second)):
        yield f"{route}, two at once: {first.text} {second.text}"


def fits(expected, first, second):
    if expected in STATUS:
        return second.status_code == STATUS[expected]
    is_same = VOLATILE.sub("", first.text) == VOLATILE.sub("", second.text)
    return second.is_success and is_same == (expected == SAME)
