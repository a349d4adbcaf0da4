import asyncio
import sys
import time
import uuid

import pytest

from gema0.workspace import environment, process
from gema0.workspace.process import KEPT_OUTPUT, ExecEnv
from gema0.workspace.sandbox import Sandbox
from tests.support.command_line import processes_with
from tests.support.programs import require_sandbox
from tests.support.waiting import eventually


@pytest.fixture(params=["plain", "sandboxed"])
def exec_env(request, tmp_path):
    sandbox = None
    if request.param == "sandboxed":
        require_sandbox()
        sandbox = Sandbox(writable=(tmp_path,))
    return ExecEnv(tmp_path, environment.inherited(), sandbox)


async def test_input_output_and_status(exec_env):
    done = await exec_env.run("cat; echo oops >&2; exit 3", stdin="é" * 500_000)
    assert (done.exit_code, done.timed_out) == (3, False)
    assert done.output == ("é" * KEPT_OUTPUT + "oops\n")[-KEPT_OUTPUT:]


async def test_invalid_utf8_is_replaced(exec_env):
    assert (await exec_env.run(r"printf 'a\377b'")).output == "a\ufffdb"


@pytest.mark.parametrize("ending", ["exit 0", "sleep 600"])
async def test_a_child_that_left_its_group_ends_with_the_command(exec_env, ending):
    marker = uuid.uuid4().hex
    escape = f"import os, time; os.setsid(); open('left', 'w'); time.sleep(600) # {marker}"
    wait = "until [ -e left ]; do sleep 0.05; done"
    done = await exec_env.run(f'{sys.executable} -c "{escape}" & {wait}; {ending}', timeout=3)
    assert done.timed_out == (ending != "exit 0")
    await eventually(lambda: not processes_with(marker))


async def test_a_child_may_clean_up_after_its_cancelled_shell_has_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_GRACE", 200)
    child = "trap 'sleep 0.5; rm lock; exit' TERM; : > lock; while :; do sleep 0.1; done"
    running = asyncio.create_task(ExecEnv(tmp_path, environment.inherited()).run(f"({child}) & wait"))
    await eventually((tmp_path / "lock").exists)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and not (tmp_path / "lock").exists()


@pytest.mark.parametrize("turns_of_the_loop", range(1, 7))
async def test_a_command_that_is_cancelled_as_it_starts_leaves_nothing(exec_env, turns_of_the_loop):
    marker = uuid.uuid4().hex
    running = asyncio.create_task(exec_env.run(f"sh -c 'sleep 30; touch ended' {marker}; true"))
    for _ in range(turns_of_the_loop):
        await asyncio.sleep(0)
    time.sleep(0.2)  # The command gets ahead of the event loop, as on a busy machine.
    running.cancel()
    await asyncio.wait([running])
    await eventually(lambda: not processes_with(marker))
    assert running.cancelled() and not (exec_env.path / "ended").exists()
