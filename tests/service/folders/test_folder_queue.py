import asyncio
import os
import random

import pytest

from gema0.core.errors import InputError
from gema0.notes.folder import Notes
from gema0.notes.queue import Queue
from gema0.notes.task import Task, read_task
from tests.support.command_line import in_background
from tests.support.runs import all_runs, outcome
from tests.support.scripts import CHURN, FIX, expect, report, script, write
from tests.support.supervising import drop, entry, registry, says, shelf, supervising
from tests.support.waiting import eventually

TASK = "---\npriority: high\nchecks:\n  - make test\nagent: mine\n---\nFix the median.\n"


@pytest.mark.parametrize(
    "saved",
    [
        TASK,
        "\ufeff" + TASK.replace("\n", "\r\n"),
        "\n\n" + TASK.replace("---\n", "---  \n").rstrip(),
        TASK.replace("priority: high", "Priority: HIGH").replace("checks:\n  - ", "check: "),
        TASK.replace("  -", "\t-"),
    ],
)
def test_a_task_reads_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "a.md").write_bytes(saved.encode())
    assert read_task(tmp_path / "a.md") == Task(
        text="Fix the median.", priority="high", checks=("make test",), agent="mine"
    )


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (TASK.replace("priority", "priorty"), 'Did you mean "priority"'),
        (TASK.replace("high", "urgent"), "'high', 'medium' or 'low'"),
        (TASK.replace("---\nFix", "Fix"), "not closed"),
        (TASK.replace("Fix the median.", ""), "does not say what to do"),
        (TASK.replace("mine", "[" * 3000), "more than 100 brackets"),
        (TASK.replace("mine", "a: b"), "not valid YAML"),
        ("x" * 300_000, "larger than 256 KiB"),
    ],
    ids=range(7),
)
def test_a_mistake_in_a_task_is_named(tmp_path, saved, complaint):
    (tmp_path / "a.md").write_text(saved)
    with pytest.raises(InputError, match=complaint):
        read_task(tmp_path / "a.md")


async def test_tasks_are_taken_by_priority_and_filed_with_their_outcome(repo, tmp_path):
    gives_up = f"if 'impossible' in instruction: {report('blocked', blockers='No way.')}"
    drop(repo, "first.md", "---\npriority: low\n---\nDo the impossible.", age=9)
    drop(repo, "same.md", "---\npriority: high\nchecks: test -f extra\n---\nAdd the extra.")
    drop(repo, "odd.md", "---\nagent: nobody\n---\nAnything.")
    for litter in (".same.md.swp", "~$same.md", "same.md~", "same.md.tmp", "#same.md#"):
        drop(repo, litter, "Not a task.")
    async with supervising(registry(tmp_path, entry(repo, script(FIX + write("extra", "1") + gives_up)))):
        await eventually(lambda: shelf(repo, "failed") == ["first.md", "odd.md"])
        drop(repo, "same.md", "Fix the median.")
        await eventually(lambda: shelf(repo, "done") == ["same-2.md", "same.md"])
    assert [run.goal for run in await all_runs()] == [
        "Fix the median.",
        "Do the impossible.",
        "Add the extra.",
    ]
    assert "No way." in repo.read(".gema0/queue/failed/first.md")
    assert 'Unknown agent "nobody"' in repo.read(".gema0/queue/failed/odd.md")
    assert "Add the extra." in (filed := repo.read(".gema0/queue/done/same.md")) and "gema0 accept" in filed
    assert len(os.listdir(repo.path / ".gema0/queue/incoming")) == 5  # noqa: PTH208


def test_a_task_with_the_longest_possible_name_is_filed(repo):
    drop(repo, name := "x" * 252 + ".md", "Fix the median.")
    (queue := Queue(Notes(repo.path / ".gema0"))).ensure()
    [file], _ = queue.incoming()
    queue.file_under("done", queue.claim(file), "Proven.")
    assert "Proven." in repo.read(f".gema0/queue/done/{name}")


async def test_a_file_that_is_still_open_is_not_taken(repo, tmp_path):
    drop(repo, "slow.md", "Fix the")
    slow = repo.path / ".gema0/queue/incoming/slow.md"
    with slow.open("a") as writing:
        drop(repo, "later.md", "Fix it later.", age=2)
        async with supervising(registry(tmp_path, entry(repo, script(FIX)))):
            await eventually(lambda: shelf(repo, "done") == ["later.md"])
            writing.write(" whole median.")
            writing.close()
            await eventually(lambda: "slow.md" in shelf(repo, "done"))
    assert (await all_runs())[0].goal == "Fix the whole median."


async def test_proposals_are_merged_into_the_next_instruction_with_their_authors(repo, tmp_path):
    waits = f"while not Path({str(tmp_path / 'go')!r}).exists(): time.sleep(0.02)\n"
    agent = script(waits + CHURN, expect("From Ada:") + expect("Sort first.") + expect("From Bob:") + FIX)
    drop(repo, "task.md", "Fix the median.")
    async with supervising(registry(tmp_path, entry(repo, agent))) as (_, said):
        await says(repo, ".gema0_state/supervisor_run.json", '"working"')

        async def is_executing():
            return (await all_runs())[0].phase == "executing"

        await eventually(is_executing)
        drop(repo, "a.md", "---\nkind: proposal\nauthor: Ada\n---\nSort first.")
        drop(repo, "b.md", "---\nrun: task.md\nauthor: Bob\n---\nMind even lengths.")
        drop(repo, "c.md", "---\nrun: no-such-run\n---\nLost.")
        await eventually(lambda: shelf(repo, "failed") == ["c.md"])
        (tmp_path / "go").touch()
        await eventually(lambda: shelf(repo, "done") == ["a.md", "b.md", "task.md"])
    assert [outcome(run) for run in await all_runs()] == [("done", 2)]
    assert "iteration 2" in repo.read(".gema0/queue/done/a.md") and "error" not in "".join(said)


async def test_kills_and_a_rival_supervisor_lose_and_duplicate_nothing(repo, tmp_path):
    names, dice = [f"{number}.md" for number in range(6)], random.Random(5)
    for name in names:
        drop(repo, name, f"Fix the median, as {name} asks.")
    file = registry(tmp_path, entry(repo, script(FIX)))
    for _ in range(3):
        before = shelf(repo, "active"), shelf(repo, "done")
        with in_background(tmp_path, "supervise", "--registry", file) as process:
            try:
                await eventually(
                    lambda was=before: (shelf(repo, "active"), shelf(repo, "done")) != was or was[1] == names
                )
                await asyncio.sleep(dice.uniform(0, 0.3))
            finally:
                process.kill()
    with in_background(tmp_path, "supervise", "--registry", file) as rival:
        try:
            async with supervising(file):
                await eventually(lambda: shelf(repo, "done") == names)
        finally:
            rival.kill()
    assert sorted((run.goal[19:23], run.phase) for run in await all_runs()) == [
        (name, "done") for name in names
    ]
    assert shelf(repo, "incoming") == shelf(repo, "active") == shelf(repo, "failed") == []
