"""A server with something on every screen. The agents and the model are scripted; the runs are real."""

import asyncio

from tests.support.checkout import FIXED_MEDIAN, MEDIAN_PROJECT, MEDIAN_TESTS, Checkout
from tests.support.model_server import Call
from tests.support.plans import agent
from tests.support.scripts import FIX, HANG, QUICK_CHECK, report, say, script, write
from tests.support.waiting import eventually

ANSWER = """\
For an even count `median` returns the **upper** of the two middle values. It should:

1. sort the values
2. take the mean of the middle two

| values | now | expected |
| --- | --- | --- |
| `[4, 1, 3, 2]` | 3 | 2.5 |
"""
CHANGES_A_TEST = write("tests/test_median.py", MEDIAN_TESTS.replace("== 2.5", "== 3"))
_AGENTS = {
    "fixer": script(
        report(summary="All tests pass."), FIX + report(summary="Took the mean of the middle two.")
    ),
    "rewriter": script(CHANGES_A_TEST + report(summary="The test now expects the upper value.")),
    "asker": script(report("blocked", blockers="Should a refund keep the exchange rate of its order?")),
    "slow": script(say("Reading the export code\nWriting tests/test_export.py") + HANG),
    "planner": agent("Path(title).write_text(title)"),
}


async def showcase(admin, model, folder):
    """Returns the address of each screen, by name."""
    for name, command in _AGENTS.items():
        await admin.post("agents", name=name, command=command)
    await admin.post("agents", name="helper", model="gpt-4o", base_url=f"{model.url}/v1")
    looks = {"Statistics": ("flask", "#5661d8"), "Billing": ("card", "#12857f")}
    stats, billing = [
        await _project(admin, Checkout.create(folder / name.lower(), MEDIAN_PROJECT), name, *look)
        for name, look in looks.items()
    ]

    async def start(project, name, goal, check="pytest"):
        return await admin.post("runs", project_id=project, agent=name, goal=goal, checks=[check])

    await _plan(admin, billing)
    done = await start(stats, "fixer", "Fix the median of an even count")
    disputed = await start(stats, "rewriter", "Make the median tests pass")
    asked = await start(billing, "asker", "Support partial refunds", QUICK_CHECK)
    working = await start(billing, "slow", "Export invoices as CSV", QUICK_CHECK)
    session, loose = await _sessions(admin, model, stats, billing)
    await _console(admin, stats)
    await admin.post("ssh-keys", name="deploy", agents=["fixer"])
    await admin.user("reviewer", "auditor")
    await admin.put(f"projects/{stats}/members/{(await admin.user('developer')).id}", role="edit")
    await asyncio.gather(*map(admin.at_rest, (done, disputed, asked)))

    async def plan_has_ended():
        return (await admin.get(f"projects/{billing}/plan/run"))["status"] != "running"

    await eventually(plan_has_ended)
    wizard = f"/install?project={stats}&repo=.&step="
    return {
        "home": "/",
        "run": f"/runs/{done['id']}",
        "run-receipt": f"/runs/{done['id']}/receipt",
        "run-output": f"/runs/{done['id']}/output",
        "run-blocked": f"/runs/{disputed['id']}",
        "run-changes": f"/runs/{disputed['id']}/changes",
        "run-working": f"/runs/{working['id']}",
        "project": f"/projects/{stats}",
        "about": f"/projects/{stats}/project",
        "git": f"/projects/{stats}/git",
        "files": f"/projects/{stats}/files?file=stats.py",
        "tasks": f"/projects/{stats}/tasks",
        "board": f"/projects/{billing}/plan",
        "graph": f"/projects/{billing}/plan?view=graph",
        "chat": f"/sessions/{session}",
        "unattached": f"/sessions/{loose}/project",
        **{
            tab: f"/console/{tab}?project={stats}"
            for tab in ("commands", "queue", "notes", "rules", "windows")
        },
        **{tab: f"/settings/{tab}" for tab in ("agents", "keys", "workers", "users", "audit", "account")},
        "stats": "/stats",
        "install": "/install",
        **{f"install-{step}": wizard + step for step in ("repository", "agent", "checks", "window", "run")},
    }


async def _project(admin, checkout, name, icon, color):
    project = await admin.project_in(
        checkout, name, icon=icon, color=color, invariants=["No new dependencies"]
    )
    await admin.post(f"projects/{project['id']}/repos", purpose="The library and its tests")
    return project["id"]


async def _plan(admin, project):
    here = f"projects/{project}/plan"

    async def add(title, *after, **more):
        check = f"test -f {title.split()[0]}"
        return (await admin.post(here, title=title, depends_on=after, checks=[check], **more))["id"]

    table = await add("Store invoices", priority="high")
    taxes = await add("Choose a source of tax rates", status="blocked")
    totals = await add("Compute totals with tax", table, taxes, priority="high")
    await add("Send invoices by mail", totals, priority="low")
    await add("Show past invoices", table, status="proposed")
    await admin.post(f"{here}/run", agent="planner")


async def _sessions(admin, model, project, other):
    await admin.post("sessions", project_id=other, title="Rounding of taxes")
    loose = await admin.post("sessions", title="Ideas for the next release")
    session = await admin.post("sessions", project_id=project, agent="helper")
    here = f"sessions/{session['id']}"
    model.script = [
        Call("read_file", path="stats.py"),
        ANSWER,
        Call("write_file", path="stats.py", content=FIXED_MEDIAN),
    ]
    await admin.ask(session, "Why is the median wrong?")
    await admin.post(f"{here}/todos", content="Find the cause", status="done")
    await admin.post(f"{here}/todos", content="Fix it", status="in_progress")
    await admin.post(f"{here}/prompt", text="Fix it")
    return session["id"], loose["id"]


async def _console(admin, project):
    place = f"?project_id={project}"
    await admin.put(f"/api/windows{place}", windows={"CURSOR_1": {"title": "statistics"}})
    await admin.put(f"/api/auto-push{place}", rules=[{"pattern": "review.md", "target": "CURSOR_1"}])
    await admin.post(f"/api/queue/pause{place}")
    for line in ("SAVE ideas: # Ideas\n\n- Add a mode\n- Add percentiles", "PUSH TO CURSOR_1 Read @ideas.md"):
        await admin.post(f"/api/chat{place}", message=line)
