"""Each folder here is a release. Its programs must still work, and what it stored must still open."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from gema0.notes.task import read_task
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0, gema0_json
from tests.support.server import TOKEN, Client, running_server
from tools.freeze import CHECK, PASSWORD, RELEASES, SECRET_KEY


@pytest.fixture(params=sorted(file.parent.name for file in RELEASES.glob("*/database.sql")))
def release(request):
    return RELEASES / request.param


def losses(then, now, path=""):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [loss for key in then for loss in losses(then[key], now.get(key, ...), f"{path}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [loss for pair in zip(then, now, strict=True) for loss in losses(*pair, f"{path}[]")]
    return [] if then == now else [f"{path}: {then!r} became {now!r}"]


@pytest.mark.new_database
@pytest.mark.parametrize("way", ["database", "backup into Postgres"])
async def test_what_was_stored_opens_whole(release, way, request, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SECRET_KEY", SECRET_KEY)
    if way == "database":
        with closing(sqlite3.connect(home / "gema0.db")) as database:
            database.executescript((release / "database.sql").read_text())
    else:
        monkeypatch.setenv("GEMA0_DATABASE_URL", request.getfixturevalue("postgres").new_database())
        gema0(tmp_path, "restore", release / "backup.zip")
    answers = json.loads((release / "answers.json").read_text())
    for each in answers["cli"] if way == "database" else ():
        assert losses(each["json"], gema0_json(tmp_path, *each["command"])) == []

    async with running_server() as server:
        admin = Client(server.http, TOKEN)
        for route, then in answers["http"].items():
            now = await admin.get(route)
            if route == "audit":  # This server has added to it.
                now["items"] = now["items"][-len(then["items"]) :]
            assert losses(then, now, route) == []
        await admin.post("auth/login", name="member", password=PASSWORD)
        [key] = await admin.items("ssh-keys")
        assert (await server.app.runtime.ssh_key(key["id"])).public == key["public_key"]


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
