"""People, and agents in their editors, who work through the notes folder."""

import asyncio
import json

import gema0
from gema0.agents import manual
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.runs import GOAL, all_runs, outcome
from tests.support.scripts import QUICK_CHECK, report_text
from tests.support.waiting import eventually

CMD, REPORT = ".gema0/cmd.md", ".gema0/20_agent_report.md"


def asked(repo, text):
    return eventually(lambda: (repo.path / CMD).exists() and text in repo.read(CMD))


async def test_a_manual_run_wakes_for_a_whole_new_report_only(repo, monkeypatch):
    monkeypatch.setattr(manual, "_SETTLE_INVALID", 0.2)
    repo.write({REPORT: report_text(summary="From an earlier run.")})
    running = asyncio.create_task(gema0.run(GOAL, repo=repo.path, agent="manual", checks=[QUICK_CHECK]))
    await asked(repo, "iteration 1 of")
    repo.write({REPORT: "## Status\ndone\n## Summ"})
    await asked(repo, "no summary")
    assert outcome((await all_runs())[0]) == ("executing", 0)
    repo.write({"attempt.txt": "1", REPORT: report_text()})
    await asked(repo, "iteration 2 of")
    repo.write({"stats.py": FIXED_MEDIAN, REPORT: report_text()})
    done = await running
    assert outcome(done) == ("done", 2)
    assert (repo.git("branch", "--show-current"), repo.git("diff", "--cached")) == ("main", "")
    assert not any(file.startswith(".gema0") for file in repo.files(done.branch))


async def test_a_report_saved_while_the_run_was_stopped_counts(repo):
    stopped = await gema0.run(GOAL, repo=repo.path, agent="manual", checks=[QUICK_CHECK], turn_timeout=0.3)
    assert outcome(stopped) == ("timeout", 0)
    repo.write({"stats.py": FIXED_MEDIAN, REPORT: report_text()})
    assert outcome(await gema0.resume(stopped.id)) == ("done", 1)


def test_handoff_does_one_review_step_for_each_report(repo):
    handoff = ("handoff", "--check", QUICK_CHECK)
    cli(repo.path, "init")
    assert not list(repo.path.glob(".gema0/*.md"))
    assert "Describe the step in" in cli(repo.path, *handoff, status=2).stderr
    assert len(list(repo.path.glob(".gema0/*.md"))) == 5
    assert "one of done" in cli(repo.path, *handoff, status=2).stderr
    step = "# Current step\n\nAverage the middle pair.\n"
    repo.write(
        {".gema0/10_step_current.md": step, "attempt.txt": "1", REPORT: report_text(summary="First try.")}
    )
    assert gema0_json(repo.path, *handoff, status=3)["verdict"]["status"] == "failed"
    assert "Average the middle pair." in repo.read(CMD) and "iteration 2 of" in repo.read(CMD)
    assert "failed" in repo.read(".gema0/30_gemini_brief.md") and "First try." in repo.read(
        ".gema0/40_session_log.md"
    )
    assert json.loads(repo.read(".gema0/.gema0_state/last_handoff.json"))["iteration"] == 1
    assert "no new report" in cli(repo.path, *handoff, status=2).stderr
    repo.write({"stats.py": FIXED_MEDIAN, REPORT: report_text()})
    done = gema0_json(repo.path, *handoff)
    assert (done["phase"], done["iteration"], repo.read(".gema0/10_step_current.md")) == ("done", 2, step)
