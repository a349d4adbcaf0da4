"""Reads what an auditor answered. Nothing here is evidence until Gema0 has checked it."""

import re
from dataclasses import dataclass

from gema0.core.claims import Claim
from gema0.core.text import clip, one_line, printable
from gema0.core.verdict import Requirement
from gema0.notes.claim_lines import read_claims
from gema0.notes.sections import first_word, list_items, sections, unwrapped

MOST_REQUIREMENTS = 50
_KEPT, _MOST_ITEMS = 6000, 100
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
    # `_with_known_headings` writes these. In a sentence, their words begin no section.
    "list beyond goal": "beyond_goal",
    "list unrelated": "unrelated",
}
_STATUS = r"(?P<status>untested|tested|missing)"
_STATUS_FIRST = re.compile(
    rf"[\W_]*{_STATUS}[*_`\])]*\s*(?:[:|–—-]|(?<=[\])]))[*_]*(?P<rest>.*)", re.IGNORECASE
)
_STATUS_LAST = re.compile(rf"(?P<text>.*)[:|–—(\[-][\s*_`]*{_STATUS}\b[*_`\])]*(?P<rest>.*)", re.IGNORECASE)
_TESTS_LABEL = re.compile(r"[\s(*_]*\bTests?:[*_]*", re.IGNORECASE)
_TEST_ID = re.compile(r"`([^`]+)`|([\w./-]+::[^\s,;`)]*[\w\]]|\b[Tt]est_?[A-Z0-9_a-z]*[_A-Z]\w+)")
_TEST_NAME = re.compile(r"::|(^|/)[Tt]ests?[_/A-Z]|[_.-](test|spec)s?\.\w+$|Tests?\.\w+$")
_HEADING = re.compile(r"(?m)^(?:#+ .{0,80}|[*_]*\w[\w ()-]{0,60}:?[*_]*:?)[ \t]*$")
_LISTS = {
    "## List beyond goal": re.compile(r"(?i)[\W\d]*(\w+ )?beyond[ _](the )?goal\b(?! \w)"),
    "## List unrelated": re.compile(r"(?i)[\W\d]*unrelated([ _](change|file|edit)s?)?\b(?! \w)"),
}
# What an item is about stands before the first colon or dash that is outside backticks.
_SUBJECT = re.compile(r"(?P<subject>(?:`[^`]+`|[^`])*?)(?:[*_]*:[*_]*(?:\s|$)|\s[–—-]\s|$)")
_PLACE = re.compile(r"(?:::.*|:L?\d[\d, L-]*|#L\d.*)$")
_NOTHING = re.compile(
    r"(?i)[\s(*_]*(none|nothing|n/a|no (\w+ ){0,2}(defect|issue|problem|bug|change|file|edit)s?)\b|\W*(no)?\W*$"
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
    parts = sections(_with_known_headings(text), _NAMES)

    def part(name: str) -> str:
        return "\n".join(each.text for each in parts if each.name == name)

    lines = [each.text.partition("\n")[0] for each in parts if each.name == "verdict"]
    said = {
        first_word(line, _VERDICTS) if code in line or first_word(line, _VERDICTS) == "veto" else "quoted"
        for line in lines or [text.strip().partition("\n")[0]]
    } - {"quoted"}
    requirements = filter(None, map(_requirement, _items(part("requirements"))))
    has_lists = part("requirements") or part("beyond_goal") or part("unrelated")
    prose = _without_bare_verdict(part("verdict") if has_lists else text) if lines or not has_lists else ""
    return AuditAnswer(
        False if "veto" in said else True if said == {"approve"} else None,
        clip(part("advice") or prose, _KEPT),
        list(requirements)[:MOST_REQUIREMENTS],
        dict(filter(None, map(_contradiction, _items(part("contradictions"))))),
        clip(part("test_changes"), _KEPT),
        read_claims(part("claims"), "auditor")[0],
        [each for item in _items(_to_next_heading(part("beyond_goal"))) for each in _defects(item)],
        dict(
            each
            for item in list_items(_to_next_heading(part("unrelated")))[:_MOST_ITEMS]
            for each in _unrelated(item)
        ),
    )


def _with_known_headings(text: str) -> str:
    def known(line: re.Match[str]) -> str:
        return next((heading for heading, words in _LISTS.items() if words.match(line[0])), line[0])

    return _HEADING.sub(known, text.replace("contradicts_goal", "contradicts goal"))


def _to_next_heading(text: str) -> str:
    """Returns a list without the sections of other names that follow it."""
    return re.split(r"(?m)^(?:#+ |\*\*[\w ]+:?\*\*:?$)", text, maxsplit=1)[0]


def _without_bare_verdict(text: str) -> str:
    bare = rf"(?i)[\W_]*(verdict)?[\W_]*({'|'.join(_VERDICTS)})?[\W_]*(\([0-9a-f]{{6}}\))?[\W_]*"
    lines = text.strip().split("\n")
    return "\n".join(line for line in lines if not (0 < len(line) < 60 and re.fullmatch(bare, line))).strip()


def _items(text: str) -> list[str]:
    return [one_line(item, 2000) for item in (list_items(text) or text.splitlines())[:_MOST_ITEMS]]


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
    subject, reason = _subject_and_reason(item)
    if tests := _named_tests(subject):
        # In "An empty list crashes (`test_empty`)", the subject is the whole sentence.
        return [
            (test, reason or ("" if subject.startswith(("`", "*")) else one_line(item, 600)))
            for test in tests
        ]
    # As under `## Requirements`, the tests may come last.
    tests = _named_tests(item) or [""] * (not _NOTHING.match(item))
    return [(test, one_line(_TESTS_LABEL.split(item, maxsplit=1)[0], 600)) for test in tests]


def _named_tests(text: str) -> list[str]:
    """Returns the tests that are named, or else the files of tests."""
    names = [name.removeprefix("::") for name in _tests_in(text) if _TEST_NAME.search(name)]
    return [name for name in names if "::" in name or not re.search(r"\.\w+$", name)] or names


def _unrelated(item: str) -> list[tuple[str, str]]:
    subject, reason = _subject_and_reason(item := one_line(item, 2000))
    if _NOTHING.match(item) or (reason and re.match(r"(?i)\W*(none|nothing|n/a)\b[.,;]", f"{reason}.")):
        return []
    paths = re.findall(r"`([^`]+)`", subject)
    if not paths:
        paths = [word.strip('*"(),') for word in subject.split()]
    elif not reason and re.search(r"\w", re.sub(r"`[^`]+`|\band\b", "", subject)):
        paths, reason = paths[:1], item  # A sentence may go on to other files.
    return [(_PLACE.sub("", path), reason) for path in paths]


def _subject_and_reason(item: str) -> tuple[str, str]:
    found = _SUBJECT.match(item)
    return (found["subject"], one_line(item[found.end() :], 600)) if found else (item, "")


def _tests_in(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _TEST_ID.findall(text)]
