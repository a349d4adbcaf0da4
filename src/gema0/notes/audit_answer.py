"""Reads what an auditor answered. Nothing here is evidence until Gema0 has checked it."""

import re
from dataclasses import dataclass

from gema0.core.claims import Claim
from gema0.core.text import clip, one_line, printable
from gema0.core.verdict import Requirement
from gema0.notes.claim_lines import read_claims
from gema0.notes.sections import first_word, list_items, sections, unwrapped

MOST_REQUIREMENTS = 50
_KEPT = 6000
_VERDICTS = {
    **dict.fromkeys(("approved", "approve"), "approve"),
    **dict.fromkeys(("vetoed", "veto", "rejected", "reject"), "veto"),
}
_NAMES = {
    "verdict": "verdict",
    "advice": "advice",
    "requirements": "requirements",
    "contradicts goal": "contradictions",
    "contradicts the goal": "contradictions",
    "contradictions": "contradictions",
    "test changes": "test_changes",
    "claims": "claims",
    **dict.fromkeys(("beyond the goal", "beyond goal"), "beyond_goal"),
    **dict.fromkeys(("unrelated", "unrelated change", "unrelated changes"), "unrelated"),
}
_STATUS = r"(?P<status>untested|tested|missing)"
_STATUS_FIRST = re.compile(
    rf"[\W_]*{_STATUS}[*_`\])]*\s*(?:[:|–—-]|(?<=[\])]))[*_]*(?P<rest>.*)", re.IGNORECASE
)
_STATUS_LAST = re.compile(rf"(?P<text>.*)[:|–—(\[-][\s*_`]*{_STATUS}\b[*_`\])]*(?P<rest>.*)", re.IGNORECASE)
_TESTS_LABEL = re.compile(r"[\s(*_]*\bTests?:[*_]*", re.IGNORECASE)
_TEST_ID = re.compile(r"`([^`]+)`|([\w./-]+::[^\s,;`)]*[\w\]]|\b[Tt]est_?[A-Z0-9_a-z]*[_A-Z]\w+)")
_SNAKE_CASE = re.compile(r"(?im)^(\W*(?:contradicts|beyond|unrelated))_(goal|change)\b")
# What an item is about stands before the first colon or dash that is outside backticks.
_SUBJECT = re.compile(r"(?P<subject>(?:`[^`]+`|[^`])*?)(?:[*_]*:[*_]*(?:\s|$)|\s[–—-]\s|$)")
_PLACE = re.compile(r"(?:::.*|:L?\d[\d, L-]*|#L\d.*)$")
_NOTHING = re.compile(
    r"(?i)[\W_]*(none|nothing|n/a|no)\b(\W*$|[.,;:)]|\s+(found|to|that|beyond|other)\b)|[\W_]*$"
)
_APPROVAL = re.compile(r"(?im)verdict\W{0,9}approve|^[\W\d_]{0,9}approved?[\W_]{0,9}$")


@dataclass(frozen=True)
class AuditAnswer:
    approves: bool | None  # None if the auditor gave no clear verdict.
    advice: str
    requirements: list[Requirement]  # Their tests are spelt as the auditor named them.
    contradictions: dict[str, str]  # The reason, by test.
    test_changes: str
    claims: tuple[Claim, ...]
    beyond_goal: list[tuple[str, str]]  # A test, or "" if it names none, and the defect.
    unrelated: dict[str, str]  # The reason, by path.


def could_pass_for_approval(material: str) -> bool:
    """True if an auditor that merely quoted this text would seem to approve."""
    return _APPROVAL.search(material) is not None


def parse_audit(text: str, code: str = "") -> AuditAnswer:
    """Parses an auditor's answer. With a `code`, an approval counts only if its line holds that code."""
    text = unwrapped(printable(text))
    parts = sections(_SNAKE_CASE.sub(r"\1 \2", text), _NAMES)

    def part(name: str) -> str:
        return "\n".join(each.text for each in parts if each.name == name)

    lines = [each.text.partition("\n")[0] for each in parts if each.name == "verdict"]
    said = {
        first_word(line, _VERDICTS) if code in line or first_word(line, _VERDICTS) == "veto" else "quoted"
        for line in lines or [text.strip().partition("\n")[0]]
    } - {"quoted"}
    requirements = filter(None, map(_requirement, _items(part("requirements"))))
    has_lists = part("requirements") or part("beyond_goal") or part("unrelated")
    return AuditAnswer(
        False if "veto" in said else True if said == {"approve"} else None,
        clip(part("advice") or ("" if has_lists else _beyond_verdict(text, said)), _KEPT),
        list(requirements)[:MOST_REQUIREMENTS],
        dict(filter(None, map(_contradiction, _items(part("contradictions"))))),
        clip(part("test_changes"), _KEPT),
        read_claims(part("claims"), "auditor")[0],
        [each for item in _items(part("beyond_goal")) for each in _defects(item)],
        dict(each for item in _items(part("unrelated")) for each in _unrelated(item)),
    )


def _beyond_verdict(text: str, said: set[str | None]) -> str:
    """Returns an answer that has no sections. Of an approval, the word itself is no advice."""
    lines = text.strip().split("\n")
    return "\n".join(line for line in lines if not (said == {"approve"} and _is_bare_approval(line))).strip()


def _is_bare_approval(line: str) -> bool:
    return bool(
        re.fullmatch(r"(?i)[\W_]*(verdict)?[\W_]*(approved?)?[\W_]*(\([0-9a-f]{6}\))?[\W_]*", line) and line
    )


def _items(text: str) -> list[str]:
    return [one_line(item, 2000) for item in (list_items(text) or text.splitlines())[: 2 * MOST_REQUIREMENTS]]


def _requirement(item: str) -> Requirement | None:
    if found := _STATUS_FIRST.fullmatch(item):
        text, *named = _TESTS_LABEL.split(found["rest"], maxsplit=1)
        tests = _tests_in(named[0]) if named else [t for t in _tests_in(text) if "test" in t.lower()]
    elif found := _STATUS_LAST.fullmatch(item):
        text, tests = found["text"], _tests_in(found["rest"])
    else:
        return None
    fields = {
        "text": one_line(text.strip(" .:|*_–—-"), 300),
        "status": found["status"].lower(),
        "tests": tests,
    }
    return Requirement.model_validate(fields) if fields["text"] else None


def _contradiction(item: str) -> tuple[str, str] | None:
    found = _TEST_ID.search(item)
    return (found[1] or found[2], one_line(item[found.end() :].lstrip(" :*_–—-"), 600)) if found else None


def _defects(item: str) -> list[tuple[str, str]]:
    if _NOTHING.match(item):
        return []
    subject, reason = _subject_and_reason(item)
    if tests := [test for test in _tests_in(subject) if _looks_like_a_test(test)]:
        return [(test, reason) for test in tests]
    # As under `## Requirements`, the tests may come last.
    text, tests = _TESTS_LABEL.split(item, maxsplit=1)[0], [t for t in _tests_in(item) if "::" in t]
    return [(test, one_line(text, 600)) for test in tests or [""]]


def _looks_like_a_test(name: str) -> bool:
    return re.search(r"(?i)::|test|spec", name) is not None


def _unrelated(item: str) -> list[tuple[str, str]]:
    subject, reason = _subject_and_reason(item)
    paths = re.findall(r"`([^`]+)`", subject) or [word.strip('*"(),') for word in subject.split()]
    # "None. The edit of `a.py` is needed" names a file too.
    is_named_first = re.match(r"[\W_]*`|[\W_]*[\w*-]*[./*][\w*]|\S+$", subject) and not _NOTHING.match(item)
    return [(_PLACE.sub("", path), reason) for path in paths if is_named_first]


def _subject_and_reason(item: str) -> tuple[str, str]:
    found = _SUBJECT.match(item)
    return (found["subject"], one_line(item[found.end() :], 600)) if found else (item, "")


def _tests_in(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _TEST_ID.findall(text)]
