"""Reads the executor's report."""

from pathlib import Path
from typing import cast, get_args

from gema0.core.errors import InputError
from gema0.core.report import Report, ReportStatus
from gema0.core.text import asks_question, clip, one_line, printable
from gema0.notes.claim_lines import read_claims
from gema0.notes.sections import first_word, sections, unwrapped
from gema0.workspace.files import read_typed

LARGEST_REPORT = 256 * 1024
_KEPT = 8000
_NAMES = {
    "status": "status",
    "summary": "summary",
    "checks": "checks",
    "checks run": "checks",
    "blockers": "blockers",
    "blocker": "blockers",
    "test changes": "test_changes",
    "disputes": "disputes",
    "dispute": "disputes",
    "commit message": "commit_message",
    "answer": "summary",
    **dict.fromkeys(("useful commands", "useful command", "discovered commands"), "commands"),
    **dict.fromkeys(("assumptions", "assumption"), "assumptions"),
    **dict.fromkeys(("questions", "question", "open questions"), "questions"),
    **dict.fromkeys(("notes", "deploy notes", "deployment notes", "notes for deploying"), "notes"),
    **dict.fromkeys(("claims", "claim"), "claims"),
}
# Prose uses these as labels too. In a report with headings, only a heading begins one of them.
_COMMON_WORDS = ("assumptions", "questions", "notes", "claims", "commands")
_STATUSES = {status: status for status in get_args(ReportStatus)}
_WHOLE = ("test_changes", "disputes", "assumptions", "questions", "notes")
_NOTHING = {"", "none", "n/a", "-"}


def read_report(path: Path) -> Report:
    return parse_report(read_typed(path, LARGEST_REPORT))


def parse_report(text: str) -> Report:
    """Raises InputError with the cause, in words that an agent can act on."""
    parts, statuses = _parts(text)
    status = _single_status(statuses, parts.get("status"))
    # A person has to read or answer these, so they stay whole.
    said = {name: _unless_empty(parts[name]) for name in _WHOLE if parts.get(name)}
    summary, blockers = parts.get("summary", ""), parts.get("blockers", "")
    if status == "blocked":
        asked = said.get("questions") or (summary if asks_question(summary) else "")
        if not (blockers := _unless_empty(blockers) or asked):
            raise InputError(
                'The report is blocked but names no blocker. Add "## Blockers" and say what is in the way.'
            )
    elif not (summary or said.get("questions")):
        raise InputError('The report has no summary. Add "## Summary" and say what changed and why.')
    claims, unread = read_claims(parts["claims"], "executor") if parts.get("claims") else (None, ())
    return Report(
        status=status,
        summary=summary if status == "answered" else clip(summary, _KEPT),
        checks=clip(parts.get("checks", ""), _KEPT),
        blockers=blockers,
        commit_message=unwrapped(_unless_empty(parts.get("commit_message", "")))[:_KEPT].strip(),
        commands=parts.get("commands", ""),
        claims=claims,
        unread_claims=unread,
        **said,
    )


def _parts(text: str) -> tuple[dict[str, str], list[str]]:
    """Returns the text of each section by name, and every status that is given."""
    parts: dict[str, str] = {}
    statuses: list[str] = []
    found, last = sections(printable(text), _NAMES), ""
    has_headings = any(section.is_heading and section.name == "summary" for section in found)
    for section in found:
        status = first_word(section.text, _STATUSES) if section.name == "status" else None
        statuses += [status] if status else []
        is_doubtful = section.name in parts or (last and has_headings and section.name in _COMMON_WORDS)
        if is_doubtful and not section.is_heading and not status:
            # Prose that only looks like a label, such as "Status: 404 is now returned".
            parts[last] += "\n".join(["", section.line, *section.text.split("\n")[1:]])
            continue
        last = section.name
        parts[last] = f"{parts.get(last, '')}\n{section.text}".strip()
    return parts, statuses


def _unless_empty(text: str) -> str:
    return "" if text.lower().strip(" .*_()-") in _NOTHING else text


def stand_in(last_message: str, *, cut_short: bool = False) -> Report:
    """A report made from the last message of an agent that wrote none. It is verified like any other."""
    summary = printable(last_message[-2000:]).strip() or "The agent left no message."
    return Report(status="partial" if cut_short else "done", summary=summary)


def _single_status(found: list[str], written: str | None) -> ReportStatus:
    if written is None:
        raise InputError(
            'The report has no status. Add "## Status" and under it done, partial or blocked (or answered).'
        )
    if not found:
        shown = one_line(written.partition("\n")[0], 60)
        raise InputError(
            f'The report\'s status is "{shown}". Write just one of done, partial or blocked (or answered).'
        )
    if len(set(found)) > 1:
        raise InputError(
            f"The report has more than one status ({', '.join(found[:4])}). Keep only the true one."
        )
    return cast(ReportStatus, found[0])
