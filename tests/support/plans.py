"""A project whose plan items are done by one scripted agent. An item's title picks the code that it runs."""

import shlex
import sys
import textwrap

from gema0.service.accounts import login
from gema0.service.plans import plan_runs
from tests.support.scripts import agents_file, report
from tests.support.waiting import eventually

_AGENT = """\
import json, os, subprocess, sys, time
from pathlib import Path
instruction = sys.stdin.read()
title = instruction.split("## Goal")[1].split()[0]
turn = int(os.environ["GEMA0_ITERATION"])
is_follow_up = "What is left to do" in instruction
"""

OWN_FILE = "Path(title).write_text(title)\n"
ASKS = f"if 'Use blue' in instruction: {OWN_FILE}else: {report('blocked', blockers='Which colour?')}"
PRICED = "print(json.dumps({'type': 'result', 'result': 'Done.', 'total_cost_usd': 1}))\n"


def agent(default="Path(title).write_text(title)", **by_title):
    cases = "".join(
        f"elif title == {title!r}:\n{textwrap.indent(code, '    ')}\n" for title, code in by_title.items()
    )
    code = f"{_AGENT}if False:\n    pass\n{cases}else:\n{textwrap.indent(default, '    ')}\n"
    return shlex.join([sys.executable, "-S", "-c", code])


class Plan:
    """Through the API. An item's check is that a file with its title exists, unless it has others."""

    def __init__(self, admin, project):
        self.admin, self.project, self.path, self.ids = admin, project, f"projects/{project['id']}/plan", {}

    @classmethod
    async def create(cls, admin, repo, command):
        await admin.post("agents", name="worker", command=command)
        return cls(admin, await admin.project_in(repo))

    @classmethod
    async def priced(cls, admin, repo, home, command):
        """For an agent that ends its turns with PRICED, and so costs a dollar for each."""
        agents_file(home, worker={"command": command, "output": "stream-json"})
        return cls(admin, await admin.project_in(repo))

    async def add(self, title, *after, **more):
        item = {"checks": [f"test -f {title}"], "depends_on": [self.ids[other] for other in after]} | more
        self.ids[title] = (await self.admin.post(self.path, title=title, **item))["id"]

    async def run(self, echo=print, **params):
        app = self.admin.app
        params = plan_runs.PlanOptions(**{"agent": "worker"} | params)
        return await plan_runs.run_here(app, await login.operator(app), self.project["id"], params, echo)

    async def until(self, status):
        async def reached():
            digest = await self.admin.get(f"{self.path}/run")
            return digest["status"] == status and digest

        return await eventually(reached)

    async def run_of(self, title):
        return (await self.admin.get(f"{self.path}/{self.ids[title]}"))["run_id"]

    async def causes(self):
        """By title, why each item that waits does so."""
        return {
            item["title"]: item["cause"]["kind"]
            for item in await self.admin.items(self.path)
            if item["cause"]
        }

    async def runs(self):
        return (await self.admin.items(f"runs?project_id={self.project['id']}"))[::-1]


def titles(entries):
    return sorted(entry["title"] if isinstance(entry, dict) else entry.title for entry in entries)
