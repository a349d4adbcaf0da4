"""What a run leaves for later runs of its repository: commands that its agent found, and flaky tests."""

from sqlalchemy import Connection

from gema0.core import events
from gema0.core.claims import ClaimKind
from gema0.core.phases import Phase
from gema0.core.project import LessonKind, LogEntry
from gema0.core.run import RunState
from gema0.core.verdict import Verdict
from gema0.notes.command_lines import command_in, read_commands
from gema0.proof.results import names
from gema0.store import invariants, lessons, runs
from gema0.store.projects import work_log
from gema0.workspace.environment import live_masker


def for_run(tx: Connection, run_id: str) -> str:
    return lessons.for_agent(tx, lessons.in_repos(runs.get(tx, run_id).spec.repos))


def follow(tx: Connection, run: RunState, event: events.Event) -> None:
    """Records what an event has shown. In a run over several repositories, paths fit none of them alone."""
    if run.spec.member_repos:
        return
    match event:
        case events.TurnEnded(report=report) if report and report.commands:
            for line in reversed(read_commands(report.commands)[: lessons.MOST["command"]]):
                lessons.add(tx, _lesson(tx, run.id, "command", line, run.spec.executor.name), command_in)
        case events.Checked(verdict):
            for test in verdict.tests.flaky[: lessons.MOST["flaky_test"]]:
                lessons.add(tx, _lesson(tx, run.id, "flaky_test", test, "Gema0"))
        case events.Sealed() if run.phase is Phase.DONE and run.verdict:
            _drop_mended(tx, run.id, run.verdict)


def _lesson(tx: Connection, run_id: str, kind: LessonKind, text: str, author: str) -> LogEntry:
    repo, project_id = _place_of(tx, run_id)
    text = " ".join(live_masker().mask(text).splitlines())
    return LogEntry(project_id=project_id, author=author, text=text, run_id=run_id, kind=kind, repo=repo)


def _drop_mended(tx: Connection, run_id: str, verdict: Verdict) -> None:
    if steadied := [c.subject for c in verdict.claims if c.kind is ClaimKind.STEADY and c.holds]:
        repo, project_id = _place_of(tx, run_id)
        known = work_log.all(tx, lessons.in_repos([repo]), work_log.c.kind == "flaky_test")
        mended = [each for each in known if any(names(subject, each.text) for subject in steadied)]
        lessons.remove(tx, mended, project_id)


def _place_of(tx: Connection, run_id: str) -> tuple[str, str | None]:
    """Returns the run's repository and project as they are stored. A holder's copy has its own machine's folders."""
    spec = runs.get(tx, run_id).spec
    return spec.repo, next((project.id for project in invariants.projects_of(tx, spec)), None)
