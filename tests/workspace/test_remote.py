import asyncio

import pytest

from gema0.workspace import environment, process, remote
from gema0.workspace.process import ExecEnv
from tests.support.checkout import Checkout
from tests.support.waiting import eventually


@pytest.mark.parametrize(("slow_by", "grace", "lands"), [(0.5, 200, True), (600, 0.1, False)])
async def test_a_push_that_is_cancelled_while_the_branch_is_locked_leaves_no_lock(
    tmp_path, monkeypatch, slow_by, grace, lands
):
    monkeypatch.setattr(remote, "_GRACE", grace)
    monkeypatch.setattr(process, "_GRACE", 200)
    clone, origin = Checkout.create(tmp_path / "clone", {"first": ""}), Checkout(tmp_path / "origin.git")
    clone.git("init", "-q", "--bare", origin.path)
    hook = origin.path / "hooks/reference-transaction"
    hook.write_text(f'#!/bin/sh\nif [ "$1" = prepared ]; then touch locked; sleep {slow_by}; fi\n')
    hook.chmod(0o755)

    exec_env, push = ExecEnv(clone.path, environment.inherited()), ["push", str(origin.path), "HEAD:work"]
    pushing = asyncio.create_task(remote.call(exec_env, "local", push, anonymous=True))
    await eventually((origin.path / "locked").exists)
    pushing.cancel()
    await asyncio.wait([pushing])

    assert not list(origin.path.rglob("*.lock"))
    assert origin.git("branch", "--list") == ("work" if lands else "")
