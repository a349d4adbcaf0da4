import asyncio

import pytest

from gema0.workspace import environment, orphans, process, remote
from gema0.workspace.process import ExecEnv
from tests.support.checkout import Checkout
from tests.support.waiting import eventually


@pytest.fixture
def origin(tmp_path):
    return Checkout(tmp_path / "origin.git")


@pytest.fixture
def locked_push(tmp_path, origin, monkeypatch):
    """Starts a push, and returns it once the remote holds the branch's lock, which it keeps for `seconds`."""
    monkeypatch.setattr(process, "_GRACE", 200)

    async def start(seconds):
        clone = Checkout.create(tmp_path / "clone", {"first": ""})
        clone.git("init", "-q", "--bare", origin.path)
        hook = origin.path / "hooks/reference-transaction"
        hook.write_text(f'#!/bin/sh\nif [ "$1" = prepared ]; then : > locked; exec sleep {seconds}; fi\n')
        hook.chmod(0o755)
        exec_env = ExecEnv(clone.path, environment.inherited(), owner=tmp_path.name)
        push = ["push", str(origin.path), "HEAD:work"]
        pushing = asyncio.create_task(remote.call(exec_env, "local", push, anonymous=True))
        await eventually((origin.path / "locked").exists)
        return pushing

    return start


@pytest.mark.parametrize(("slow_by", "grace", "lands"), [(0.5, 200, True), (600, 0.1, False)])
async def test_a_cancelled_push_leaves_no_lock(origin, locked_push, monkeypatch, slow_by, grace, lands):
    monkeypatch.setattr(remote, "_GRACE", grace)
    pushing = await locked_push(slow_by)
    pushing.cancel()
    await asyncio.wait([pushing])
    assert not list(origin.path.rglob("*.lock"))
    assert origin.git("branch", "--list") == ("work" if lands else "")


async def test_a_push_that_outlives_its_owner_leaves_no_lock(tmp_path, origin, locked_push):
    pushing = await locked_push(600)
    orphans.end_owned_by(tmp_path.name)
    await asyncio.gather(pushing, return_exceptions=True)
    assert not list(origin.path.rglob("*.lock"))
