"""A plan's digest in words, and what it asks of a person."""

from gema0.core import advice
from gema0.core.causes import Reason
from gema0.core.text import counted, format_duration, one_line
from gema0.service.plans.digest_model import Digest, DigestEntry

_MOST_LINES = 50


def _needs_a_person(entry: DigestEntry, digest: Digest) -> bool:
    """True if a blocked item needs a decision of its own. One that waits with its plan or for others needs none."""
    return bool(entry.cause and entry.cause.remedies and entry.cause != digest.halt_cause)


def _is_left_to_take(entry: DigestEntry) -> bool:
    return not (entry.is_answer or entry.accepted_into or entry.pull_request)


def decisions(digest: Digest) -> list[str]:
    questions = [
        f'"{one_line(e.title, 80)}": {e.detail}' for e in digest.blocked if _needs_a_person(e, digest)
    ]
    asking = [
        e
        for e in digest.done
        if digest.status != "accepted" and any(s.label == "asks" for s in e.needs_person)
    ]
    questions += [f'"{one_line(e.title, 80)}" is done, and its agent has a question.' for e in asking]
    questions += [
        f'"{one_line(e.title, 80)}" is not merged: `gema0 accept {e.run_id}`.'
        for e in digest.unmerged
        if not e.pull_request
    ]
    requests = (e for e in (*digest.unmerged, *digest.issues) if e.pull_request and not e.accepted_into)
    questions += [f'Review "{one_line(e.title, 80)}": {e.pull_request}' for e in requests]
    questions += [*digest.warnings, *(line for label in digest.labels for line in label.troubles)]
    if digest.proposed:
        questions.append(
            f"Approve or remove {counted(len(digest.proposed), 'proposed item')}: `gema0 plan approve`."
        )
    if digest.status == "running" and not digest.is_held:
        questions.append(
            "No process is running the plan. Go on with `gema0 plan run`, `supervise` or `serve`."
        )
    if digest.status != "running" and digest.halt_cause:
        questions.append(advice.for_plan(digest.halt_cause))
    if digest.status in ("done", "blocked") and any(map(_is_left_to_take, digest.done)):
        what = "the rest" if any(entry.accepted_into for entry in digest.done) else "what is done"
        questions.append(f"Take {what}, on {digest.branch}, with `gema0 plan accept`.")
    return questions


def text(digest: Digest) -> str:
    parts = {name: getattr(digest, name) for name in ("done", "running", "blocked", "waiting", "proposed")}
    counts = [f"{len(entries)} {name}" for name, entries in parts.items() if entries]
    counts += [f"{counted(len(digest.issues), 'issue')} finished"] * bool(digest.issues)
    lines = [f"The plan is {digest.status}: {', '.join(counts) or 'no items'}."]
    if digest.id:
        lines.append(f"Time: {format_duration(digest.seconds)}. Cost: {_cost_text(digest)}.")
    lines += [label.line for label in digest.labels if label.is_followed]
    sections = {"Landed by itself": list(map(_line, digest.landed))}
    for name, entries in (parts | {"issues": digest.issues}).items():
        sections[name.capitalize()] = [_line(entry) for entry in entries if entry not in digest.landed]
    sections["Not merged"] = [_line(e) for e in digest.unmerged if e.auto_land and e not in digest.landed]
    for title, rows in (sections | {"For you to decide": digest.decisions}).items():
        more = [f"and {len(rows) - _MOST_LINES} more"] if len(rows) > _MOST_LINES else []
        lines += ["", title, *(f"- {row}" for row in (*rows[:_MOST_LINES], *more))] if rows else []
    return "\n".join(lines)


def _cost_text(digest: Digest) -> str:
    if digest.cost_usd is None and not digest.spent_usd:
        return "not measured"
    total = f"${digest.cost_usd or 0:.2f}"
    if not digest.max_cost:
        return total
    in_all = f", and {total} in all" if (digest.cost_usd or 0) - digest.spent_usd >= 0.005 else ""
    return f"${digest.spent_usd:.2f} of ${digest.max_cost:.2f}{in_all}"


def _line(entry: DigestEntry) -> str:
    # "stopped" is the reason of many causes, and tells none of them.
    why = (
        entry.cause.message.removesuffix(".")
        if entry.cause and entry.reason == Reason.STOPPED
        else entry.reason
    )
    facts = ", ".join(filter(None, (why, entry.run_id))) or entry.detail
    lines = [one_line(entry.title, 80) + (f" ({facts.removesuffix('.')})" if facts else "")]
    lines += [f"The agent says: {one_line(entry.summary, 300)}"] if entry.summary else []
    for section in entry.needs_person:
        lines += [f"{section.title}: {one_line(section.quote, 300)}"] if section.quote else []
        lines += [one_line(item.sentence, 300) for item in section.items[:3]]
    lines += ["; ".join(filter(None, [entry.headline, entry.size]))] if entry.headline else []
    return "\n  ".join([*lines, *_landing_lines(entry)])


def _landing_lines(entry: DigestEntry) -> list[str]:
    landing, lines = entry.auto_land, [f"Its pull request is {entry.pull_request}"] * bool(entry.pull_request)
    if entry.is_reverted:
        return [*lines, f"It was reverted on {entry.accepted_into}."]
    if entry.accepted_into:
        is_local = not entry.pull_request or (landing and landing.status == "landed")
        undo = f" To undo that: `gema0 revert {entry.run_id}`." if is_local else ""
        return [*lines, f"It is in {entry.accepted_into}.{undo}"]
    if landing is None or entry.is_answer or landing.status == "published":
        return lines
    return lines + (
        [f"{landing.summary}: {hold.text}" for hold in landing.held_back] or [f"{landing.summary}."]
    )
