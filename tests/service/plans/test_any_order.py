"""A seeded walk through what a person can do to a plan, against a real server that is killed now and then.

`tests/core/test_plan_rules.py` tries far more orders, on the rules alone. GEMA0_TEST_SEEDS=0-40 walks more of these.
With an even seed each step waits for the plan to rest, so it is the same each time; with an odd one they overlap.
"""

import asyncio
import os
import random
from contextlib import AsyncExitStack

import pytest

from tests.support.checkout import Checkout
from tests.support.plans import ASKS, OWN_FILE, PRICED, Plan, agent
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually

FIRST, _, LAST = os.environ.get("GEMA0_TEST_SEEDS", "2-2").partition("-")
SIGNS = "Path('by-' + Path.cwd().parent.name).touch()\n"
STEPS = {
    "run": 3,
    "answer": 3,
    "accept": 3,
    "discard": 3,
    "undo": 1,
    "reset": 2,
    "delete": 1,
    "stop": 1,
    "autonomy": 2,
    "restart": 1,
}
LIMIT = 6


class Walk:
    def __init__(self, repo, chance):
        self.repo, self.chance, self.servers = repo, chance, AsyncExitStack()
        self.is_on, self.left = True, set()

    async def serve(self):
        self.server = self.servers.enter_context(server_process(self.repo.path.parent))
        self.admin = Client(await self.servers.enter_async_context(http_client(self.server.url)), TOKEN)

    async def tries(self, method, path, **body):
        response = await self.admin.send(method, path, body if method != "DELETE" else None)
        assert response.is_success or response.status_code == 409, response.text
        return response.is_success

    async def items(self):
        return await self.admin.items(self.plan.path)

    async def one(self, fits=lambda item: True):
        found = [item for item in await self.items() if fits(item)]
        return self.chance.choice(found) if found else None

    async def run(self):
        digest = await self.admin.get(f"{self.plan.path}/run")
        is_left = any(item["id"] in self.left and item["status"] != "done" for item in await self.items())
        is_new = digest["status"] == "idle" or (digest["status"] == "accepted" and not is_left)
        options = {"agent": "worker", "max_cost": LIMIT, "parallel": 2} if is_new else {}
        await self.tries("POST", f"{self.plan.path}/run", **options)

    async def answer(self):
        if (runs := await self.plan.runs()) and (
            asking := [run for run in runs if run["phase"] == "blocked"]
        ):
            run = self.chance.choice(asking)
            assert run["id"] in {item["run_id"] for item in await self.items()}, "A question has no item."
            await self.tries("POST", f"runs/{run['id']}/resume", message="Use blue")

    async def accept(self):
        gone = await self.admin.items(f"runs?project_id={self.plan.project['id']}&discarded=true")
        before = self.repo.git("rev-parse", "main")
        if await self.tries("POST", f"{self.plan.path}/run/accept", squash=self.chance.random() < 0.5):
            new = self.repo.git("log", "--format=", "--name-only", f"{before}..main").split()
            assert not {f"by-{run['id']}" for run in gone if not run["accepted_into"]} & set(new)
            self.left = {item["id"] for item in await self.items() if item["status"] != "done"}

    async def discard(self):
        if item := await self.one(lambda item: item["run_id"] and item["completion"] != "merged"):
            await self.tries("POST", f"runs/{item['run_id']}/discard")

    async def undo(self):
        if item := await self.one(lambda item: item["cause"] and item["cause"]["kind"] == "work_discarded"):
            await self.tries("POST", f"runs/{item['run_id']}/discard", undo=True)

    async def reset(self):
        if item := await self.one(lambda item: item["status"] != "todo"):
            await self.tries("PATCH", f"{self.plan.path}/{item['id']}", status="todo")

    async def delete(self):
        if len(await self.items()) > 3:
            await self.tries("DELETE", f"{self.plan.path}/{(await self.one())['id']}")

    async def stop(self):
        await self.tries("POST", f"{self.plan.path}/run/stop")

    async def autonomy(self):
        self.is_on = not self.is_on
        await self.admin.put("autonomy", enabled=self.is_on)

    async def restart(self):
        self.server.process.kill()
        await self.servers.aclose()
        await self.serve()
        self.plan.admin = self.admin

    async def rest(self):
        """Waits until the plan has rested for a few looks. Whatever waits then says why."""
        looks = []

        async def has_rested():
            digest = await self.admin.get(f"{self.plan.path}/run")
            looks.append(digest["status"] != "running" and not digest["running"] and digest["text"])
            return len(looks) > 5 and all(look and look == looks[-1] for look in looks[-6:]) and digest

        digest = await eventually(has_rested)
        assert all(entry["cause"]["message"] for entry in (*digest["blocked"], *digest["waiting"]))
        return digest


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST) + 1))
async def test_a_plan_keeps_its_promises_in_any_order(tmp_path, home, seed):
    walk = Walk(Checkout.create(tmp_path / "repo", {"list": "first\n"}), chance := random.Random(seed))
    async with walk.servers:
        await walk.serve()
        worker = agent(SIGNS + OWN_FILE + PRICED, asks=f"{SIGNS}{ASKS}\n{PRICED}")
        walk.plan = plan = await Plan.priced(walk.admin, walk.repo, home, worker)
        for title, *after in (["one"], ["asks"], ["next", "asks"], ["two", "one"], ["free"]):
            await plan.add(title, *after)
        for step in ["run", *chance.choices([*STEPS], [*STEPS.values()], k=12)]:
            print(step)
            await getattr(walk, step)()
            await (asyncio.sleep(chance.uniform(0, 3)) if seed % 2 else walk.rest())
            digest = await walk.admin.get(f"{plan.path}/run")
            assert (digest["agent"], digest["max_cost"]) == ("worker", LIMIT)
            assert digest["spent_usd"] <= LIMIT + 1  # Two turns may begin just under it.

        # Doing what each item says brings the plan to its end.
        await walk.admin.put("autonomy", enabled=True)
        while (digest := await walk.rest())["blocked"] or digest["waiting"]:
            for entry in digest["blocked"]:
                if (remedies := entry["cause"]["remedies"]) == ["reset_item"]:
                    await walk.admin.patch(f"{plan.path}/{entry['item_id']}", status="todo")
                elif remedies in (["answer"], ["resume"]):
                    await walk.tries("POST", f"runs/{entry['run_id']}/resume", message="Use blue")
                else:
                    assert remedies in ([], ["run_plan"], ["switch_on"]), entry
            await walk.run()
        await walk.accept()
        assert {item["title"] for item in await walk.items()} <= set(walk.repo.files("main"))
