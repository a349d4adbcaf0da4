"""A project whose bus is a bare repository, and runners that each have a home and a clone of their own."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gema0.api.webhook import webhook_listener
from gema0.core.bus import BRANCH
from gema0.service.bus import runner_setup
from gema0.service.bus.runner import BusRunner
from gema0.service.bus.sync import sync_buses
from gema0.service.installation import open_installation
from gema0.service.scheduler.background import background_tasks
from gema0.service.scheduler.engine import working
from gema0.service.settings import load_settings
from tests.support.checkout import Checkout
from tests.support.command_line import in_background
from tests.support.databases import migrated_home
from tests.support.server import Client
from tests.support.waiting import eventually

# It passes once there is a file besides the first.
CHECK = 'test "$(ls | wc -l)" -gt 1'


@dataclass
class Laptop:
    home: Path
    clone: Checkout
    said: list[str] = field(default_factory=list)
    app: object = None

    async def says(self, text):
        await eventually(lambda: any(text in line for line in self.said))


@dataclass
class Bus:
    admin: Client
    remote: Checkout
    project: dict
    secrets: dict
    has_worker: bool = False

    @classmethod
    async def create(cls, admin, folder, **options):
        Checkout.create(folder / "seed", {"first": "first\n"}).git(
            "clone", "-q", "--bare", ".", folder / "app.git"
        )
        project = await admin.post("projects", name="App", invariants=["Keep it short"])
        secrets = await admin.post(
            f"projects/{project['id']}/buses", **{"url": str(folder / "app.git")} | options
        )
        return cls(admin, Checkout(folder / "app.git"), project, secrets)

    @property
    def path(self):
        return f"projects/{self.project['id']}/buses"

    async def add(self, goal, **more):
        return await self.admin.post("tasks", project_id=self.project["id"], goal=goal, **more)

    async def until(self, task, status, condition=lambda _: True):
        async def reached():
            now = await self.admin.get(f"tasks/{task['id']}")
            return now["status"] == status and condition(now) and now

        return await eventually(reached)

    def read(self, path):
        return json.loads(self.remote.git("show", f"{BRANCH}:{path}"))

    def edit(self, files):
        """A commit to the branch by somebody who has no key."""
        clone = Checkout(self.remote.path.with_name("other"))
        if not clone.path.exists():
            self.remote.git("clone", "-q", "-b", BRANCH, ".", clone.path)
        for _ in range(50):  # A server or a runner may push first.
            clone.git("fetch", "-q")
            clone.git("reset", "-q", "--hard", f"origin/{BRANCH}")
            clone.commit(files)
            pushed = subprocess.run(["git", "push", "-q"], cwd=clone.path, capture_output=True, text=True)
            if pushed.returncode == 0:
                return
        raise AssertionError(pushed.stderr)

    def laptop(self, name, command):
        folder = self.remote.path.with_name(name)
        self.remote.git("clone", "-q", ".", folder / "clone")
        migrated_home(folder / "home")
        config = f"agent = 'mine'\nchecks = {json.dumps([CHECK])}\n[agents.mine]\ncommand = {json.dumps(command)}\n"
        (folder / "home/config.toml").write_text(config)
        return Laptop(folder / "home", Checkout(folder / "clone"))

    @asynccontextmanager
    async def running(self, laptop, poll=0.2, listen=None, **options):
        """A runner in this process. Yields the address of its webhook, if it is to listen."""
        options = {"name": laptop.home.parent.name, "token": self.secrets["token"]} | options
        async with (
            open_installation(
                load_settings(home=laptop.home, database_url=None, bus_poll=poll)
            ) as laptop.app,
            runner_setup.joined(
                laptop.app, runner_setup.Options(laptop.clone.path, **options), laptop.said.append
            ) as context,
            self._worker(laptop, context),
        ):
            runner = BusRunner(context)
            task = asyncio.create_task(runner.run())
            try:
                async with webhook_listener(context, listen, runner.wake) if listen else nullcontext() as url:
                    yield url
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task

    @asynccontextmanager
    async def _worker(self, laptop, context):
        """A process has one engine, so a second laptop's worker is a process of its own."""
        if self.has_worker:
            process = in_background(laptop.home, "worker", env={"GEMA0_HOME": str(laptop.home)})
            try:
                yield
            finally:
                process.terminate()
                await asyncio.to_thread(process.communicate)
            return
        self.has_worker = True
        try:
            async with working(laptop.app, context.parallel, only=context.source):
                yield
        finally:
            self.has_worker = False


def syncing_buses(app):
    return background_tasks(partial(sync_buses, app))
