"""Turns what reviewers and checks say on a pull request into a message for the agent."""

from dataclasses import dataclass

from gema0.core.errors import ConflictError
from gema0.core.run import RunState
from gema0.core.text import clip, counted, fenced, one_line, printable
from gema0.service import rules
from gema0.service.forges.logins import Login
from gema0.service.forges.protocol import Remark
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs.resuming import LONGEST_MESSAGE
from gema0.store import runs


@dataclass(frozen=True)
class Feedback:
    message: str
    taken: tuple[str, ...]


async def for_run(app: Installation, run: RunState, login: Login, echo: Echo) -> Feedback:
    """Returns a message with the pull request's comments and failed checks that no follow-up has had yet."""
    if (known := (await app.db.read(runs.outcome_of, run.id)).pull_request) is None:
        raise ConflictError(
            f"The run {run.id} has no pull request. Open one first.", advice=f"Use `gema0 pr {run.id}`."
        )
    repo = await rules.open_repository(app, run.spec.repo)
    forge, gaps = (await Remotes.of(repo, login)).forge, list[str]()
    if (state := (await forge.request(known.number)).state) != "open":
        remedy = (
            "Reopen it to go on."
            if state == "closed"
            else "More work needs a follow-up message or a new run."
        )
        raise ConflictError(f"{known.url} is {state}, so there is nothing to follow up. {remedy}")
    trusted = {name.lower() for name in (await rules.for_repository(app, repo)).trusted_reviewers}
    comments = [each for each in await forge.comments(known.number, gaps.append) if each.id not in known.seen]
    if strangers := [each for each in comments if not (each.is_by_member or each.author.lower() in trusted)]:
        names = one_line(", ".join(dict.fromkeys(each.author for each in strangers)), 300)
        gaps.append(
            f"Left out {counted(len(strangers), 'comment')} by people or bots outside the project: {names}. "
            "To take theirs, list them under trusted_reviewers in gema0.toml."
        )
    parts = {
        each.id: _quoted(each, f"{each.author} {'approves, and ' * each.is_approval}comments")
        for each in comments
        if each not in strangers
    }
    for each in await forge.failed_checks(known.number, known.pushed, gaps.append):
        if each.id not in known.seen:
            parts[each.id] = _quoted(each, f"The check {each.author} failed")
    message, taken = "Address the feedback on the pull request.", list[str]()
    for key, part in parts.items():
        if len(message) + len(part) < LONGEST_MESSAGE - 2:  # The rest waits for the next follow-up.
            message, taken = f"{message}\n\n{part}", [*taken, key]
    if not taken:
        nothing = (
            f"No new comment or failed check was found on {known.url}, so there is nothing to follow up."
        )
        unpushed = f"The run's newest work is not pushed yet. Use `gema0 pr {run.id}`."
        raise ConflictError(" ".join([nothing, *gaps]), advice=unpushed * (run.head != known.head))
    for gap in gaps:
        echo(gap)
    return Feedback(message, tuple(taken))


async def mark_taken(app: Installation, run_id: str, feedback: Feedback) -> None:
    if request := (await app.db.read(runs.outcome_of, run_id)).pull_request:
        await app.db.write(
            runs.save_pull_request, run_id, request.replace(seen=(*request.seen, *feedback.taken))
        )


def _quoted(remark: Remark, what: str) -> str:
    where = f" on {remark.place}" if remark.place else ""
    text = clip(printable(remark.text), 6000)
    return one_line(what + where, 300) + (f":\n\n{fenced(text)}" if text.strip() else ", and gave no reason.")
