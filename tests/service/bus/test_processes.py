"""The real programs, which share nothing but a bare repository."""

import asyncio
import hmac
import json
import subprocess
from collections import Counter

from gema0.core.bus import BRANCH
from gema0.proof.receipt import signature_problem
from tests.support.bus import Bus
from tests.support.command_line import COMMAND, gema0, gema0_json, in_background
from tests.support.plans import agent
from tests.support.scripts import HANG
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually


async def test_two_runners_do_twenty_tasks_once_each_though_one_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_BUS_POLL", "0.3")
    # One task takes it two turns, and it is killed in the second.
    stalls = (
        "if 'Stall' not in instruction: Path(title).write_text(title)\n"
        "elif turn == 1: Path('first').write_text('half done')\n"
        f"else: {HANG}"
    )
    with server_process(tmp_path, "--no-worker") as server:
        async with http_client(server.url) as http:
            bus = await Bus.create(Client(http, TOKEN), tmp_path)
            main = bus.remote.git("rev-parse", "main")
            doomed, steady = bus.laptop("doomed", agent(stalls)), bus.laptop("steady", agent())

            def start(laptop):
                variables = {"GEMA0_HOME": str(laptop.home), "GEMA0_BUS_TOKEN": bus.secrets["token"]}
                options = ("--name", laptop.home.parent.name, "--parallel", 2, "--lease", "12s")
                return in_background(laptop.clone.path, "runner", *options, env=variables)

            async def finished():
                return await bus.admin.items("tasks?status=done")

            runners = [start(doomed)]
            try:
                stalled = await bus.add("task0 Stall.")
                await bus.until(stalled, "running", lambda task: task["progress"]["head"])
                runners.append(start(steady))
                for number in range(1, 20):
                    await bus.add(f"task{number}")

                async def both_have_finished_some():
                    return len({task["progress"]["runner"] for task in await finished()}) == 2

                await eventually(both_have_finished_some)
                runners[0].kill()
                while len(tasks := await finished()) < 20:
                    assert runners[1].poll() is None
                    await asyncio.sleep(0.3)
            finally:
                for runner in runners:
                    runner.kill()
                    runner.communicate()

            for task in tasks:
                progress, title = task["progress"], task["goal"].split()[0]
                assert bus.remote.git("rev-parse", progress["branch"]) == progress["head"]
                assert bus.remote.files(progress["head"]) == ["first", title]
                receipt = await bus.admin.get(f"tasks/{task['id']}/receipt")
                assert signature_problem(receipt["document"], progress["runner_key"]) is None
            taken_over = (await bus.admin.get(f"tasks/{stalled['id']}"))["progress"]

    assert (taken_over["runner"], taken_over["generation"]) == ("steady", 2)
    assert bus.remote.git("show", f"{taken_over['head']}:first") == "half done"
    ever_written = bus.remote.git("log", "--format=", "--name-only", BRANCH).split()
    receipts = Counter(path for path in ever_written if path.endswith("receipt.json"))
    assert list(receipts.values()) == [1] * 20
    assert {path.split("/")[0] for path in ever_written} == {"README.md", "boards", "tasks"}
    assert bus.remote.git("rev-parse", "main") == main
    assert steady.clone.git("status", "--short", "--branch") == "## main...origin/main"


async def test_from_the_command_line_with_a_webhook_and_no_polling(bus, tmp_path):
    laptop = bus.laptop("laptop", agent())
    variables = {"GEMA0_HOME": str(laptop.home), "GEMA0_BUS_POLL": "3600"}
    assert "gema0 runner --join" in gema0(laptop.clone.path, "runner", env=variables, status=2).stderr
    secrets = gema0_json(tmp_path, "bus", "rotate", "-p", "App")
    await eventually(lambda: bus.remote.git("branch", "--list", BRANCH))
    runner = await asyncio.create_subprocess_exec(
        *["env", *(f"{name}={value}" for name, value in variables.items()), *COMMAND],
        *["runner", "--join", "--listen", "0", "--lease", "1d"],
        cwd=laptop.clone.path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    try:
        runner.stdin.write(f'  "{secrets["token"]}"\r\n'.encode())
        url = (await runner.stdout.readline()).split()[-1].decode()
        for _ in range(2):
            assert await runner.stdout.readline()
        task = gema0_json(tmp_path, "task", "add", "notes", "-p", "App")
        await bus.until(task, "queued")
        body = json.dumps({"ref": f"refs/heads/{BRANCH}"}).encode()
        signature = hmac.digest(secrets["webhook_secret"].encode(), body, "sha256").hex()
        async with http_client(url) as http:
            assert (await http.post(url, content=body)).status_code == 401
            heard = await http.post(url, content=body, headers={"X-Hub-Signature-256": f"sha256={signature}"})
        assert heard.json() == {"outcome": "accepted"}
        await bus.until(task, "done")
        assert "The work is on gema0/notes-" in gema0(tmp_path, "task", "show", task["id"][-6:]).stdout
    finally:
        runner.terminate()
        await runner.communicate()
    assert runner.returncode == 0
