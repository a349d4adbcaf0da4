import asyncio
import json
import shutil

import pytest

from gema0.core.bus import BRANCH, PROTOCOL
from gema0.core.errors import InputError
from gema0.notes import bus_files
from gema0.service.bus.runner import BusRunner
from gema0.service.runs import status
from tests.support.bus import CHECK, Bus, syncing_buses
from tests.support.checkout import Checkout
from tests.support.forge import forge
from tests.support.git_servers import keygen, ssh_server
from tests.support.plans import agent
from tests.support.ports import free_port
from tests.support.scripts import HANG, report, report_text
from tests.support.waiting import eventually

OWN_FILE = "Path(title).write_text(title)\n"
WAITS = f"Path('first').write_text('begun')\nwhile not Path('go').exists(): time.sleep(0.05)\n{OWN_FILE}"


async def has_begun(laptop):
    """The work tree of an agent that waits."""
    found = await eventually(
        lambda: [f for f in laptop.home.glob("runs/*/work/first") if f.read_text() == "begun"]
    )
    return found[0].parent


async def test_a_blocked_task_is_answered_from_the_server(bus):
    asks = f"if 'Use blue' in instruction: {OWN_FILE}else: {report('blocked', blockers='Which colour?')}"
    async with bus.running(bus.laptop("laptop", agent("assert 'Keep it short' in instruction\n" + asks))):
        task = await bus.until(await bus.add("paint"), "blocked")
        assert task["reason"] == "agent_blocked" and "Which colour?" in task["detail"]
        assert f"gema0 task resume {task['id'][-6:]} --message" in task["detail"]
        assert "is blank" in await bus.admin.refused("POST", f"tasks/{task['id']}/resume", message="\u200b")
        await bus.admin.post(f"tasks/{task['id']}/resume", message="Use blue", remember=True)
        done = await bus.until(task, "done")
    assert (await bus.admin.get(f"projects/{bus.project['id']}"))["invariants"] == [
        "Keep it short",
        "Use blue",
    ]
    assert [entry["claim"] for entry in done["progress"]["history"]] == ["blocked", "done"]


async def test_a_task_that_waits_for_a_runner_gets_the_invariants_as_they_are_now(bus):
    await bus.until(first := await bus.add("paint"), "queued")
    await bus.admin.patch(f"projects/{bus.project['id']}", invariants=["Use blue"])
    await bus.until(await bus.add("sand"), "queued")
    posted = str(bus.read(bus_files.assignment(first["id"]).path))
    assert "Use blue" in posted and "Keep it short" not in posted


async def test_a_task_travels_both_ways_over_ssh(admin, tmp_path):
    private = keygen(tmp_path / "id", "-t", "ed25519")
    key = await admin.post("ssh-keys", name="deploy", private_key=private, agents=["carrier"])
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        url = f"{host}{tmp_path}/app.git"
        bus = await Bus.create(admin, tmp_path, url=url, agent="carrier", check=True)
        laptop = bus.laptop("laptop", agent())
        laptop.clone.git("remote", "set-url", "origin", url)
        known = f"-o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={tmp_path}/known"
        laptop.clone.git("config", "core.sshCommand", f"ssh -F /dev/null -i {tmp_path}/id {known}")
        async with syncing_buses(admin.app), bus.running(laptop):
            done = await bus.until(await bus.add("one"), "done")
    assert "one" in bus.remote.files(done["progress"]["branch"])


async def test_tasks_go_by_priority_to_the_runner_and_from_the_base_that_they_name(bus):
    seed = Checkout(bus.remote.path.with_name("seed"))
    laptop = bus.laptop("laptop", agent())
    seed.commit({"first": "newer", "gema0.toml": "checks = ['false']\nagent = 'theirs'"})
    others, missing = await bus.add("others", runner="desk"), await bus.add("lost", base="later")
    for task in (low := await bus.add("low", priority="low"), await bus.add("high", priority="HIGH")):
        await bus.until(task, "queued")
    async with bus.running(laptop):
        await bus.until(low, "done")
        assert 'no branch "later"' in (await bus.until(missing, "blocked"))["detail"]
        seed.git("push", "-q", bus.remote.path, "main:later")
        await bus.admin.post(f"tasks/{missing['id']}/resume")
        head = (await bus.until(missing, "done"))["progress"]["head"]
        runs = (await status.list_runs(laptop.app))[::-1]
    assert [run.goal for run in runs] == ["high", "low", "lost"]
    assert bus.remote.git("show", f"{head}:first") == "newer"
    # The configuration on the remote is not the runner's.
    assert (runs[-1].agent, [check.command for check in runs[-1].verdict.checks]) == ("mine", [CHECK])
    await bus.until(others, "queued")


async def test_what_is_written_to_the_branch_without_a_key_counts_for_nothing(unsynced):
    bus, laptop = unsynced, unsynced.laptop("laptop", agent())
    task_list = f"boards/{bus.secrets['id']}.json"
    async with syncing_buses(bus.admin.app):
        one, two = [await bus.until(await bus.add(title), "queued") for title in ("one", "two")]
    changed = bus.read(f"tasks/{one['id']}/task.json")
    changed["content"]["goal"] = "changed"
    bus.edit(
        {
            f"tasks/{one['id']}/task.json": json.dumps(changed),
            f"tasks/{two['id']}/task.json": json.dumps(bus.read(f"tasks/{one['id']}/task.json")),
            f"tasks/{two['id']}/state.json": json.dumps({"content": {"status": "done"}, "signature": ""}),
            "gema0.toml": "checks = ['true']",
        }
    )
    async with bus.running(laptop):
        await laptop.says("Watching for tasks")
        assert await status.list_runs(laptop.app) == []
        earlier = json.dumps(bus.read(task_list))
        async with syncing_buses(bus.admin.app):
            for task in (one, two):
                await bus.until(task, "done")
            await eventually(lambda: not bus.read(task_list)["content"]["tasks"])
            await bus.until(await bus.add("three"), "done")
        bus.edit({task_list: earlier, f"tasks/{one['id']}/state.json": None})
        await laptop.says("older than one seen before")
        assert sorted(run.goal for run in await status.list_runs(laptop.app)) == ["one", "three", "two"]


async def test_another_protocol_is_refused_by_either_side_until_it_is_upgraded(unsynced, monkeypatch):
    bus, laptop = unsynced, unsynced.laptop("laptop", agent())
    monkeypatch.setattr(bus_files, "PROTOCOL", PROTOCOL + 1)
    async with syncing_buses(bus.admin.app):
        task = await bus.until(await bus.add("one"), "queued")
    monkeypatch.setattr(bus_files, "PROTOCOL", PROTOCOL)
    async with bus.running(laptop):
        await laptop.says(f"protocol {PROTOCOL + 1}, and the runner {PROTOCOL}. Upgrade Gema0 on the runner.")
        assert await status.list_runs(laptop.app) == []

    # A claim by a runner from before the protocol had a number, whose lease is long over.
    file, key = bus_files.state(task["id"]), bus_files.Token.parse(bus.secrets["token"]).key
    claim = {"runner": "old", "runner_id": "1", "generation": 1, "at": 1, "lease_seconds": 1, "reason": None}
    bus.edit({file.path: json.dumps({"content": claim, "signature": key.sign(file._signed_bytes(claim))})})
    async with syncing_buses(bus.admin.app), bus.running(laptop):
        refusal = f"The runner speaks bus protocol 1, and the server {PROTOCOL}. Upgrade Gema0 on the runner."
        await bus.until(task, "queued", lambda now: now["detail"] == refusal)
        await bus.until(await bus.add("two"), "done")
        assert [run.goal for run in await status.list_runs(laptop.app)] == ["two"]


async def test_being_offline_or_losing_the_branch_and_the_cache_loses_nothing(bus, home):
    laptop, away = bus.laptop("laptop", agent(one=WAITS)), bus.remote.path.with_name("away")
    async with bus.running(laptop):
        one = await bus.until(await bus.add("one"), "running")
        tree = await has_begun(laptop)
        bus.remote.path.rename(away)
        two = await bus.add("two")
        await laptop.says("Offline.")
        (tree / "go").touch()
        await laptop.says(": done.")
        await bus.until(two, "pending")

        async def error():
            return (await bus.admin.items(bus.path))[0]["error"]

        assert "app.git" in await eventually(error)
        Checkout(away).git("branch", "-D", BRANCH)
        shutil.rmtree(home / "bus" / bus.secrets["id"] / ".git/objects")
        away.rename(bus.remote.path)
        for task in (one, two):
            await bus.until(task, "done")
        assert (len(await status.list_runs(laptop.app)), await error()) == (2, None)


async def test_a_runner_that_was_cut_off_loses_the_task_and_keeps_its_work(bus):
    cut_off, other = bus.laptop("cut-off", agent(WAITS)), bus.laptop("other", agent())
    async with bus.running(cut_off, lease_seconds=2):
        task, tree = await bus.add("one"), await has_begun(cut_off)
        cut_off.clone.git("remote", "set-url", "origin", bus.remote.path.with_name("nowhere"))
        await cut_off.says("Offline.")
        (tree / "go").touch()
        await cut_off.says(": done.")
        async with bus.running(other):
            done = await bus.until(task, "done")
        cut_off.clone.git("remote", "set-url", "origin", bus.remote.path)
        await eventually(lambda: bus.remote.git("branch", "--list", f"gema0/{tree.parent.name}"))
    assert (
        done["progress"]["runner"]
        == bus.read(f"tasks/{task['id']}/state.json")["content"]["runner"]
        == "other"
    )


@pytest.mark.parametrize("side", ["server", "laptop"])
async def test_autonomy_is_switched_off_from_either_side(bus, side):
    laptop = bus.laptop("laptop", agent(one=f"{WAITS}if turn == 1: {report('partial')}"))
    async with bus.running(laptop, parallel=2):
        app = bus.admin.app if side == "server" else laptop.app
        one, tree = await bus.add("one"), await has_begun(laptop)
        await status.set_autonomy(app, False)
        two = await bus.add("two")
        await laptop.says("Autonomy is switched off")
        (tree / "go").touch()
        stopped = await bus.until(one, "blocked")
        assert stopped["reason"] == "autonomy_off" and side in stopped["detail"]
        assert bus.remote.git("show", f"{stopped['progress']['branch']}:first") == "begun"
        await bus.until(two, "planning" if side == "server" else "queued")
        assert len(await status.list_runs(laptop.app)) == 1
        await status.set_autonomy(app, True)
        for task in (one, two):
            await bus.until(task, "done")


async def test_a_runner_that_is_ended_hands_its_work_back_at_once_and_a_cancelled_task_stops(bus):
    first = bus.laptop("first", agent(WAITS))
    second = bus.laptop("second", agent(f"Path('seen').write_text(Path('first').read_text()); {HANG}"))
    async with bus.running(first):
        task = await bus.add("one")
        await has_begun(first)
    async with bus.running(second):
        [seen] = await eventually(lambda: [f for f in second.home.glob("runs/*/work/seen") if f.read_text()])
        assert seen.read_text() == "begun"
        await bus.admin.post(f"tasks/{task['id']}/cancel")
        branch = f"gema0/{seen.parent.parent.name}"
        await eventually(
            lambda: bus.remote.git("branch", "--list", branch) and "seen" in bus.remote.files(branch)
        )
        assert [run.reason for run in await status.list_runs(second.app)] == ["stopped"]
    await bus.until(task, "cancelled")


async def test_after_a_rotation_a_runner_rests_and_with_the_new_token_goes_on(bus):
    laptop = bus.laptop("laptop", agent(WAITS))
    async with bus.running(laptop):
        task, tree = await bus.add("one"), await has_begun(laptop)
        bus.secrets = await bus.admin.post(f"{bus.path}/{bus.secrets['id']}/rotate")
        await laptop.says("join with the new token")
        assert [run.reason for run in await status.list_runs(laptop.app)] == ["stopped"]
    (tree / "go").touch()
    async with bus.running(laptop):
        assert (await bus.until(task, "done"))["progress"]["run_id"] == tree.parent.name


async def test_work_that_the_remote_refuses_is_not_done_until_it_is_taken(bus):
    hook = bus.remote.path / "hooks/update"
    hook.write_text('#!/bin/sh\ncase $1 in refs/heads/gema0/*) echo "Over quota"; exit 1;; esac\n')
    hook.chmod(0o755)
    laptop = bus.laptop("laptop", agent())
    async with bus.running(laptop):
        task = await bus.add("one")
        await bus.until(
            task, "running", lambda now: now["progress"]["phase"] == "done" and "quota" in now["detail"]
        )
        hook.unlink()
        await bus.until(task, "done")


async def test_a_runner_with_a_broken_agent_does_not_block_every_task(bus, monkeypatch):
    laptop, claim, queued = bus.laptop("laptop", "no-such-program"), BusRunner._new_claims, set()

    async def all_failed():
        return all(run.phase == "blocked" for run in await status.list_runs(laptop.app) if run.id in queued)

    async def claim_late(*arguments):
        # The worst moment for a run to fail: after the failures were counted, and before a task is taken.
        await eventually(all_failed)
        queued.update(run.id for run in await status.list_runs(laptop.app))  # By the next cycle.
        return await claim(*arguments)

    monkeypatch.setattr(BusRunner, "_new_claims", claim_late)
    for number in range(5):
        await bus.add(f"task{number}")
    async with bus.running(laptop):
        await laptop.says("3 runs failed here")
        assert len(await status.list_runs(laptop.app)) == 3


async def test_an_agent_in_an_editor_gets_one_task_at_a_time_in_the_checkout(bus):
    laptop = bus.laptop("laptop", "unused")
    cmd = laptop.clone.path / ".gema0/cmd.md"
    tasks = {title: await bus.add(title) for title in ("alpha", "beta")}
    async with bus.running(laptop, flags={"agent": "manual"}, parallel=2):
        for title, task in tasks.items():
            await eventually(lambda title=title: cmd.exists() and title in cmd.read_text())
            laptop.clone.write({title: title, ".gema0/20_agent_report.md": report_text()})
            assert bus.remote.files((await bus.until(task, "done"))["progress"]["head"]) == [title, "first"]
        laptop.clone.write({"first": "my own edit"})
        assert "Finish or undo" in (await bus.until(await bus.add("gamma"), "blocked"))["detail"]
    assert laptop.clone.read("first") == "my own edit"


async def test_a_verified_run_opens_one_pull_request_with_its_receipt(bus, tmp_path, monkeypatch):
    laptop = bus.laptop(
        "laptop",
        agent("Path('.draft').touch() if turn == 1 else Path('.draft').rename(title)"),
    )
    monkeypatch.setattr("gema0.service.bus.pull_requests._FIRST_BACKOFF", 0.1)
    with forge("github", laptop.clone, tmp_path / "forge", monkeypatch) as github:
        github.loses_first_answer = True
        laptop.clone.git("config", f"url.{bus.remote.path}.insteadOf", f"{github.url}.git")
        async with bus.running(laptop, pull_requests=True):
            done = await bus.until(await bus.add("one"), "done", lambda now: now["progress"]["pull_request"])
    [request] = github.requests
    assert done["progress"]["pull_request"] == f"{github.url}/pull/1"
    assert (request["title"], request["base"], request["head"]) == (
        "one",
        "main",
        f"acme:{done['progress']['branch']}-pr",
    )
    assert bus.remote.git("log", f"{done['progress']['branch']}-pr", "--", ".draft") == ""
    receipt = (await bus.admin.get(f"tasks/{done['id']}/receipt"))["markdown"]
    assert set(receipt.splitlines()) <= set(request["body"].splitlines())


async def test_a_runner_refuses_to_start_with_what_could_not_work(unsynced):
    laptop = unsynced.laptop("laptop", agent())
    mistakes = {
        "not a whole bus token": {"token": unsynced.secrets["token"][:-1]},
        'no remote "upstream"': {"remote": "upstream"},
        'Did you mean "mine"': {"flags": {"agent": "mien"}},
        "at work here already": {},
    }
    async with unsynced.running(laptop):
        for message, options in mistakes.items():
            with pytest.raises(InputError, match=message):
                async with unsynced.running(laptop, **options):
                    await asyncio.sleep(0)
