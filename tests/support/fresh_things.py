"""What a route needs to succeed, made anew for each request."""

import itertools
import json
import re
import shlex
from pathlib import Path

from tests.api.test_sessions import ACP, question_in
from tests.support.audits import APPROVE, BEYOND
from tests.support.checkout import Checkout
from tests.support.scripts import CHURN, FIX, QUICK_CHECK, report, say, script
from tests.support.waiting import eventually

PASSWORD = "a long password"
_AGENTS = {
    "auditor": script(say(APPROVE + BEYOND)),
    "fixer": script(FIX + CHURN),
    "asker": script(report("blocked", blockers="Which?")),
    "drafter": shlex.join(["echo", json.dumps({"items": [{"title": "one", "checks": ["true"]}]})]),
}


class FreshThings:
    """Each method makes one thing. `get` keeps it until `forget`."""

    def __init__(self, admin, repo, forge, forge_token):
        self.admin, self._repo, self._forge, self._forge_token = admin, repo, forge, forge_token
        self._made, self._numbers = {}, itertools.count()

    @classmethod
    async def create(cls, admin, repo, forge=None, forge_token=None):
        for name, command in _AGENTS.items():
            await admin.post("agents", name=name, command=command)
        await admin.post("agents", name="talker", kind="acp", command=ACP)
        return cls(admin, repo, forge, forge_token)

    def forget(self):
        self._made.clear()

    async def get(self, name):
        if name not in self._made:
            self._made[name] = await getattr(self, name)()
        return self._made[name]

    async def filled(self, text):
        for name in re.findall(r"{(\w+)}", text):
            text = text.replace(f"{{{name}}}", str(await self.get(name)))
        return text

    async def _post(self, path, /, **body):
        return await self.admin.post(
            await self.filled(path), **json.loads(await self.filled(json.dumps(body)))
        )

    async def _until(self, path, status):
        async def reached():
            return (await self.admin.get(await self.filled(path)))["status"] == status

        await eventually(reached)

    async def new(self):
        return f"new{next(self._numbers)}"

    async def user_id(self):
        return (await self._post("users", name=await self.new()))["id"]

    async def user_name(self):
        return (await self._post("users", name=await self.new(), password=PASSWORD))["name"]

    async def token(self):
        return self.admin.token

    async def token_id(self):
        return (await self._post("users/{user_id}/tokens"))["id"]

    async def name(self):
        return (await self._post("agents", name=await self.new(), command="true"))["name"]

    async def key_id(self):
        return (await self._post("ssh-keys", name=await self.new()))["id"]

    async def project_id(self):
        project = await self._post("projects", name=await self.new())
        self._made["workspace"] = project["workspace"]
        return project["id"]

    async def workspace(self):
        await self.get("project_id")
        return self._made["workspace"]

    async def file(self):
        path = await self.filled("projects/{project_id}/files?path=file")
        self._made["version"] = (await self.admin.put(path, content="First"))["version"]
        return "file"

    async def origin(self):
        self._repo.git("clone", "-q", "--bare", ".", path := self._repo.path.with_name(await self.new()))
        return path

    async def checkout(self):
        self._repo.git("clone", "-q", ".", folder := await self.get("workspace"))
        return Checkout(Path(folder))

    async def newer_commit(self):
        return (await self.get("checkout")).commit({"newer": ""})

    async def repo_id(self):
        return (await self._post("projects/{project_id}/repos/clone", url="{origin}"))["id"]

    async def edit(self):
        repo = await self.admin.get(await self.filled("projects/{project_id}/repos/{repo_id}"))
        Path(await self.get("workspace"), repo["repo_path"], "new.txt").write_text("New")

    async def item_id(self):
        return (await self._post("projects/{project_id}/plan", title="Fix", checks=[QUICK_CHECK]))["id"]

    async def session_id(self):
        return (await self._post("sessions", project_id="{project_id}", agent="talker"))["id"]

    async def message_id(self):
        await self._post("sessions/{session_id}/prompt", text="permit('edit')")
        return (await question_in(self.admin, {"id": await self.get("session_id")}))["id"]

    async def silent_agent(self):
        """The session has a dialog, and an agent whose replies never end."""
        agent = await self._post("agents", name=await self.new(), kind="acp", command="cat > /dev/null")
        await self.admin.patch(await self.filled("sessions/{session_id}"), agent=agent["name"])
        await self._post("sessions/{session_id}/prompt", text="Hello")
        await self._post("sessions/{session_id}/abort")

    async def entry_id(self):
        return await self.admin.lesson_in(await self.get("project_id"))

    async def todo_id(self):
        return (await self._post("sessions/{session_id}/todos", content="Todo"))["id"]

    async def bus_id(self):
        bus = await self._post("projects/{project_id}/buses", url="{origin}")
        self._made["secret"] = bus["webhook_secret"]
        return bus["id"]

    async def task_id(self, **more):
        return (await self._post("tasks", project_id="{project_id}", bus_id="{bus_id}", goal="Fix", **more))[
            "id"
        ]

    async def blocked_task(self):
        """Its architect fails the first time, and never answers the second."""
        architect = await self._post("agents", name=await self.new(), command="exit 1")
        self._made["task_id"] = await self.task_id(architect=architect["name"])
        await self._until("tasks/{task_id}", "blocked")
        await self.admin.patch(f"agents/{architect['name']}", command="sleep 600")

    async def run_id(self, agent="fixer", **more):
        await self.get("checkout")
        run = await self._post(
            "runs", project_id="{project_id}", goal="Fix", agent=agent, checks=[QUICK_CHECK], **more
        )
        return (await self.admin.at_rest(run))["id"]

    async def accepted_run(self):
        await self._post(f"runs/{await self.get('run_id')}/accept")
        (await self.get("checkout")).commit({"gema0.toml": 'checks = ["true"]'})

    async def blocked_run(self):
        self._made["run_id"] = await self.run_id("asker")

    async def audited_run(self):
        self._made["run_id"] = await self.run_id(auditor="auditor")

    async def website(self):
        (await self.get("checkout")).commit({"index.html": "<p>Hello"})

    async def race(self):
        self._made["run_id"] = await self.run_id(race=["asker"])

    async def on_forge(self):
        (await self.get("checkout")).git("remote", "set-url", "origin", f"{self._forge.url}.git")
        self._forge.requests.clear()
        grant = {"host": self._forge.host, "kind": self._forge.kind, "token": self._forge_token}
        await self.admin.put(await self.filled("projects/{project_id}/forge"), **grant)

    async def pull_request(self):
        await self.get("run_id")
        await self.get("on_forge")
        await self._post("runs/{run_id}/pr")
        self._forge.comments = [("Add a docstring", True)]

    async def running_plan(self, agent="manual"):
        await self.get("checkout")
        await self.get("item_id")
        await self._post("projects/{project_id}/plan/run", agent=agent)

    async def ended_plan(self):
        await self.running_plan("fixer")
        await self._until("projects/{project_id}/plan/run", "done")
