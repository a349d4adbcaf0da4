"""Work that 0.1.0 left unfinished goes on."""

import json
import os
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from sqlalchemy import MetaData

from gema0.service.accounts.keys import KeyUse
from gema0.service.admin import stats
from gema0.service.bus.claims import Claim
from gema0.service.installation import open_installation
from gema0.service.runs import status
from gema0.service.scheduler.engine import working
from gema0.store import marks, migrate, plan_runs, plans
from gema0.store.bus import tasks
from gema0.store.database import open_database
from gema0.store.projects import ssh_keys
from gema0.workspace.home import Home
from tests.support.scripts import FIX, script
from tests.support.waiting import eventually
from tools.freeze import RELEASES, SECRET_KEY

pytestmark = pytest.mark.new_database
RUN = "fix-median-sbkak"
OTHERWISE = f"then go on with `gema0 resume {RUN}`."


@pytest.fixture
def left(repo, home, monkeypatch):
    """Loads that release's database, with its blocked run moved to `repo` and changed as given."""

    def load(**changes):
        monkeypatch.setenv("GEMA0_SECRET_KEY", SECRET_KEY)
        with closing(sqlite3.connect(home / "gema0.db")) as database, database:
            database.executescript((RELEASES / "0.1.0/database.sql").read_text())
            spec, state = map(
                json.loads, database.execute("SELECT spec, state FROM runs WHERE id = ?", [RUN]).fetchone()
            )
            base, notes = repo.git("rev-parse", "HEAD"), str(home / "runs" / RUN / "work/.gema0")
            spec |= {"repo": str(repo.path), "base": base, "notes_dir": notes}
            spec["executor"]["command"] = script(FIX)
            state |= {"head": base, "proof_base": base, **changes}
            database.execute(
                "UPDATE runs SET spec = ?, state = ?, phase = ?, notes_dir = ? WHERE id = ?",
                [json.dumps(spec), json.dumps(state), state["phase"], notes, RUN],
            )
            database.execute("UPDATE plan_runs SET halt = 'Autonomy is switched off.'")

    return load


@pytest.mark.parametrize(
    "state",
    [
        {"phase": "executing", "action": "turn", "reason": None, "detail": None},
        {"reason": "autonomy_off", "detail": f"Autonomy is switched off. Switch autonomy on, {OTHERWISE}"},
    ],
    ids=["at work", "while autonomy is off"],
)
async def test_a_queued_run_goes_on(left, state):
    left(**state)
    async with open_installation() as app, working(app):
        await status.set_autonomy(app, True)

        async def is_done():
            return (await status.get_run(app, RUN)).phase == "done"

        await eventually(is_done)


async def test_sentences_become_causes_and_an_ended_plan_waits_for_a_person(left):
    question = "Which median?\n" + "Either will do. " * 100
    report = {"status": "blocked", "summary": "Stuck.", "checks": "", "blockers": question}
    left(report=report)
    async with open_installation() as app:
        cause = (await status.get_run(app, RUN)).cause
        [plan] = await app.db.read(plan_runs.plan_runs.all)
        assert not (await app.db.read(plans.read, plan.project_id)).may_go_on
    assert (cause.kind, cause.text, cause.remedies) == ("agent_question", question, ("answer",))
    assert plan.halt_cause.kind == "kill_switch"


@pytest.mark.both_databases
async def test_a_plan_of_0_2_0_has_the_state_that_its_items_showed(home):
    """Beside its own landed item, it gets one in each state that the old rows could hold."""
    stuck = {"kind": "setup_failed", "text": "No.", "remedies": ["run_plan"]}
    cases = {  # The item's status, its run's phase, and the states of its attempts.
        "asks": ("blocked", "blocked", ["open"]),
        "reset": ("todo", "blocked", ["closed"]),
        "by hand": ("done", "blocked", ["closed"]),
        "unmerged": ("running", "done", ["open"]),
        "followed up": ("running", "done", ["landed", "open"]),
        "alone": ("done", "done", []),
        "cannot start": ("blocked", None, ["stuck"]),
    }

    def store_and_upgrade(tx):
        migrate.upgrade(tx, "0011")
        (then := MetaData()).reflect(tx)
        rows = {}
        with ZipFile(RELEASES / "0.2.0/backup.zip") as archive:
            for name in (
                "users",
                "projects",
                "runs",
                "run_receipts",
                "plan_items",
                "plan_runs",
                "plan_attempts",
            ):
                rows[name] = [*map(json.loads, archive.read(f"tables/{name}.jsonl").splitlines())]
                tx.execute(then.tables[name].insert(), rows[name])

        def copy(name, **changes):
            tx.execute(then.tables[name].insert(), rows[name][0] | changes)

        for title, (item_status, phase, states) in cases.items():
            run_id = title if phase else None
            if phase:
                like = next(row for row in rows["runs"] if row["phase"] == phase)
                spec = json.dumps(json.loads(like["spec"]) | {"id": title})
                tx.execute(
                    then.tables["runs"].insert(), like | {"id": title, "spec": spec, "accepted_into": None}
                )
                copy("run_receipts", run_id=title)
            copy("plan_items", id=title, title=title, status=item_status, run_id=run_id)
            for number, state in enumerate(states):
                cause = stuck if state == "stuck" else None
                copy(
                    "plan_attempts",
                    id=f"{title}{number}",
                    item_id=title,
                    run_id=run_id,
                    state=state,
                    cause=cause,
                )
        migrate.upgrade(tx)
        return plans.read(tx, rows["plan_runs"][0]["project_id"])

    async with open_database(Home(home), os.environ.get("GEMA0_DATABASE_URL"), upgrade=False) as db:
        plan = await db.write(store_and_upgrade)
    assert {
        item.title: (item.status, item.completion or item.cause.kind) for item in plan.items.values()
    } == {
        "Plan": ("done", "on_plan_branch"),
        "Later": ("todo", "plan_not_running"),
        "asks": ("blocked", "agent_question"),
        "reset": ("todo", "plan_not_running"),
        "by hand": ("done", "by_hand"),
        "unmerged": ("blocked", "awaits_plan"),
        "followed up": ("blocked", "awaits_plan"),
        "alone": ("done", "not_merged"),
        "cannot start": ("blocked", "setup_failed"),
    }
    assert [plan.items[attempt.item_id].title for attempt in plan.landed] == ["Plan", "followed up"]
    assert 5 < plan.run.seconds < 15


async def test_a_key_goes_on_serving_the_projects_that_used_it(left, home):
    left()
    with closing(sqlite3.connect(home / "gema0.db")) as database, database:
        database.execute("UPDATE repos SET ssh_key_id = (SELECT id FROM ssh_keys)")
        used = {project for (project,) in database.execute("SELECT project_id FROM repos")}
    async with open_installation() as app:
        [key] = await app.db.read(ssh_keys.all)
    assert used and {*key.projects} == used
    for is_managed in (True, False):
        assert KeyUse(min(used), None, "none").may_have(key, is_managed=is_managed)
        assert not KeyUse("another project", None, "none").may_have(key, is_managed=is_managed)


async def test_a_run_gets_its_turns_and_the_keys_that_wait_for_approval(left):
    detail = f"The agent holds that these tests had to change: test_a. Allow that with `gema0 resume {RUN}`."
    left(reason="needs_approval", detail=detail, contested=["0123456789abcdef"])
    async with open_installation() as app:
        assert (await status.get_run(app, RUN)).cause.keys == ("0123456789abcdef",)
        figures = {each.agent: each for each in (await stats.for_repository(app, None)).agents}
    assert {name: (each.turns, each.verified.count) for name, each in figures.items()} == {
        "asker": (1, 0),
        "fixer": (1, 1),
        "toucher": (1, 1),
    }


async def test_a_run_that_did_not_record_its_turns_is_counted_from_its_iterations(left, home):
    left(iteration=9, elapsed=90, usage={"cost_usd": 3})
    with closing(sqlite3.connect(home / "gema0.db")) as database, database:
        for number, claim in enumerate(["partial", *["done"] * 8], 1):
            entry = {"number": number, "claim": claim, "status": "verified" if number == 9 else "failed"}
            entry |= {"commit": "c", "summary": "", "passed": 0, "failed": 0, "result": "", "at": 0}
            database.execute("REPLACE INTO iterations VALUES (?, ?, ?)", [RUN, number, json.dumps(entry)])
    async with open_installation() as app:
        [row] = [each for each in (await stats.for_repository(app, None)).agents if each.agent == "asker"]
    assert (row.turns, row.seconds, row.cost_usd, row.false_claims.count) == (9, 90, 3, 7)


@pytest.mark.both_databases
async def test_a_task_and_a_claim_of_a_runner_without_causes_open(home):
    """That is a runner of 0.1.0, with a server of 0.2.0."""
    detail = 'The agent says: "Which?" Answer it with `gema0 task resume abc --message "..."`.'
    progress = {
        "runner": "laptop",
        "runner_id": "1",
        "runner_key": "k",
        "generation": 1,
        "at": 1,
        "lease_seconds": 9,
    }
    progress |= {"obeyed": 0, "status": "blocked", "reason": "agent_blocked", "detail": detail}
    claim = json.dumps({"task": "t", "opening": progress, "obeyed": 0})

    def store_and_upgrade(tx):
        with ZipFile(RELEASES / "0.2.0/backup.zip") as archive:
            migrate.upgrade(tx, "0011")
            (then := MetaData()).reflect(tx)
            for name in ("users", "projects", "buses", "tasks"):
                rows = archive.read(f"tables/{name}.jsonl").splitlines()
                tx.execute(then.tables[name].insert(), [*map(json.loads, rows)])
        blocked = {"status": "blocked", "reason": "agent_blocked", "detail": detail, "progress": progress}
        tx.execute(then.tables["tasks"].update().values(blocked))
        marks.put(tx, "bus/b/1", "t", claim)
        migrate.upgrade(tx)
        return tasks.all(tx), marks.of(tx, "bus/b/1")

    async with open_database(Home(home), os.environ.get("GEMA0_DATABASE_URL"), upgrade=False) as db:
        [task], claims = await db.write(store_and_upgrade)
    assert (task.reason, task.cause.text, task.progress.runner) == ("agent_blocked", "Which?", "laptop")
    assert Claim.model_validate_json(claims["t"]).opening == task.progress
