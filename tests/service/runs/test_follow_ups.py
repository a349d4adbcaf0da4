"""A run can be steered, reopened, mended and thrown away."""

import asyncio
import json
from pathlib import Path

import pytest

import gema0
from gema0.core import events
from gema0.core.errors import ConflictError
from gema0.core.run import Action
from gema0.loop import advance
from gema0.service.installation import open_installation
from gema0.service.landing.accept import accept
from gema0.service.runs import discarding
from gema0.store import runs
from tests.support.checkout import MEDIAN_PROJECT, MEDIAN_TESTS, Checkout
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.runs import all_runs, outcome, run
from tests.support.scripts import CHURN, FIX, HANG, QUICK_CHECK, expect, report, script, shell, write
from tests.support.waiting import eventually

ADDS_A_LOG = expect("the changelog") + write("CHANGELOG", "Fixed.")


async def test_a_message_reopens_a_done_run_and_the_old_receipt_stays(repo):
    first = await run(repo, FIX, ADDS_A_LOG, expect("the changelog") + CHURN, max_iterations=1)
    assert (await gema0.resume(first.id)).head == first.head
    second = await gema0.resume(first.id, message="You forgot the changelog")
    assert outcome(second) == ("done", 2) and "CHANGELOG" in repo.files(first.branch)
    new, old = (
        gema0_json(repo.path, "receipt", first.id, *more)["receipt"] for more in ([], ["--number", 1])
    )
    assert (old["head"], new["head"], new["messages"]) == (
        first.head,
        second.head,
        ["You forgot the changelog"],
    )
    # No agent remembers a turn, so the earlier message is told again.
    assert outcome(await gema0.resume(first.id, message="And more")) == ("done", 3)


async def test_after_an_accept_a_message_starts_a_linked_run(repo, home):
    first = await run(
        repo,
        f"if 'changelog' in instruction: {expect('fix the median bug')}"
        f"else: {FIX}{CHURN}Path('n').write_text(instruction)",
    )
    async with open_installation() as app:
        await accept(app, first.id)
    assert not (home / "runs" / first.id).exists()
    later = repo.commit({"later": "1"})
    linked = await gema0.resume(first.id, message="Add the changelog")
    assert (linked.phase, linked.follows, linked.base, linked.goal) == (
        "done",
        first.id,
        later,
        "Add the changelog",
    )


async def test_a_message_to_a_run_at_work_kills_nothing_and_gets_a_turn(repo, home):
    waits = FIX + "Path('begun').touch()\nwhile not Path('go').exists(): time.sleep(0.05)\n"
    working = asyncio.create_task(run(repo, waits, ADDS_A_LOG))
    [begun] = await eventually(lambda: list(home.glob("runs/*/work/begun")))
    told = await asyncio.to_thread(
        gema0_json, repo.path, "resume", begun.parts[-3], "-m", "Also the changelog"
    )
    assert (told["phase"], told["waiting_messages"]) == ("executing", ["Also the changelog"])
    begun.with_name("go").touch()
    assert outcome(await working) == ("done", 2)


async def test_a_message_that_comes_while_the_receipt_is_signed_is_not_lost(repo, monkeypatch):
    seal = advance._PERFORM[Action.SEAL]

    async def seal_and_hear(leased, *rest) -> events.Event:
        sealed = await seal(leased, *rest)
        if leased.run.iteration == 1:
            await gema0.resume(leased.run.id, message="Also the changelog")
        return sealed

    monkeypatch.setitem(advance._PERFORM, Action.SEAL, seal_and_hear)
    assert outcome(await run(repo, FIX, ADDS_A_LOG)) == ("done", 2)


async def test_the_setup_the_checks_and_the_agent_can_be_mended_on_record(repo):
    stopped = await run(repo, report("blocked", blockers="Which?"), setup="false")
    assert stopped.reason == "setup_failed"
    assert (
        gema0_json(repo.path, "resume", stopped.id, "--setup", "touch built", status=3)["reason"]
        == "agent_blocked"
    )
    mended = [
        "--check",
        "test -e built -a -e mine",
        "--agent-command",
        script(expect("-e mine") + write("mine", "")),
    ]
    assert gema0_json(repo.path, "resume", stopped.id, *mended)["phase"] == "done"
    setup, rest = gema0_json(repo.path, "receipt", stopped.id)["receipt"]["decisions"]
    assert setup.startswith("Changed the setup to touch built. (") and "UTC" in setup
    assert "the checks to test -e built -a -e mine, and the agent to command" in rest


async def test_a_discarded_run_is_off_every_list_until_it_is_brought_back(repo, home):
    working = asyncio.create_task(
        run(repo, f"if not Path('half').exists(): Path('half').touch(); {HANG}{FIX}")
    )
    [half] = await eventually(lambda: list(home.glob("runs/*/work/half")))
    name = half.parts[-3]
    assert (await asyncio.to_thread(gema0_json, repo.path, "discard", name))["discarded"]
    await working
    assert (await all_runs(), repo.git("branch", "--list", "gema0/*"), half.exists()) == ([], "", False)
    assert "discarded" in cli(repo.path, "status", "--all").stdout
    with pytest.raises(ConflictError, match="--undo"):
        await gema0.resume(name)
    repo.git("gc", "-q", "--prune=now")
    async with open_installation() as app:
        await discarding.undo(app, name)
        assert "half" in repo.files((await gema0.resume(name)).branch)
        await discarding.discard(app, name)
        await app.db.write(runs.mark_discarded, name, 1.0)
        await discarding.expire(app)
        assert repo.git("for-each-ref", "refs/gema0") == ""
        with pytest.raises(ConflictError, match="30 days"):
            await discarding.undo(app, name)


async def test_a_detached_run_from_another_base_outlives_its_command(repo, tmp_path):
    other = Checkout.create(tmp_path / "other", MEDIAN_PROJECT)
    repo.git("branch", "release")
    repo.commit({"newer": "1"})
    options = ["--agent-command", script(FIX), "--check", QUICK_CHECK]
    started = gema0_json(repo.path, "run", "Fix", *options, "--base", "release", "--detach")
    assert (started["base"], started["base_branch"]) == (repo.git("rev-parse", "release"), "release")

    async def is_done():
        return [each.phase for each in await all_runs()] == ["done"]

    await eventually(is_done)
    assert json.loads(cli(repo.path, "diff", "--stat", "--json").stdout)["files"][0]["path"] == "stats.py"
    assert "+    middle = len(ordered) // 2\n" in cli(repo.path, "diff", started["id"]).stdout
    newest = await run(other, FIX)
    assert [
        row.split()[-2 - row.count("median bug") * 3]
        for row in cli(repo.path, "status").stdout.splitlines()[1:]
    ] == [repo.path.name.split()[-1], "other"]
    assert [each["id"] for each in gema0_json(repo.path, "status")] == [newest.id, started["id"]]
    assert newest.id not in cli(tmp_path, "clean", "--repo", repo.path).stdout


async def test_a_follow_up_cannot_drop_the_test_that_proved_the_work(repo):
    repo.commit({"tests/test_median.py": MEDIAN_TESTS.partition("\n\ndef test_even")[0]})
    proves = FIX + write("tests/test_median.py", MEDIAN_TESTS)
    undoes = write("CHANGELOG", "1") + shell("git checkout stats.py tests")
    done = await run(repo, proves, undoes, expect("for its last receipt") + proves, checks=["pytest"])
    followed = gema0_json(repo.path, "resume", done.id, "-m", "Add the changelog")
    assert (followed["iteration"], followed["verdict"]["proof"]) == (3, "red_to_green")


async def test_a_file_that_was_withheld_comes_back_with_an_undo(repo):
    stopped = await run(repo, FIX + write(".env", "API_KEY=" + "a1" * 10), max_iterations=1)
    cli(repo.path, "discard", stopped.id)
    cli(repo.path, "discard", stopped.id, "--undo")
    assert Path(stopped.notes_dir).with_name(".env").exists()
