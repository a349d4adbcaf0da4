"""Each folder here is a release. What it stored must still open, whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import func, select

from gema0.notes.task import read_task
from gema0.service.installation import open_installation
from gema0.store import dump
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0, gema0_json
from tests.support.server import TOKEN, Client, running_server
from tools.freeze import CHECK, PASSWORD, RELEASES, SECRET_KEY


@pytest.fixture(params=sorted(file.parent.name for file in RELEASES.glob("*/database.sql")))
def release(request):
    return RELEASES / request.param


# By route, the table behind it and a column that its answer shows as it was stored.
LISTS = {
    "users": ("users", "name"),
    "projects": ("projects", "name"),
    "sessions": ("sessions", "title"),
    "ssh-keys": ("ssh_keys", "public_key"),
    "tasks": ("tasks", "goal"),
    "projects/{project}/plan": ("plan_items", "title"),
    "projects/{project}/log": ("work_log", "text"),
    "projects/{project}/repos": ("repos", "repo_path"),
    "projects/{project}/buses": ("buses", "url"),
    "sessions/{session}/messages": ("messages", "text"),
    "sessions/{session}/todos": ("todos", "content"),
}


def load(release, place=":memory:"):
    database = sqlite3.connect(place)
    database.executescript((release / "database.sql").read_text())
    database.row_factory = sqlite3.Row
    return closing(database)


@pytest.mark.new_database
@pytest.mark.parametrize("way", ["database", "backup into Postgres"])
async def test_what_was_stored_opens_whole(release, way, request, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SECRET_KEY", SECRET_KEY)
    if way == "database":
        with load(release, home / "gema0.db"):
            pass
    else:
        monkeypatch.setenv("GEMA0_DATABASE_URL", request.getfixturevalue("postgres").new_database())
        gema0(tmp_path, "restore", release / "backup.zip")
    with load(release) as then:
        await assert_no_row_is_lost(then)
        async with running_server() as server:
            admin = Client(server.http, TOKEN)
            await assert_records_are_shown(admin, then)
            await assert_runs_are_shown(admin, then, tmp_path)
            await admin.post("auth/login", name="member", password=PASSWORD)
            [key] = await admin.items("ssh-keys")
            assert (await server.app.runtime.ssh_key(key["id"])).public == key["public_key"]


async def assert_no_row_is_lost(then):
    # Runs that are done have left the queue since.
    names = {row["name"] for row in then.execute("SELECT name FROM sqlite_master")} - {"run_queue"}
    async with open_installation() as app:
        for table in (table for table in dump.tables() if table.name in names):
            count = await app.db.read(
                lambda tx, table=table: tx.scalar(select(func.count()).select_from(table))
            )
            assert count == then.execute(f"SELECT count(*) FROM {table.name}").fetchone()[0], table.name


async def assert_records_are_shown(admin, then):
    ids = {name: then.execute(f"SELECT id FROM {name}s").fetchone()[0] for name in ("project", "session")}
    for route, (table, column) in LISTS.items():
        stored = {row["id"]: row[column] for row in then.execute(f"SELECT * FROM {table}")}
        assert (
            stored and {each["id"]: each[column] for each in await admin.items(route.format(**ids))} == stored
        )
    plan = await admin.get("projects/{project}/plan/run".format(**ids))
    assert [entry["title"] for entry in plan["done"]] == ["Plan"]
    assert (await admin.get("agents/helper"))["model"] == "scripted"
    assert not (await admin.get("autonomy"))["enabled"]
    assert len(await admin.items("audit")) >= then.execute("SELECT count(*) FROM audit").fetchone()[0]


def gist(verdict):
    return verdict and (verdict["status"], verdict["tests"]["fixed"])


async def assert_runs_are_shown(admin, then, folder):
    for row in then.execute("SELECT id, spec, state FROM runs"):
        stored = json.loads(row["spec"]) | json.loads(row["state"])
        has_only_asked = stored["history"][-1]["result"] == "nothing was changed"
        for run in (await admin.get(f"runs/{row['id']}"), gema0_json(folder, "status", row["id"])):
            assert all(run[name] == stored[name] for name in ("goal", "phase", "head", "iteration", "limits"))
            assert run["reason"] == ("agent_blocked" if run["phase"] == "blocked" else None)
            assert gist(run["verdict"]) == (None if has_only_asked else gist(stored["verdict"]))
        assert sum(turns["count"] for turns in run["turns"]) == run["iteration"]
        assert len(await admin.items(f"runs/{run['id']}/iterations")) == run["iteration"]
        events = await admin.items(f"events/history?run_id={run['id']}")
        last = [event["data"] for event in events if event["kind"] == "run.state"][-1]
        assert last.get("cause") == run["cause"]
        for number in range(1, run["receipts"] + 1):
            receipt = await admin.get(f"runs/{run['id']}/receipt?number={number}")
            assert receipt["problem"] is None and run["goal"] in receipt["markdown"]
        assert bool(run["receipts"]) == (run["phase"] == "done")


def test_a_notes_folder_is_taken_up_where_it_was_left(release, repo):
    notes = shutil.copytree(release / "notes", repo.path / ".gema0")
    earlier_log = (notes / "40_session_log.md").read_text()
    state = json.loads((notes / ".gema0_state/run_state.json").read_text())
    gema0(repo.path, "report", "check", notes / "20_agent_report.md")
    assert read_task(notes / "queue/incoming/next.md").priority == "high"

    repo.write({"stats.py": FIXED_MEDIAN, ".gema0/20_agent_report.md": "Status: done\nSummary: Fixed.\n"})
    gema0(repo.path, "handoff", "--check", CHECK)
    now = json.loads((notes / ".gema0_state/run_state.json").read_text())
    assert now["phase"] == "done" and now.keys() >= state.keys()
    assert (notes / "40_session_log.md").read_text().startswith(earlier_log)
