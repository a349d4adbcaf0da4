"""A server and worker processes that share only Postgres and a bare repository."""

import asyncio
import random
import signal
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select

from gema0.store import runs
from gema0.store.events import events
from tests.support.checkout import Checkout
from tests.support.command_line import in_background
from tests.support.server import Client, running_server
from tests.support.waiting import eventually

SETTINGS = {"GEMA0_SECRET_KEY": "the key of the whole team", "GEMA0_LEASE_SECONDS": "6"}


@dataclass
class Team:
    folder: Path
    admin: Client
    project: dict
    remote: Checkout
    processes: list = field(default_factory=list)

    def start_worker(self, name, *options, **variables):
        """Starts a worker. Its name is that of its home folder."""
        with (self.folder / f"{name}.log").open("a") as log:
            env = {"GEMA0_HOME": str(self.folder / name)} | variables
            process = in_background(self.folder, "worker", *options, env=env, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    async def has_workers(self, count):
        async def are_healthy():
            return sum(each["health"] == "healthy" for each in await self.admin.items("workers")) >= count

        await eventually(are_healthy)

    async def start(self, check, agent="a", **more):
        params = {"project_id": self.project["id"], "goal": "Work", "agent": agent, "checks": [check]}
        return await self.admin.post("runs", **params, **more)

    async def count_done(self):
        assert await self.admin.items("runs?phase=blocked") == []
        return len(await self.admin.items("runs?phase=done&limit=2000"))


@asynccontextmanager
async def team_in(folder, repo):
    """GEMA0_DATABASE_URL and SETTINGS must be in the environment."""
    repo.git("clone", "-q", "--bare", ".", str(folder / "remote.git"))
    repo.git("remote", "add", "origin", str(folder / "remote.git"))
    remote = Checkout(folder / "remote.git")
    remote.git("config", "core.logAllRefUpdates", "true")
    async with running_server() as admin:
        team = Team(folder, admin, await admin.project_in(repo), remote)
        try:
            yield team
        finally:
            for process in team.processes:
                process.kill()
                process.wait()


async def chaos(team, postgres, *, run_count, seed, calm_seconds):
    """Three workers do the runs while one mishap follows another. Returns the mishaps."""
    await team.admin.post("agents", name="a", command='sleep 0.5; touch "turn-$GEMA0_ITERATION"; ls')
    started = [await team.start("test -e turn-3") for _ in range(run_count)]
    workers = {name: team.start_worker(name, "--capacity=2") for name in ("one", "two", "three")}
    await team.has_workers(3)
    dice, mishaps = random.Random(seed), []
    while await team.count_done() < run_count:
        await asyncio.sleep(dice.uniform(0.5, 1.5) * calm_seconds)
        name, mishap = dice.choice(sorted(workers)), ("kill", "freeze", "restart")[len(mishaps) % 3]
        mishaps.append(mishap)
        if mishap == "kill":
            workers[name].kill()
            workers[name].wait()
            workers[name] = team.start_worker(name, "--capacity=2")
        elif mishap == "freeze":
            workers[name].send_signal(signal.SIGSTOP)
            await asyncio.sleep(2 * float(SETTINGS["GEMA0_LEASE_SECONDS"]))
            workers[name].send_signal(signal.SIGCONT)
        else:
            await asyncio.to_thread(postgres.crash_and_restart)
        assert len(mishaps) < 20 + 2 * run_count, "the runs make no progress"
    for run in started:
        await _ended_once_and_whole(team, await team.admin.get(f"runs/{run['id']}"))
    return mishaps


async def _ended_once_and_whole(team, run):
    db, remote = team.admin.app.db, team.remote
    phases = select(events.c.data).where(events.c.run_id == run["id"], events.c.kind == "run.state")
    assert [data["phase"] for data in await db.read(lambda tx: tx.scalars(phases).all())].count("done") == 1
    assert (await team.admin.get(f"runs/{run['id']}/receipt"))["problem"] is None
    recorded = await db.read(runs.history, run["id"])
    assert [entry.number for entry in recorded] == list(range(1, run["iteration"] + 1))
    assert remote.git("rev-parse", run["branch"]) == run["head"]
    ever_pushed = remote.git("reflog", "--format=%H", run["branch"]).split()
    assert {*ever_pushed, *(entry.commit for entry in recorded)} <= set(
        remote.git("rev-list", run["head"]).split()
    )
    assert {"turn-1", "turn-2", "turn-3"} <= set(remote.files(run["head"]))
