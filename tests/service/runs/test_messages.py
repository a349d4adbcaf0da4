"""A person's messages reach the next turn, in order, and a stop loses nothing that the agent said."""

import pytest

import gema0
from tests.support.command_line import gema0 as cli
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, HANG, QUICK_CHECK, report, script, shell, write
from tests.support.server import running_server
from tests.support.waiting import eventually

COMMITS = (
    write("a", "1")
    + shell("git add a; git commit -qm 'Add a helper'")
    + write("b", "1")
    + shell("git add b; git commit -qm 'Use the helper' -m 'It was unused.'")
)
# Each start saves its instruction. It then hangs, until a message says "Finish".
LISTENS = (
    f"if not Path('a').exists():\n    {COMMITS.replace(chr(10), '; ')}pass\n"
    "heard = len(list(notes.glob('heard*'))); (notes / 'new').write_text(instruction)\n"
    "(notes / 'new').rename(notes / f'heard{heard}')\n"
    f"if 'Finish' not in instruction: {HANG}{FIX}"
)


async def test_messages_around_a_stop_reach_the_next_turn_in_order(repo, home):
    async def instruction(number):
        [file] = await eventually(lambda: list(home.glob(f"runs/*/work/.gema0/heard{number}")))
        return file.read_text()

    async with running_server(worker=True) as admin:
        await admin.post("agents", name="listener", command=script(LISTENS))
        project = await admin.project_in(repo)
        started = await admin.post(
            "runs", project_id=project["id"], goal="Fix", agent="listener", checks=[QUICK_CHECK]
        )
        here = f"runs/{started['id']}"
        await instruction(0)
        await admin.post(f"{here}/resume", message="Use tabs")
        await admin.post(f"{here}/stop")
        saved = repo.git("log", "-1", "--format=%B", started["branch"])
        assert saved.startswith("Use the helper\n\nIt was unused.\n\nEarlier commits:\n- Add a helper\n")

        await admin.post(f"{here}/resume")
        assert "Use tabs" in await instruction(1)
        shown = await admin.get(here)
        assert (shown["messages"], shown["waiting_messages"]) == (["Use tabs"], [])

        await admin.post(f"{here}/resume", message="Rename it")
        await admin.post(f"{here}/stop")
        await admin.post(f"{here}/resume", message="Forget my last one. Finish")
        assert "Use tabs\n\nRename it\n\nForget my last one. Finish" in await instruction(2)
        done = await admin.at_rest(started)
        assert (done["phase"], done["iteration"]) == ("done", 1)
        receipt = (await admin.get(f"{here}/receipt"))["markdown"]
        assert receipt.index("Use tabs") < receipt.index("Rename it") < receipt.index("Forget my last one")
        await admin.post(f"{here}/accept", squash=True)
    assert repo.git("log", "-1", "--format=%s") == "Use the helper"


async def test_a_blank_answer_is_refused_and_spends_no_turn(repo):
    asking = await run(repo, report("blocked", blockers="Which?"))
    async with running_server() as admin:
        for blank in ("", " \n", "\u200b"):
            assert "is blank" in await admin.refused("POST", f"runs/{asking.id}/resume", message=blank)
    assert "is blank" in cli(repo.path, "resume", asking.id, "-m", " ", status=2).stderr
    with pytest.raises(gema0.InputError, match="is blank"):
        await gema0.resume(asking.id, message="\t")
    assert "1 iteration," in cli(repo.path, "status", asking.id).stdout


async def test_a_verdict_is_not_shown_for_a_head_that_it_did_not_judge(repo):
    done = await run(repo, FIX, write("stats.py", "broken") + "sys.exit(1)\n")
    failed = await gema0.resume(done.id, message="More")
    assert (outcome(failed), failed.verdict, failed.is_unchecked) == (("agent_failed", 2), None, True)
    assert f"not checked: no proof has run on {failed.head[:7]}" in cli(repo.path, "status", done.id).stdout
