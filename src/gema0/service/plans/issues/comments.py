"""What Gema0 says on an issue, and the replies that it takes from there."""

import hashlib
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from gema0.core.backlog import LabelledIssue
from gema0.core.causes import CauseKind
from gema0.core.forge_text import inert
from gema0.core.run import RunState
from gema0.core.text import clip, fenced, is_blank
from gema0.service.forges.protocol import Remark
from gema0.service.forges.remotes import visible
from gema0.service.runs.resuming import LONGEST_MESSAGE
from gema0.workspace.credentials import without_passwords

_OURS = "<!-- gema0:"
_LONGEST_QUOTE = 20_000
# A person at Gema0 did these, or the issue itself, so the issue need not hear of them.
_UNSAID = (CauseKind.STOPPED, CauseKind.INTERRUPTED, CauseKind.ISSUE_WITHDRAWN, CauseKind.LABEL_STOPPED)


@dataclass(frozen=True)
class Comment:
    marker: str  # By which the comment is found, also after a crash. Nobody can guess it beforehand.
    text: str
    takes_reply: bool = False

    @property
    def body(self) -> str:
        return f"{self.marker}\n{self.text}"

    def place_among(self, remarks: Sequence[Remark]) -> int | None:
        return next((n for n, each in enumerate(remarks) if each.text.startswith(self.marker)), None)

    def reply_among(self, remarks: Sequence[Remark], trusted: Set[str]) -> Remark | None:
        """Returns all that members have said since this comment, as one remark of the first of them."""
        if (place := self.place_among(remarks)) is None:
            return None
        replies = [
            (each.author, text)
            for each in remarks[place + 1 :]
            if (each.is_by_member or each.author.lower() in trusted) and not each.text.startswith(_OURS)
            # What a member quotes may be a stranger's.
            if not is_blank(text := re.sub(r"(?m)^ {0,3}>.*", "", visible(each.text)).strip())
        ]
        said = "\n\n".join(f"{author} replies on the issue:\n\n{text}" for author, text in replies)
        return Remark(self.marker, replies[0][0], clip(said, LONGEST_MESSAGE - 100)) if replies else None


def due_for(issue: LabelledIssue, run: RunState) -> Comment | None:
    """The comment that a run at rest owes its issue. Only the agent's words are quoted: an error may hold a path."""
    kind = run.cause.kind if run.cause else "answered"
    key = hashlib.sha256(f"{issue.id} {run.id} {run.iteration} {kind}".encode()).hexdigest()
    marker = f"{_OURS}{key[:20]} -->"
    if run.is_answered and run.whole_report:
        return Comment(
            marker, f"The agent changed nothing, and answers:\n\n{_quoted(run, run.whole_report.summary)}"
        )
    if run.cause is None or run.is_paused or kind in _UNSAID:
        return None
    goes_on = "A member's reply here resumes the run."
    if kind is CauseKind.AGENT_QUESTION:
        return Comment(
            marker, f"The agent asks:\n\n{_quoted(run, run.cause.text)}\n\n{goes_on}", takes_reply=True
        )
    stopped = f"The run `{run.id}` has stopped, and its work is kept. {run.cause.reason.heading}."
    if kind is CauseKind.NO_PROGRESS:
        return Comment(marker, f"{stopped} {goes_on}", takes_reply=True)
    return Comment(marker, stopped)


def _quoted(run: RunState, text: str) -> str:
    """The agent's words for a public page: with no secret, and no folder of this machine."""
    text = clip(without_passwords(text), _LONGEST_QUOTE)
    for folder, name in ((Path(run.spec.notes_dir).parent, "."), (run.spec.repo, "."), (Path.home(), "~")):
        text = re.sub(rf"{re.escape(str(folder))}(?![\w-])", name, text)
    # In a code block nothing loads a picture, and no line is a quick action of GitLab's.
    return fenced(inert(text), "text")
