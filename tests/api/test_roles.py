"""Every route, as every role. A route that is not in the table fails the test."""

import re

import pytest

from gema0.api.app import described_api
from gema0.store import attachments
from tests.support.scripts import QUICK_CHECK
from tests.support.server import Client

pytestmark = pytest.mark.both_databases

# The first five are server roles with no part in the project. The rest are users who have one.
PEOPLE = ("nobody", "user", "auditor", "lead", "admin", "view", "edit", "manage", "owner")
ANYONE = set(PEOPLE)
SIGNED_IN = ANYONE - {"nobody"}
WRITERS = SIGNED_IN - {"auditor"}
READERS = SIGNED_IN - {"user"}
EDITORS = {"edit", "manage", "owner", "admin"}
MANAGERS = EDITORS - {"edit"}
OPERATORS = {"admin", "lead"}
ADMIN = {"admin"}
P, S, R = "projects/{project_id}", "sessions/{session_id}", "runs/{run_id}"
IN = "project_id={project_id}"

# Who is let in, and a well-formed body. Being let in may still end in a 409 or a 422.
ROUTES = {
    "GET /health": (ANYONE,),
    "GET /ready": (ANYONE,),
    "POST auth/logout": (ANYONE,),
    "POST auth/login": (set(), {"name": "{who}", "password": "wrong"}),
    "POST auth/token": (set(), {"token": "wrong"}),
    "GET auth/link?code=wrong": (set(),),
    "GET auth/methods": (ANYONE,),
    "GET auth/oidc": (set(),),
    "GET auth/oidc/callback": (set(),),
    "GET /metrics": (OPERATORS | {"auditor"},),
    "GET me": (SIGNED_IN,),
    "GET server": (SIGNED_IN,),
    "GET spending": (SIGNED_IN,),
    "GET stats": (SIGNED_IN,),
    "GET digests": (SIGNED_IN,),
    "GET workers": (SIGNED_IN,),
    "GET autonomy": (SIGNED_IN,),
    "PUT autonomy": (OPERATORS, {"enabled": True}),
    "GET doctor": (OPERATORS | {"auditor"},),
    "GET folders": (SIGNED_IN,),
    "POST folders": (WRITERS, {"path": "relative"}),
    "GET audit": (ADMIN | {"auditor"},),
    "GET users": (OPERATORS | {"auditor"},),
    "POST users": (ADMIN, {"name": "new"}),
    "GET users/{user_id}": (OPERATORS | {"auditor"},),
    "PATCH users/{user_id}": (ADMIN, {"role": "lead"}),
    "DELETE users/{user_id}": (ADMIN,),
    "GET users/{user_id}/tokens": (ADMIN | {"auditor"},),
    "POST users/{user_id}/tokens": (ADMIN, {}),
    "DELETE users/{user_id}/tokens/{token_id}": (ADMIN,),
    "GET agents": (SIGNED_IN,),
    "POST agents": (OPERATORS, {"name": "new", "command": "true"}),
    "GET agents/{name}": (SIGNED_IN,),
    "PATCH agents/{name}": (OPERATORS, {"command": "false"}),
    "DELETE agents/{name}": (OPERATORS,),
    "GET ssh-keys": (SIGNED_IN,),
    "POST ssh-keys": (OPERATORS, {"name": "new"}),
    "GET ssh-keys/{key_id}": (SIGNED_IN,),
    "PATCH ssh-keys/{key_id}": (OPERATORS, {"agents": []}),
    "DELETE ssh-keys/{key_id}": (OPERATORS,),
    "GET projects": (SIGNED_IN,),
    "POST projects": (WRITERS, {"name": "New"}),
    f"GET {P}": (READERS,),
    f"PATCH {P}": (MANAGERS, {"name": "Renamed"}),
    f"DELETE {P}": (MANAGERS,),  # A conflict, because of its unfinished run.
    f"GET {P}/members": (READERS,),
    f"PUT {P}/members/{{user_id}}": (MANAGERS, {"role": "view"}),
    f"DELETE {P}/members/{{user_id}}": (MANAGERS,),
    f"GET {P}/plan": (READERS,),
    f"POST {P}/plan": (EDITORS, {"title": "New"}),
    f"GET {P}/plan/{{item_id}}": (READERS,),
    f"PATCH {P}/plan/{{item_id}}": (EDITORS, {"priority": "high"}),
    f"DELETE {P}/plan/{{item_id}}": (EDITORS,),
    f"GET {P}/plan/run": (READERS,),
    f"POST {P}/plan/run": (EDITORS, {"agent": "no such agent"}),
    f"POST {P}/plan/run/stop": (EDITORS,),
    f"GET {P}/plan/run/accept": (EDITORS,),
    f"POST {P}/plan/run/accept": (EDITORS,),
    f"GET {P}/plan/run/diff": (READERS,),
    f"POST {P}/plan/run/update": (EDITORS,),
    f"POST {P}/plan/run/pr": (EDITORS,),
    f"GET {P}/forge": (READERS,),
    f"PUT {P}/forge": (MANAGERS, {"host": "forge.test", "kind": "github", "token": "a-made-up-token"}),
    f"DELETE {P}/forge": (MANAGERS,),
    f"POST {P}/plan/draft": (EDITORS, {"goal": " "}),
    f"POST {P}/plan/import": (EDITORS, {"text": "- [ ] New"}),
    f"GET {P}/plan/labels": (EDITORS,),
    f"POST {P}/plan/approve": (EDITORS,),
    f"GET {P}/log": (READERS,),
    f"POST {P}/log": (EDITORS, {"text": "Done."}),
    f"DELETE {P}/log/{{entry_id}}": (EDITORS,),
    f"GET {P}/files?path=stats.py": (READERS,),
    f"PUT {P}/files?path=stats.py": (EDITORS, {"content": ""}),
    f"DELETE {P}/files?path=stats.py&version=0": (EDITORS,),
    f"POST {P}/files/move": (EDITORS, {"path": "stats.py", "to": "tests"}),
    f"POST {P}/files/folder": (EDITORS, {"path": "tests"}),
    f"GET {P}/repos": (READERS,),
    f"POST {P}/repos": (EDITORS, {}),
    f"POST {P}/repos/clone": (EDITORS, {"url": "no url"}),
    f"POST {P}/repos/init": (EDITORS, {}),
    f"GET {P}/uncommitted": (EDITORS,),
    f"POST {P}/repos/rescan": (EDITORS,),
    f"GET {P}/repos/{{repo_id}}": (READERS,),
    f"PATCH {P}/repos/{{repo_id}}": (EDITORS, {"purpose": "All"}),
    f"DELETE {P}/repos/{{repo_id}}": (EDITORS,),
    f"GET {P}/repos/{{repo_id}}/commit": (EDITORS,),
    f"POST {P}/repos/{{repo_id}}/commit": (EDITORS, {"message": "Save", "seen": {"tree": "earlier"}}),
    f"POST {P}/repos/{{repo_id}}/fetch": (EDITORS,),
    f"POST {P}/repos/{{repo_id}}/push": (EDITORS,),
    f"POST {P}/setup/survey": (EDITORS, {"repo_path": ".."}),
    f"POST {P}/setup/try": (EDITORS, {"repo_path": ".."}),
    f"POST {P}/setup/templates": (EDITORS, {"repo_path": ".."}),
    "GET sessions?project_id={project_id}": (READERS,),
    "POST sessions": (EDITORS, {"project_id": "{project_id}"}),
    f"GET {S}": (READERS,),
    f"PATCH {S}": (EDITORS, {"title": "Renamed"}),
    f"GET {S}/move?{IN}": (EDITORS,),
    f"DELETE {S}": (MANAGERS,),  # Another user began it.
    f"POST {S}/prompt": (EDITORS, {"text": " "}),
    f"POST {S}/abort": (EDITORS,),
    f"POST {S}/compact": (EDITORS,),
    f"POST {S}/goal": (EDITORS,),
    f"GET {S}/messages": (READERS,),
    f"POST {S}/permissions/{{message_id}}": (EDITORS, {"allow": True}),
    f"POST {S}/runs": (EDITORS, {}),
    f"GET {S}/todos": (READERS,),
    f"POST {S}/todos": (EDITORS, {"content": "New"}),
    f"GET {S}/todos/{{todo_id}}": (READERS,),
    f"PATCH {S}/todos/{{todo_id}}": (EDITORS, {"status": "done"}),
    f"DELETE {S}/todos/{{todo_id}}": (EDITORS,),
    "GET runs?project_id={project_id}": (READERS,),
    "POST runs": (EDITORS, {"project_id": "{project_id}"}),
    f"GET {R}": (READERS,),
    f"GET {R}/iterations": (READERS,),
    f"GET {R}/diff": (READERS,),
    f"GET {R}/receipt": (READERS,),
    f"POST {R}/resume": (EDITORS, {"approve": True}),
    f"GET {R}/accept": (EDITORS,),
    f"POST {R}/accept": (EDITORS,),
    f"POST {R}/revert": (EDITORS,),
    f"GET {R}/files": (READERS,),
    f"POST {R}/update": (EDITORS,),
    f"POST {R}/plan": (EDITORS,),
    f"POST {R}/pick": (EDITORS,),
    f"GET {R}/discard": (EDITORS,),
    f"POST {R}/discard": (EDITORS, {"undo": True}),
    f"POST {R}/pr": (EDITORS,),
    f"POST {R}/pr/follow-up": (EDITORS,),
    f"GET {R}/attachments/{{digest}}/{{file}}": (READERS,),
    f"GET {R}/preview": (EDITORS,),
    f"POST {R}/preview": (EDITORS,),
    f"DELETE {R}/preview": (EDITORS,),
    f"POST {R}/stop": (EDITORS,),
    f"GET {P}/buses": (READERS,),
    f"POST {P}/buses": (MANAGERS, {"url": "no url"}),
    f"POST {P}/buses/{{bus_id}}/rotate": (MANAGERS,),
    f"DELETE {P}/buses/{{bus_id}}": (MANAGERS,),
    "POST buses/{bus_id}/webhook": (set(),),
    "GET tasks?project_id={project_id}": (READERS,),
    "POST tasks": (EDITORS, {"project_id": "{project_id}", "goal": " "}),
    "GET tasks/{task_id}": (READERS,),
    "GET tasks/{task_id}/receipt": (READERS,),
    "POST tasks/{task_id}/resume": (EDITORS,),
    "POST tasks/{task_id}/cancel": (EDITORS,),
    "GET /api/chat/commands": (SIGNED_IN,),
    f"POST /api/chat?{IN}": (EDITORS, {"message": "SAVE {name}: text"}),
    f"GET /api/notes?{IN}": (READERS,),
    f"GET /api/notes/{{name}}?{IN}": (READERS,),
    f"PUT /api/notes/{{name}}?{IN}": (EDITORS, {"content": "text"}),
    f"GET /api/notes/{{name}}/versions?{IN}": (READERS,),
    f"GET /api/queue?{IN}": (READERS,),
    f"POST /api/queue/pause?{IN}": (EDITORS,),
    f"POST /api/queue/resume?{IN}": (EDITORS,),
    f"POST /api/queue/clear?{IN}": (EDITORS,),
    f"GET /api/auto-push?{IN}": (READERS,),
    f"PUT /api/auto-push?{IN}": (EDITORS, {"rules": []}),
    f"GET /api/windows?{IN}": (READERS,),
    f"PUT /api/windows?{IN}": (EDITORS, {"windows": {}}),
    "GET events?project_id={project_id}": (READERS,),
    "GET events/history?run_id={run_id}": (READERS,),
}


def test_the_table_knows_every_route():
    paths = described_api().openapi()["paths"]
    served = {f"{method.upper()} {path.removeprefix('/api/v2/')}" for path in paths for method in paths[path]}
    assert served == {route.partition("?")[0] for route in ROUTES}


async def test_each_route_lets_in_just_the_roles_that_it_should(admin, repo):
    people = {"admin": admin, "nobody": Client(admin.http, "no such token")}
    for name in PEOPLE[1:]:
        people[name] = people.get(name) or await admin.user(
            name, name if name in ("auditor", "lead") else "user"
        )
    project = await people["owner"].project_in(repo)
    for role in ("view", "edit", "manage"):
        await admin.put(f"projects/{project['id']}/members/{people[role].id}", role=role)
    things = Things(admin, project_id=project["id"])

    wrong = []
    for route, (allowed, *body) in ROUTES.items():
        for who in PEOPLE:
            method, path = (await things.filled(route)).split()
            sent = (
                {k: v.format(who=who, **things.ids) if isinstance(v, str) else v for k, v in body[0].items()}
                if body
                else None
            )
            path = path if path.startswith("/") else f"/api/v2/{path}"
            async with admin.http.stream(method, path, json=sent, headers=people[who].headers) as response:
                status = response.status_code
            refusals = {401} if who == "nobody" or not allowed else {403, 404}
            if who == "user" and re.search("{(project|session|run|task)_id}", route + str(body)):
                refusals = {404}  # Not even its existence is told.
            is_right = (
                status not in (401, 403, 404) and status < 500 if who in allowed else status in refusals
            )
            if not is_right:
                wrong.append(f"{route} as {who}: {status}")
            if method == "DELETE" and status == 204:
                things.forget(route)
    assert not wrong


class Things:
    """What the routes name, made when first needed and again after it was deleted."""

    def __init__(self, admin, **ids):
        self.admin, self.ids = admin, ids

    async def filled(self, route):
        for name in ("run_id", *re.findall(r"{(\w+)}", route)):
            if name not in self.ids:
                self.ids[name] = await self._make(name)
        return route.format(**self.ids)

    def forget(self, route):
        if not re.search("/members/|/forge|/preview", route):
            del self.ids[re.findall(r"{(\w+)}", route)[-1]]

    async def _make(self, name):
        if name == "digest":
            self.ids["file"] = "note.txt"
            await self.admin.app.db.write(attachments.add, self.ids["run_id"], "0/note.txt", b"Seen")
            return "0"
        if name == "entry_id":
            return await self.admin.lesson_in(self.ids["project_id"])
        if name == "message_id":
            await self.admin.post(
                f"sessions/{self.ids['session_id']}/runs", goal="Fix", agent="manual", checks=[QUICK_CHECK]
            )
            return (await self.admin.items(f"sessions/{self.ids['session_id']}/messages"))[0]["id"]
        if name == "task_id":
            await self.filled("{bus_id}")
        path, body = {
            # Nothing carries this bus, so its address is never called.
            "bus_id": (f"{P}/buses", {"url": "https://127.0.0.1/app.git"}),
            "task_id": ("tasks", {"project_id": self.ids["project_id"], "goal": "Fix"}),
            "user_id": ("users", {"name": "someone"}),
            "token_id": ("users/{user_id}/tokens", {}),
            "name": ("agents", {"name": "mine", "command": "true"}),
            "key_id": ("ssh-keys", {"name": "deploy"}),
            "item_id": (f"{P}/plan", {"title": "Item"}),
            "repo_id": (f"{P}/repos", {}),
            "session_id": ("sessions", {"project_id": self.ids["project_id"]}),
            "todo_id": (f"{S}/todos", {"content": "Todo"}),
            "run_id": (
                "runs",
                {
                    "project_id": self.ids["project_id"],
                    "goal": "Fix",
                    "agent": "manual",
                    "checks": [QUICK_CHECK],
                },
            ),
        }[name]
        return (await self.admin.post(path.format(**self.ids), **body))["id"]


async def test_a_session_with_no_project_is_its_owners_alone(admin):
    ann, lead, auditor = (
        await admin.user("ann"),
        await admin.user("lee", "lead"),
        await admin.user("aud", "auditor"),
    )
    session = f"sessions/{(await ann.post('sessions'))['id']}"
    assert (await lead.refused("GET", session)).startswith("NOT_FOUND")
    assert await lead.items("sessions") == []
    assert await auditor.get(session)
    assert (await auditor.refused("PATCH", session, title="Mine")).startswith("FORBIDDEN")


async def test_an_auditor_changes_nothing_even_as_a_member(admin):
    auditor, project = await admin.user("aud", "auditor"), await admin.post("projects", name="App")
    await admin.put(f"projects/{project['id']}/members/aud", role="manage")
    assert (await auditor.refused("POST", f"projects/{project['id']}/plan", title="x")).startswith(
        "FORBIDDEN"
    )


async def test_users_list_only_their_own_and_shared_projects(admin):
    ann, bob = await admin.user("ann"), await admin.user("bob")
    shared, _ = await ann.post("projects", name="Shared"), await ann.post("projects", name="Private")
    await bob.post("projects", name="Own")
    await ann.put(f"projects/{shared['id']}/members/{bob.id}", role="edit")
    assert [(p["name"], p["role"]) for p in await bob.items("projects")] == [
        ("Own", "manage"),
        ("Shared", "edit"),
    ]
