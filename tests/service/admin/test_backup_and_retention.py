import asyncio
import time

import pytest
from sqlalchemy import select, update

from gema0.core.errors import LeaseLostError
from gema0.service.admin import retention
from gema0.service.installation import open_installation
from gema0.store import dump, leases, runs
from gema0.store.events import events
from tests.support.command_line import gema0, gema0_json
from tests.support.runs import log_of, run
from tests.support.scripts import FIX, report
from tests.support.server import Client, running_server

pytestmark = pytest.mark.both_databases


async def content(app):
    def read(tx):
        changing = ("generation", "holder", "lease_until", "sealed")
        queries = {t.name: select(*(c for c in t.c if c.name not in changing)) for t in dump.tables()}
        return {name: sorted(map(repr, tx.execute(query))) for name, query in queries.items()}

    return await app.db.read(read)


async def test_a_backup_of_a_running_server_moves_it_to_the_other_database(
    database, postgres, repo, tmp_path, monkeypatch
):
    done = await run(repo, FIX)
    async with running_server() as admin:
        project = await admin.project_in(repo, name="Проект", invariants=["Keep it short"])
        await admin.post(f"projects/{project['id']}/plan", title="Item")
        await admin.post("ssh-keys", name="deploy")
        gema0(tmp_path, "backup", "plain.zip")
        gema0(tmp_path, "backup", "whole.zip", "--with-key")
        before = await content(admin.app)

    monkeypatch.setenv("GEMA0_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GEMA0_DATABASE_URL", postgres.new_database() if database == "sqlite" else "")
    assert "sealed with another key" in gema0(tmp_path, "restore", "plain.zip", status=2).stderr
    assert gema0_json(tmp_path, "restore", "whole.zip")["rows"]["runs"] == 1
    async with open_installation() as app:
        assert await content(app) == before
    async with running_server() as new:
        same = Client(new.http, admin.token)
        assert (await same.get(f"runs/{done.id}/receipt"))["problem"] is None
        await same.post("projects", name="Next")


async def test_a_restore_replaces_only_when_told_and_shuts_out_holders(repo, tmp_path):
    first = await run(repo, report("blocked", blockers="Why?"))
    gema0(tmp_path, "backup", "b.zip")
    await run(repo, FIX)
    (tmp_path / "cut.zip").write_bytes((tmp_path / "b.zip").read_bytes()[:-40])
    assert "damaged" in gema0(tmp_path, "restore", "cut.zip", "--replace", status=2).stderr
    assert "--replace" in gema0(tmp_path, "restore", "b.zip", status=2).stderr
    async with open_installation() as app:
        lease = await app.db.write(runs.acquire, first.id)
        for _ in range(2):
            gema0(tmp_path, "restore", "b.zip", "--replace")
            earlier, lease = lease, await app.db.write(runs.acquire, first.id)
            with pytest.raises(LeaseLostError):
                await app.db.write(leases.renew, earlier)
    assert [each["id"] for each in gema0_json(tmp_path, "status")] == [first.id]


async def test_a_restore_into_a_new_database_is_ahead_of_the_fences_of_a_lost_one(
    repo, tmp_path, monkeypatch
):
    stopped = await run(repo, report("blocked", blockers="Why?"))
    gema0(tmp_path, "backup", "b.zip", "--with-key")
    for _ in range(2):
        gema0(tmp_path, "restore", "b.zip", "--replace")
    async with open_installation() as app:
        lost = await app.db.write(runs.acquire, stopped.id)
    await asyncio.sleep(2)  # Generations follow the clock's seconds.
    monkeypatch.setenv("GEMA0_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GEMA0_DATABASE_URL", "")
    gema0(tmp_path, "restore", "b.zip")
    async with open_installation() as app:
        assert (await app.db.write(runs.acquire, stopped.id)).generation > lost.generation


async def test_after_a_rotation_the_old_key_opens_nothing(tmp_path, home, monkeypatch):
    async def stored():
        async with open_installation() as app:
            return await app.db.read(app.vault.get, "name")

    async with open_installation() as app:
        await app.db.write(app.vault.put, "name", "a secret value")
        [old] = app.vault.keys()
        assert gema0_json(tmp_path, "rotate-key")["secrets"] == 1
        assert await app.db.read(app.vault.get, "name") == "a secret value"  # With no restart.
        assert app.vault.keys() != [old] and len(app.vault.keys()) == 1
    monkeypatch.setenv("GEMA0_SECRET_KEY", "from now on")
    gema0(tmp_path, "rotate-key")
    (home / "keys" / "secret.key").unlink()
    assert await stored() == "a secret value"


async def test_retention_removes_what_is_old_and_done(repo, home, monkeypatch):
    done, blocked = await run(repo, "print('hello')\n" + FIX), await run(repo, "print('hello')\nexit(1)")
    async with open_installation() as app:
        assert await retention.apply(app) == retention.Removed(0, 0, 0)
        await app.db.write(lambda tx: tx.execute(update(events).values(at=time.time() - 91 * 86400)))
    monkeypatch.setenv("GEMA0_KEEP_WORK_TREES_DAYS", "1e-9")
    async with open_installation() as app:
        assert (await retention.apply(app)).work_trees == 1
    assert [folder.name for folder in (home / "runs").iterdir()] == [blocked.id]
    assert await log_of(done.id) == "" and "hello" in await log_of(blocked.id)
    assert repo.git("rev-parse", done.branch) == done.head
