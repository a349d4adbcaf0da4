"""Messages that are fit for the project's history. Only one that a person gave may act on a forge."""

import os
import re
import textwrap
from contextlib import suppress
from pathlib import Path

from markdown_it import MarkdownIt

from gema0.core.forge_text import inert
from gema0.core.run import RunState
from gema0.core.text import clip, printable
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git

_LONGEST_SUBJECT, _LONGEST_BODY = 72, 2000
_LAST_MESSAGE, _REFLOG, _SAVED_REFLOG = "COMMIT_EDITMSG", "logs/HEAD", "gema0-saved-reflog"
_LONGEST_FILE = 1_000_000
_STAND_IN = "The agent left no message."
_MARKDOWN = MarkdownIt("commonmark")


def title(text: str) -> str:
    """The first line of a goal or a summary, without its Markdown, and short enough for a subject."""
    blocks = (token for token in _MARKDOWN.parse(text[:2000]) if token.type == "inline")
    line = next((block.content.partition("\n")[0] for block in blocks if block.content), text)
    # Not by the parser, which would take `__init__` and `List<T>` for markup.
    line = " ".join(re.sub(r"\*\*|`", "", re.sub(r"\[([^]]+)\]\(\S+\)", r"\1", line)).split())
    sentence = inert(re.split(r"(?<=[a-z)]{3})\. (?=[A-Z])", line[:2000])[0].rstrip(".: "))
    if len(sentence) > _LONGEST_SUBJECT:
        sentence = sentence[: _LONGEST_SUBJECT - 2].rpartition(" ")[0] or sentence[: _LONGEST_SUBJECT - 3]
        return f"{sentence}..."
    return sentence or "Change"


def for_iteration(run: RunState, agents_message: str) -> str:
    report = run.report
    if own := agents_message or (report.commit_message if report and run.iteration == 1 else ""):
        return _tidied(own)
    summary = report.summary if report and report.summary != _STAND_IN else ""
    subject = title(summary if summary and run.iteration > 1 else run.steps[run.step])
    said = f"The agent reports {report.status}:\n\n{clip(report.summary, _LONGEST_BODY)}" if report else ""
    return f"{subject}\n\nIteration {run.iteration}. {inert(said) or 'No report.'}"


def for_unfinished(run: RunState, agents_message: str) -> str:
    text = _tidied(agents_message) if agents_message else title(run.spec.goal)
    return f"{text}\n\nUnfinished work of iteration {run.iteration + 1}."


def for_squash(run: RunState, given: str | None = None) -> str:
    """Returns the message for a squash: the person's, or the agent's, or else the goal."""
    if given:
        text = printable(given).strip()
    elif run.commit_message:
        text = _tidied(run.commit_message)
    else:
        asked = [title(message) for message in run.earlier_messages]
        also = "\n".join(
            textwrap.fill(f"- {line}", _LONGEST_SUBJECT, subsequent_indent="  ") for line in asked
        )
        text = f"{title(run.spec.goal)}\n\n{also}".strip()
    closes = f"Closes: {run.spec.issue}\n" if run.spec.issue else ""
    return f"{without_secrets(text)}\n\n{closes}Gema0-Run: {run.id}\n"


async def commit_naming(git: Git, run_id: str, revisions: str) -> str:
    """Returns the newest commit of `revisions` that has a run's trailer, or "" if none has."""
    return await git(
        "log", "-1", "--format=%H", "--fixed-strings", f"--grep=Gema0-Run: {run_id}", revisions, "--"
    )


def agents_own(tree: Path) -> str:
    """Returns the message of the agent's last `git commit` in this iteration, with the subjects of those before."""
    lines = _git_file(tree, _LAST_MESSAGE).splitlines()
    last = "\n".join(line for line in lines if not line.startswith("#"))[: 4 * _LONGEST_BODY].strip()
    subjects = list[str]()
    for entry in _git_file(tree, _REFLOG).removeprefix(_git_file(tree, _SAVED_REFLOG)).splitlines():
        if commit := re.search(r"\tcommit( \(amend\))?: (.+)", entry):
            subjects = [*(subjects[:-1] if commit[1] else subjects), commit[2]]
    earlier = "".join(f"\n- {subject}" for subject in subjects[:-1])
    return printable(f"{last}\n\nEarlier commits:{earlier}" if last and earlier else last).strip()


def forget_agents_own(tree: Path) -> None:
    """Leaves the commits so far out of the next iteration's message. The reflog stays, since it may hold work."""
    if _git_file(tree, _LAST_MESSAGE):
        with suppress(OSError):
            (tree / ".git" / _LAST_MESSAGE).unlink()
            write_atomic(tree / ".git" / _SAVED_REFLOG, _git_file(tree, _REFLOG))


def _git_file(tree: Path, name: str) -> str:
    """Reads a file of the agent's .git, which is not trusted: git is not run in it, and no link is followed."""
    file = tree.resolve() / ".git" / name
    if Path(os.path.realpath(file)) != file or not file.is_file():
        return ""
    with file.open(encoding="utf-8", errors="replace") as opened:
        return opened.read(_LONGEST_FILE)


def _tidied(message: str) -> str:
    """Cleans a commit message of Gema0's trailers, which an agent may not write."""
    subject, _, body = re.sub(r"(?im)^Gema0-\S+:.*", "", message).strip().partition("\n")
    return inert(f"{title(subject)}\n\n{clip(body.strip(), _LONGEST_BODY)}".strip())
