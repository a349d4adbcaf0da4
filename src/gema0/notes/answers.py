"""Reads what an architect or an auditor answered."""

from gema0.core.text import clip, printable
from gema0.notes.sections import first_word, list_items, sections, unwrapped

MOST_STEPS = 20
_KEPT = 6000
_VERDICTS = {
    **dict.fromkeys(("approved", "approve"), "approve"),
    **dict.fromkeys(("vetoed", "veto", "rejected", "reject"), "veto"),
}


def parse_roadmap(text: str) -> tuple[tuple[str, ...], str]:
    """The steps, and advice that goes with all of them. An answer with no list is only advice."""
    text = unwrapped(printable(text))
    parts = {part.name: part.text for part in sections(text, {"steps": "steps", "advice": "advice"})}
    steps = list_items(parts.get("steps", text))
    if len(steps) > MOST_STEPS:
        steps[MOST_STEPS - 1 :] = ["\n\n".join(steps[MOST_STEPS - 1 :])]
    advice = parts.get("advice", "") if steps else text.strip()
    return tuple(clip(step, _KEPT) for step in steps), clip(advice, _KEPT)


def parse_review(text: str) -> tuple[bool | None, str]:
    """Whether the auditor approves, and its advice. None when it did not clearly say."""
    text = unwrapped(printable(text))
    parts = sections(text, {"verdict": "verdict", "advice": "advice"})
    said = {first_word(part.text, _VERDICTS) for part in parts if part.name == "verdict"}
    said = said or {first_word(text, _VERDICTS)}
    advice = "\n".join(part.text for part in parts if part.name == "advice") or text.strip()
    return False if "veto" in said else True if said == {"approve"} else None, clip(advice, _KEPT)
