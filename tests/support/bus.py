"""A project whose bus is a bare repository, and runners that each have a home and a clone of their own."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gema0.core.bus import BRANCH
from gema0.service.bus import joining
from gema0.service.bus.runner import Runner
from gema0.service.installation import open_installation
from gema0.service.settings import Settings
from tests.support.checkout import Checkout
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
        while True:
            clone.git("fetch", "-q")
            clone.git("reset", "-q", "--hard", f"origin/{BRANCH}")
            clone.commit(files)
            if subprocess.run(["git", "push", "-q"], cwd=clone.path, capture_output=True).returncode == 0:
                return

    def laptop(self, name, command):
        folder = self.remote.path.with_name(name)
        self.remote.git("clone", "-q", ".", folder / "clone")
        (folder / "home").mkdir()
        config = f"agent = 'mine'\nchecks = {json.dumps([CHECK])}\n[agents.mine]\ncommand = {json.dumps(command)}\n"
        (folder / "home/config.toml").write_text(config)
        return Laptop(folder / "home", Checkout(folder / "clone"))

    @asynccontextmanager
    async def running(self, laptop, poll=0.2, **options):
        """A runner in this process."""
        options = {"name": laptop.home.parent.name, "token": self.secrets["token"]} | options
        async with (
            open_installation(Settings(home=laptop.home, database_url=None, bus_poll=poll)) as laptop.app,
            joining.seated(
                laptop.app, joining.Options(laptop.clone.path, **options), laptop.said.append
            ) as seat,
        ):
            task = asyncio.create_task(Runner(seat).run())
            try:
                yield
            finally:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
