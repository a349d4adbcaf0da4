"""Turns the defects that an auditor found beyond a run's goal into goals of their own."""

from collections.abc import Sequence

from gema0.core.errors import ConflictError
from gema0.core.findings import Finding
from gema0.core.run import RunState
from gema0.core.text import fenced, one_line

_ROOM = 40_000  # For the tests' code, in a message or a description.


def chosen(run: RunState, keys: Sequence[str]) -> list[Finding]:
    """Returns the notes with these keys, or with no key all of them."""
    notes = {note.key: note for note in (run.verdict.beyond_goal if run.verdict else ())}
    if unknown := [key for key in keys if key not in notes]:
        raise ConflictError(
            f'The run {run.id} has no defect beyond its goal with the key "{one_line(unknown[0], 40)}". Look again.',
            advice=f"`gema0 status {run.id}` lists them.",
        )
    if not notes:
        raise ConflictError(f"The auditor of {run.id} has found nothing beyond its goal.")
    return [notes[key] for key in dict.fromkeys(keys or notes)]


def as_goal(run: RunState, notes: Sequence[Finding]) -> str:
    assert run.verdict
    parts = [
        f"Mend this defect, which an auditor found: {note.message}"
        + (f"\n\nThe test `{note.test}` shows it, and must pass." if note.test else "")
        for note in notes
    ]
    files, tests = run.verdict.audit_files, {finding.path for finding in run.verdict.findings}
    own = dict.fromkeys(note.path for note in notes if note.path in files and note.path)
    data = [path for path in files if own and path not in tests]
    room = _ROOM
    for path in (*own, *data):
        if (room := room - len(files[path])) >= 0:
            what = "Add it to the project, without any other test of this file that fails. " * (path in own)
            parts.append(f"{what}This is {path}:\n\n{fenced(files[path])}")
    return "\n\n".join(parts)


def message(run: RunState, keys: Sequence[str], own_words: str | None) -> str:
    return "\n\n".join(filter(None, [as_goal(run, chosen(run, keys)), own_words]))
