"""The real server on a loopback port, and a client that checks each answer's status."""

import json
import re
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import httpx2

from gema0.api.serving import listen, serving
from gema0.core.project import LogEntry
from gema0.service import daemons
from gema0.service.accounts import login, users
from gema0.service.installation import Installation, open_installation
from gema0.store import lessons
from tests.support.command_line import in_background
from tests.support.waiting import eventually

TOKEN = "the-admins-token"


@dataclass
class Client:
    http: httpx2.AsyncClient
    token: str
    id: str = ""
    app: Installation | None = None

    @property
    def url(self):
        return str(self.http.base_url).rstrip("/")

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"}

    async def send(self, method, path, body=None):
        """A path with no leading slash is under /api/v2."""
        path = path if path.startswith("/") else f"/api/v2/{path}"
        return await self.http.request(method, path, json=body, headers=self.headers)

    async def call(self, method, path, body=None):
        response = await self.send(method, path, body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def get(self, path):
        return await self.call("GET", path)

    async def items(self, path):
        return (await self.get(path))["items"]

    async def post(self, path, /, **body):
        return await self.call("POST", path, body)

    async def patch(self, path, /, **body):
        return await self.call("PATCH", path, body)

    async def put(self, path, /, **body):
        return await self.call("PUT", path, body)

    async def refused(self, method, path, /, **body):
        """The error, as "CODE: message"."""
        response = await self.send(method, path, body if method not in ("GET", "DELETE") else None)
        assert response.is_client_error, response.text
        return "{code}: {message}".format(**response.json()["error"])

    async def user(self, name, role="user", **more):
        created = await self.post("users", name=name, role=role, **more)
        return Client(self.http, created["token"], created["id"], self.app)

    async def project_in(self, checkout, name="App", **more):
        return await self.post(
            "projects", name=name, workspace=str(checkout.path), confirm_outside_root=True, **more
        )

    async def lesson_in(self, project_id, text="`make seed`"):
        """Stores a command as a run would, and returns its id."""
        repo = (await self.get(f"projects/{project_id}"))["workspace"]
        lesson = LogEntry(project_id=project_id, author="a", text=text, kind="command", repo=repo)
        await self.app.db.write(lessons.add, lesson)
        return lesson.id

    async def at_rest(self, run):
        async def rests():
            now = await self.get(f"runs/{run['id']}")
            return now if now["phase"] in ("done", "blocked") else None

        return await eventually(rests)

    async def quiet(self, session):
        """The messages, once the reply has ended."""

        async def is_quiet():
            return not (await self.get(f"sessions/{session['id']}"))["is_replying"]

        await eventually(is_quiet)
        return await self.items(f"sessions/{session['id']}/messages")

    async def ask(self, session, text):
        await self.post(f"sessions/{session['id']}/prompt", text=text)
        return await self.quiet(session)

    @asynccontextmanager
    async def events(self, query="", headers=()):
        async def parsed(response):
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    yield json.loads(line[6:])

        async with self.http.stream(
            "GET", f"/api/v2/events?{query}", headers=self.headers | dict(headers)
        ) as response:
            assert response.is_success
            yield parsed(response)


def http_client(url):
    return httpx2.AsyncClient(base_url=url, timeout=120, trust_env=False, verify=False)


@asynccontextmanager
async def running_server(*, worker=False):
    """In this process. Yields the admin's client."""
    async with AsyncExitStack() as stack:
        app = await stack.enter_async_context(open_installation())
        admin = await login.operator(app)
        token = (await users.create_token(app, admin, admin.id, users.NewToken())).token
        if worker:
            await stack.enter_async_context(daemons.serving(app, with_worker=True))
        url = await stack.enter_async_context(
            serving(app, stack.enter_context(listen("127.0.0.1", 0)), "127.0.0.1")
        )
        yield Client(await stack.enter_async_context(http_client(url)), token, admin.id, app)


@dataclass
class ServerProcess:
    process: subprocess.Popen
    url: str
    link: str
    said: str


@contextmanager
def server_process(cwd, *options, port=0, env=None):
    """`gema0 serve`, with TOKEN as the admin's token unless `env` says otherwise."""
    process = in_background(
        cwd, "serve", "--port", port, *options, env={"GEMA0_API_TOKEN": TOKEN} | (env or {})
    )
    try:
        said = ""
        while "Log in: " not in said:
            line = process.stdout.readline()
            assert line, said + process.stderr.read()
            said += line
        yield ServerProcess(process, re.search(r"serving on (\S+)", said)[1], said.split()[-1], said)
    finally:
        process.terminate()
        process.communicate(timeout=60)
