"""People who only edit files, in several projects."""

import json
from pathlib import Path

import pytest

from gema0.core.errors import InputError
from gema0.service.folders import supervisor, watcher
from gema0.service.folders.registry import read_registry
from gema0.service.runs import status
from gema0.store import pushes
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_PROJECT, Checkout
from tests.support.runs import all_runs, outcome
from tests.support.scripts import FIX, report_text, script
from tests.support.supervising import drop, entry, registry, says, shelf, state, supervising
from tests.support.waiting import eventually

STEP, REPORT = ".gema0/10_step_current.md", ".gema0/20_agent_report.md"
EXAMPLES = Path(__file__).parents[3] / "examples"
# No courier serves this desktop, so its pushes stay where they can be counted.
ELSEWHERE = {".gema0/windows_map.json": json.dumps({"CURSOR_1": {"title": "app", "desktop": "elsewhere"}})}


async def queued(app, repo):
    return await app.db.read(pushes.queue, str(repo.path / ".gema0"))


async def caught_up(repo, name):
    """The supervisor has been through a whole cycle since this was called."""
    drop(repo, f"{name}.md", b"\xff")
    await eventually(lambda: f"{name}.md" in shelf(repo, "failed"))


async def test_each_report_is_handed_off_once_and_each_instruction_is_pushed_once(repo, tmp_path):
    file = registry(tmp_path, entry(repo, window="cursor_1"))
    repo.write({STEP: "Average the middle pair.", "try.txt": "1", REPORT: report_text(), **ELSEWHERE})
    async with supervising(file):
        await says(repo, "cmd.md", "iteration 2 of")
        await eventually(lambda: state(repo).get("push_delivery_status") == "queued")
    async with supervising(file) as (app, _):
        await caught_up(repo, "after-restart")
        assert [(push.target, push.file) for push in await queued(app, repo)] == [
            ("CURSOR_1", ".gema0/cmd.md")
        ]
        assert [outcome(run) for run in await all_runs()] == [("executing", 1)]
        repo.write({"stats.py": FIXED_MEDIAN, REPORT: report_text()})
        await says(repo, "cmd.md", "Nothing to do")
        await caught_up(repo, "after-done")
        assert [push.status for push in await queued(app, repo)] == ["cancelled"]
    assert [outcome(run) for run in await all_runs()] == [("done", 2)]


async def test_an_invalid_report_goes_back_and_costs_no_iteration(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_PATIENCE", 0.1)
    repo.write({STEP: "Fix it.", REPORT: "## Status\ndone\n"})
    async with supervising(registry(tmp_path, entry(repo))):
        await says(repo, "cmd.md", "no summary")
    assert await all_runs() == []


async def test_more_reports_do_not_lift_a_limit(repo, tmp_path):
    repo.write({STEP: "Fix it.", "try.txt": "1", REPORT: report_text()})
    async with supervising(registry(tmp_path, entry(repo, limits={"max_iterations": 1}))):
        await says(repo, ".gema0_state/run_state.json", '"max_iterations",')
        repo.write({"try.txt": "2", REPORT: report_text(summary="Again.")})
        await caught_up(repo, "one")
        await caught_up(repo, "two")
        assert [outcome(run) for run in await all_runs()] == [("max_iterations", 1)]


@pytest.mark.parametrize("brake", ["kill switch", "block file"])
async def test_a_brake_holds_everything_until_it_is_lifted(repo, tmp_path, brake):
    async with supervising(registry(tmp_path, entry(repo, script(FIX)))) as (app, _):

        async def hold(is_held):
            if brake == "kill switch":
                await status.set_autonomy(app, not is_held)
            else:
                repo.write({".gema0/HANDOFF_BLOCK.md": "Wait." if is_held else None})

        await hold(True)
        await eventually(lambda: state(repo).get("status") == "held")
        drop(repo, "task.md", "Fix the median.")
        repo.write({STEP: "Fix it.", "try.txt": "1", REPORT: report_text()})
        await caught_up(repo, "held")
        assert (await all_runs(), shelf(repo, "incoming")) == ([], ["task.md"])
        await hold(False)
        await says(repo, "cmd.md", "iteration 2 of")
        await eventually(lambda: shelf(repo, "done") == ["task.md"])


async def test_broken_projects_stop_no_other_and_a_saved_registry_is_obeyed(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "_RELOAD", 0.05)
    late = Checkout.create(tmp_path / "late", MEDIAN_PROJECT)
    broken = [
        {"id": "gone", "git_root": "nowhere"},
        {"id": "typo", "git_root": ".", "chekcs": []},
        "nonsense",
    ]
    file = registry(tmp_path, *broken, entry(repo, script(FIX)), entry(late, script(FIX), enabled=False))
    for each in (repo, late):
        drop(each, "task.md", "Fix the median.")
    async with supervising(file) as (_, said):
        await eventually(lambda: shelf(repo, "done"))
        assert shelf(late, "incoming") == ["task.md"]
        file.write_text("{half")
        await eventually(lambda: "stay as they were" in "".join(said))
        registry(tmp_path, entry(late, script(FIX)))
        await eventually(lambda: shelf(late, "done"))
    assert all(
        words in "".join(said) for words in ("nowhere does not exist", 'Did you mean "checks"', "project 3")
    )


async def test_projects_take_turns(repo, tmp_path):
    other = Checkout.create(tmp_path / "other", MEDIAN_PROJECT)
    for number in range(3):
        drop(repo, f"{number}.md", "Fix the median.")
    drop(other, "only.md", "Fix the median.")
    file = registry(tmp_path, entry(repo, script(FIX)), entry(other, script(FIX)))
    async with supervising(file, capacity=1) as (_, said):
        await eventually(lambda: sum("filed under done" in line for line in said) == 4)
    filed = [line.partition(".md")[0][-1] for line in said if "filed under" in line]
    assert filed[-1] == "2"


async def test_a_burst_of_changes_is_one_push_and_own_writes_are_none(repo, tmp_path):
    rules = {
        "rules": [{"pattern": "*.MD", "target": "cursor_1", "message": "See {file}", "priority": "High"}]
    }
    repo.write({".gema0/auto_push.json": json.dumps(rules), ".gema0/old.md": "From before.", **ELSEWHERE})
    async with supervising(registry(tmp_path, entry(repo))) as (app, _):
        await eventually(lambda: state(repo))
        for number in range(5):
            repo.write({".gema0/plan.md": f"Version {number}"})
            await caught_up(repo, f"save-{number}")
        repo.write({STEP: "Fix it.", "try.txt": "1", REPORT: report_text()})
        await says(repo, "cmd.md", "iteration 2 of")
        await caught_up(repo, "last")
        sent = sorted((push.text, push.priority) for push in await queued(app, repo))
    assert sent == [
        (f"See {name}", "high") for name in ("10_step_current.md", "20_agent_report.md", "plan.md")
    ]


def test_the_example_registry_reads_the_same_however_it_is_saved(tmp_path):
    text = (EXAMPLES / "projects_registry.json").read_text()
    clean = read_registry(EXAMPLES / "projects_registry.json")
    assert ([post.name for post in clean.folders], clean.problems) == (["shop", "billing"], [])
    file = tmp_path / "registry.json"
    file.write_bytes(("\ufeff\n" + text.replace("git_root", "Git-Root")).replace("\n", "\r\n").encode())
    assert read_registry(file) == clean
    file.write_text(
        text.replace('".gema0"', '" .gema0\\u0000 "').replace('"enabled": true', '"enabled": null')
    )
    assert read_registry(file) == clean
    file.write_text(text.replace("~/code/shop", "~no-such-user/shop"))
    assert ([post.name for post in read_registry(file).folders], len(read_registry(file).problems)) == (
        ["billing"],
        1,
    )
    file.write_text(text.replace("false}", "false},"))
    with pytest.raises(InputError, match="trailing commas"):
        read_registry(file)
