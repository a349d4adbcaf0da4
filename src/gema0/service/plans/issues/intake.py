"""Makes an item of each issue that a member has labelled. Any process may do so at any time, and none does it twice."""

from collections.abc import Sequence
from typing import NoReturn

from sqlalchemy import Connection, select

from gema0.core.backlog import LabelledIssue, digest_of
from gema0.core.errors import InputError
from gema0.core.plan import events
from gema0.core.text import clip, one_line
from gema0.service.forges.protocol import ForgeError, Issue, Labelling
from gema0.service.forges.remotes import goal_from
from gema0.service.plans import plan_items
from gema0.service.plans.issues.tracker import Tracker
from gema0.service.runs import discarding
from gema0.store import backlog, plans, runs
from gema0.store.backlog import issues, labels
from gema0.store.projects import plan

_LONGEST_TEXT = 49_000


async def take(tracker: Tracker, listed: Sequence[Issue]) -> list[str]:
    """Judges each issue that has changed since it was last seen. Returns the ids of the new items."""
    db, added = tracker.app.db, list[str]()
    known = {each.number: each for each in await db.read(backlog.issues_of, tracker.label.id)}
    for issue in listed:
        if (old := known.get(issue.number)) and old.judged == issue.updated_at and old.state != "withdrawn":
            continue
        if await db.read(_is_taken_elsewhere, tracker, issue):
            continue
        try:
            # The text was read first, so the history cannot lack an edit that it has.
            labelling = await tracker.forge.labelling(issue, tracker.label.name, _raise)
            text = await tracker.app.mask(goal_from(issue, ""))
            is_again = old and labelling and labelling.at != old.labelled_at
            is_over = bool(old and is_again and await _is_over(tracker, old))
            new, discarded = await db.write(_record, tracker, issue, text, labelling, is_over)
        except InputError as error:  # It is judged again the next time.
            await db.write(_pass_over, tracker, issue, await tracker.app.mask(one_line(str(error), 600)), "")
        else:
            added += new
            await discarding.put_away(tracker.app, discarded)
    return added


async def _is_over(tracker: Tracker, known: LabelledIssue) -> bool:
    """True if the issue's run has come to its end, so that a new label asks for new work."""
    state = await tracker.app.db.read(plans.read, tracker.project.id)
    item = state.stored.get(known.item_id or "")
    if (run := state.runs.get(item.run_id or "") if item else None) is None:
        return False
    request = (await tracker.app.db.read(runs.outcome_of, run.id)).pull_request
    has_ended = request and (await tracker.forge.request(request.number)).state != "open"
    return bool(run.is_answered or run.is_discarded or has_ended)


def _raise(problem: str) -> NoReturn:
    raise ForgeError(problem.removesuffix("."), "Check the login's rights.")


def _refusal(tracker: Tracker, labelling: Labelling | None) -> str | None:
    if labelling is None:
        return "Its history does not show who labelled it. A member may label it again."
    if not (labelling.is_by_member or labelling.by.lower() in tracker.trusted):
        return f"{one_line(labelling.by)} labelled it, and is no member. A member may label it again."
    if strangers := [name for name in labelling.edited_by if name.lower() not in tracker.trusted]:
        return f"{one_line(strangers[0])} edited it after it was labelled. Read it, and label it again."
    return None


def _record(
    tx: Connection, tracker: Tracker, issue: Issue, text: str, labelling: Labelling | None, is_over: bool
) -> tuple[list[str], list[str]]:
    """Returns the item that this adds, and the runs that it discards."""
    if _is_taken_elsewhere(tx, tracker, issue):
        return [], []
    known, project_id = _known(tx, tracker, issue), tracker.project.id
    if refusal := _refusal(tracker, labelling):
        # A stranger cannot undo what a member's label began: the text that was taken stands.
        stands = labelling and labelling.at == known.labelled_at
        _pass_over(tx, tracker, issue, None if stands else refusal, issue.updated_at)
        issues.change(tx, known.id, **{"state": "taken"} if stands else {})
        return [], []
    assert labelling
    before, digest = plans.read(tx, project_id), digest_of(text)
    item, is_new_label = before.stored.get(known.item_id or ""), labelling.at != known.labelled_at
    run = before.runs.get(item.run_id or "") if item else None
    title, _, body = text.partition("\n")
    words = {"title": title, "description": clip(body.strip(), _LONGEST_TEXT)}
    added, discarded, taken = list[str](), list[str](), {"text_digest": digest}
    if item is None and is_new_label:
        fields = tracker.label.item_fields | words | {"repo_path": tracker.label.repo_path}
        new = plan_items.add(tx, tracker.user, project_id, plan_items.NewItem.model_validate(fields))
        added, taken["item_id"] = [plan.change(tx, new.id, issue=issue.url).id], new.id
    elif item and run is None and digest != known.text_digest:
        plan.change(tx, item.id, **words)
    elif item and run and is_new_label and (digest != known.text_digest or is_over):
        plan.change(tx, item.id, **words)
        request = runs.outcome_of(tx, run.id).pull_request
        issues.change(tx, known.id, superseded=request and request.number)
        discarded = plans.record(tx, project_id, events.Marked(item.id, "todo")).discarded_since(before)
    else:
        taken = {}
    seen = {"judged": issue.updated_at, "labelled_at": labelling.at, "problem": None}
    issues.change(tx, known.id, state="taken", **seen, **taken)
    backlog.announce(tx, tracker.label)
    return added, discarded


def _pass_over(tx: Connection, tracker: Tracker, issue: Issue, problem: str | None, judged: str) -> None:
    if _is_taken_elsewhere(tx, tracker, issue):
        return
    if (known := _known(tx, tracker, issue)).problem != problem:
        backlog.announce(tx, tracker.label)
    issues.change(tx, known.id, problem=problem, judged=judged)


def _known(tx: Connection, tracker: Tracker, issue: Issue) -> LabelledIssue:
    label_id, seen = tracker.label.id, {"url": issue.url, "title": one_line(issue.title)}
    known = issues.first(tx, issues.c.label_id == label_id, issues.c.number == issue.number)
    if twin := _twin(tx, tracker, issue):  # Its label was swapped for this one, and its work goes along.
        issues.remove(tx, issues.c.id == (known.id if known else ""))
        known = issues.change(tx, twin.id, label_id=label_id)
    if known:
        return issues.change(tx, known.id, **seen)
    return issues.add(tx, LabelledIssue(label_id=label_id, number=issue.number, **seen))


def _twin(tx: Connection, tracker: Tracker, issue: Issue) -> LabelledIssue | None:
    """The record of this issue under another of the project's labels, if that has taken it."""
    others = select(labels.c.id).where(
        labels.c.project_id == tracker.project.id, labels.c.id != tracker.label.id
    )
    return issues.first(
        tx, issues.c.label_id.in_(others), issues.c.url == issue.url, issues.c.state != "refused"
    )


def _is_taken_elsewhere(tx: Connection, tracker: Tracker, issue: Issue) -> bool:
    return (twin := _twin(tx, tracker, issue)) is not None and twin.state == "taken"
