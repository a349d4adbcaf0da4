"""`python -m tests.support.panel_run REPO AGENT MODEL`: watches a run to its end, and prints its page and its cost."""

import asyncio
import json
import sys
from pathlib import Path

from tests.support.browser import Panel, chromium
from tests.support.checkout import Checkout
from tests.support.scripts import QUICK_CHECK
from tests.support.server import running_server


async def main(repo, agent, model):
    async with running_server(worker=True) as admin, chromium() as browser:
        panel = await Panel.open(browser, admin)
        project = await admin.project_in(Checkout(Path(repo)))
        options = {"agent": agent, "model": model, "auditor": "rules", "checks": [QUICK_CHECK], "max_cost": 2}
        run = await admin.post("runs", project_id=project["id"], goal="Fix the median", **options)
        await panel.visit(f"/runs/{run['id']}")
        run = await admin.at_rest(run)
        assert run["phase"] == "done", run["detail"]
        await panel.button("Accept").wait_for()
        page = " ".join((await panel.page.locator("main").inner_text()).split())
        print(json.dumps({"page": page, "cost_usd": run["cost_usd"]}))
        assert not panel.errors


asyncio.run(main(*sys.argv[1:]))
