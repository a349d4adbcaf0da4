"""However a run is started, the same things happen to it."""

import json
import subprocess
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from gema0.service.installation import open_installation
from gema0.service.runs import status
from gema0.service.scheduler import control
from gema0.service.settings import load_settings
from tests.support.bus import Bus, syncing_buses
from tests.support.command_line import in_background
from tests.support.scripts import script
from tests.support.server import running_server
from tests.support.supervising import drop
from tests.support.waiting import eventually


@dataclass
class Way:
    """The process that drives the run, and how a run gets there."""

    folder: Path
    cwd: Path
    home: Path
    processes: list = field(default_factory=list)
    command = ()

    async def prepare(self, admin, repo, stack):
        self.admin, self.repo, self.project = admin, repo, await admin.project_in(repo)

    def start(self, *arguments):
        with (self.folder / "log").open("a") as log:
            options = {"env": {"GEMA0_HOME": str(self.home)}, "module": "tests.support.faulty"}
            options |= {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
            self.processes.append(in_background(self.cwd, self.folder / "fault", *arguments, **options))

    def kill(self):
        for process in self.processes:
            process.kill()
            process.communicate()
        self.processes.clear()

    def go_on(self, run=None):
        """A long-running process needs only to be there."""
        if not self.processes:
            self.start(*self.command)


class Foreground(Way):
    async def submit(self, goal):
        self.start(*self.command, "run", goal)

    def go_on(self, run=None):
        if run:
            self.processes and self.processes.pop().communicate()
            self.start(*self.command, "resume", run.id)


class PythonApi(Foreground):
    command = ("python",)


class HttpApi(Way):
    command = ("serve", "--port=0")

    async def submit(self, goal):
        await self.admin.post("runs", project_id=self.project["id"], goal=goal)


class PlanOnServer(HttpApi):
    async def submit(self, goal):
        path = f"projects/{self.project['id']}/plan"

        async def has_ended():
            return (await self.admin.get(f"{path}/run"))["status"] != "running"

        await eventually(has_ended)
        await self.admin.post(path, title=goal)
        await self.admin.post(f"{path}/run")


class PlanInTerminal(Way):
    async def submit(self, goal):
        self.processes and self.processes[-1].wait()  # A plan that has not ended would take the item itself.
        await self.admin.post(f"projects/{self.project['id']}/plan", title=goal)
        self.go_on(goal)

    def go_on(self, run=None):
        if run:
            self.processes and self.processes.pop().communicate()
            self.start("plan", "run")


class FolderQueue(Way):
    command = ("supervise",)

    async def submit(self, goal):
        drop(self.repo, f"{goal}.md", goal)


class GitBus(Way):
    command = ("runner", "--parallel=2")

    async def prepare(self, admin, repo, stack):
        self.bus = await Bus.create(admin, self.folder)
        await stack.enter_async_context(syncing_buses(admin.app))
        laptop = self.bus.laptop("laptop", "replaced")
        (laptop.home / "config.toml").write_text((self.home / "config.toml").read_text())
        self.cwd, self.home = laptop.clone.path, laptop.home
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("GEMA0_BUS_TOKEN", self.bus.secrets["token"])

    async def submit(self, goal):
        await self.bus.add(goal)


class Mcp(Way):
    def start(self):
        super().start("mcp")
        client = {"name": "test", "version": "1"}
        self._send(
            "initialize",
            id=0,
            params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        self._send("notifications/initialized")

    async def submit(self, goal):
        self._send("tools/call", id=goal, params={"name": "run", "arguments": {"goal": goal}})

    def _send(self, method, **more):
        self.processes[-1].stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}) + "\n")
        self.processes[-1].stdin.flush()


@pytest.fixture(
    params=[Foreground, PythonApi, HttpApi, PlanOnServer, PlanInTerminal, FolderQueue, GitBus, Mcp]
)
async def way(request, repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_BUS_POLL", "0.2")
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    agent = script(
        f"paid = Path('{tmp_path}/paid'); paid.write_text(paid.read_text() + str(turn))\n"
        "number = len(paid.read_text())\n"
        f"while not Path(f'{tmp_path}/end-{{number}}').exists(): time.sleep(0.05)\n"
        "Path('work').write_text(str(turn)); print(turn)"
    )
    check = f"while test -e {tmp_path}/hold; do touch {tmp_path}/held; sleep 0.05; done; cat work; false"
    (tmp_path / "paid").touch()
    (home / "config.toml").write_text(
        f"agent = 'mine'\nchecks = [{json.dumps(check)}]\n[agents.mine]\ncommand = {json.dumps(agent)}\n"
    )
    chosen = request.param(tmp_path, repo.path, home)
    async with AsyncExitStack() as stack:
        await chosen.prepare(await stack.enter_async_context(running_server()), repo, stack)
        chosen.app = await stack.enter_async_context(open_installation(load_settings(home=chosen.home)))
        stack.callback(lambda: print((tmp_path / "log").read_text()))
        stack.callback(chosen.kill)
        yield chosen


async def test_autonomy_off_a_restart_a_fault_and_a_stop_have_one_outcome(way, tmp_path):
    def until_paid(turns):
        return eventually(lambda: (tmp_path / "paid").read_text() == turns)

    async def at_rest():
        [run, *_] = await status.list_runs(way.app)
        return run if run.reason and not run.is_held else None

    way.go_on()
    await way.submit("first")
    await until_paid("1")

    # Switching autonomy off lets the turn end and be judged, and holds the next.
    await status.set_autonomy(way.app, False)
    (tmp_path / "end-1").touch()
    run = await eventually(at_rest)
    assert (run.reason, run.iteration, run.verdict.status) == ("autonomy_off", 1, "failed")
    way.processes[-1].wait() if isinstance(way, Foreground | PlanInTerminal) else None
    await status.set_autonomy(way.app, True)
    way.go_on(run)
    await until_paid("12")

    # A turn that has ended is not paid for again after kill -9.
    (tmp_path / "hold").touch()
    (tmp_path / "end-2").touch()
    await eventually((tmp_path / "held").exists)
    way.kill()
    (tmp_path / "hold").unlink()
    way.go_on(run)
    await until_paid("123")

    # A fault that would recur blocks the run.
    (tmp_path / "fault").touch()
    (tmp_path / "end-3").touch()
    run = await eventually(at_rest)
    assert (run.reason, run.iteration) == ("internal_error", 3) and "a bug" in run.detail

    # A person's stop ends the agent at once.
    await way.submit("second")
    await until_paid("1231")
    [second, first] = await status.list_runs(way.app)
    assert (await control.stop_by_person(way.app, second.id)).reason == "stopped"
    assert (first.reason, (tmp_path / "paid").read_text()) == ("internal_error", "1231")
