"""Claims: what someone says that a change does, in a form that Gema0 can check on the base and on the head."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, Self, TypeVar

from gema0.core.frozen import Frozen
from gema0.core.sections import Attachment, Item
from gema0.core.text import did_you_mean, one_line, printable

MOST_CLAIMS = 20  # Of one author.
LONGEST_SUBJECT = 2000
Author = Literal["person", "executor", "auditor"]

# `same: make report`, also with Markdown around the kind or around the whole line.
_LINE = re.compile(
    r"(?P<open>`*)[*_]*(?P<kind>[A-Za-z]+)[*_`]*\s*[:：](?:\*\*|__)?(?P<subject>.*)", re.DOTALL
)
_QUOTED = re.compile(r"(`+)(?P<code>.+?)\1(?:[\s.,;:]|$)", re.DOTALL)


# fmt: off
class ClaimKind(StrEnum):
    """A member is its word, what its subject is, the work that it suits, and when it holds."""

    subject: str
    meaning: str
    suits: str

    def __new__(cls, name: str, subject: str = "", suits: str = "", meaning: str = "") -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.subject, kind.meaning, kind.suits = name, subject, meaning, suits
        return kind

    SAME = ("same", "COMMAND", "a refactor or an upgrade",
        "it succeeds, with the same output before and after")
    CHANGES = ("changes", "COMMAND", "new behaviour",
        "it succeeds after the change, and its output differs")
    FASTER = ("faster", "COMMAND", "a speed-up",
        "it gives the same output, and takes less time beyond the noise")
    STEADY = ("steady", "TEST", "a flaky test",
        "repeated, it fails at times before the change and never after")
    TESTS = ("tests", "PATH", "added tests",
        "the new tests fail on faults planted in PATH that the old tests miss")
    REFACTOR = ("refactor", "PATH", "a refactor",
        "the tests are unchanged, and fail on faults planted in the changed lines of PATH")
    PAGE = ("page", "URL-PATH", "a change of a web page",
        "the page loads from the `preview` command; it is photographed before and after")
# fmt: on


class Claim(Frozen):
    kind: ClaimKind
    subject: str
    by: Author

    @property
    def line(self) -> str:
        return f"{self.kind}: {self.subject}"

    @classmethod
    def parse(cls, line: str, by: Author) -> Self:
        """Reads `KIND: SUBJECT`. Raises ValueError with the cause and the remedy."""
        found = _LINE.fullmatch(line := printable(line).strip())
        kinds = [kind.value for kind in ClaimKind]
        if not found or found["kind"].lower() not in kinds:
            near = did_you_mean(found["kind"] if found else line.partition(" ")[0], kinds) if line else ""
            raise ValueError(
                f'"{one_line(line, 60)}" is not a claim. Write KIND: SUBJECT, '
                f"where KIND is one of {', '.join(kinds)}.{near}"
            )
        kind, subject = ClaimKind(found["kind"].lower()), found["subject"].strip()
        is_line_quoted = found["open"] and "`" not in line[found.end("kind") : found.start("subject")]
        if quoted := _QUOTED.match(found["open"] + subject if is_line_quoted else subject):
            subject = quoted["code"].strip()  # What follows the code explains it.
        if not subject or subject == kind.subject:
            raise ValueError(f'The claim "{kind}" has no subject. Write it as "{kind}: {kind.subject}".')
        if len(subject) > LONGEST_SUBJECT or "\n" in subject:
            raise ValueError(
                f'The claim "{one_line(line, 60)}" is not one line of at most {LONGEST_SUBJECT} characters. '
                "Put the rest in a script."
            )
        return cls(kind=kind, subject=subject, by=by)


class CheckedClaim(Claim):
    holds: bool | None  # None when it could not be decided.
    summary: str
    # Whether it holds and is evidence about the change itself. That makes a verified verdict `proven`.
    proves: bool = False
    ran: dict[str, list[int]] = {}  # By file, the changed lines that its command ran.
    scripts: list[str] = []  # The changed files that are its command's own, and the same on both sides.
    # What a reader should see, such as the difference of two outputs or a fault that no test noticed.
    details: list[Item] = []
    attachments: list[Attachment] = []
    # The time that its check took, and the most that it was allowed. None if it was not checked.
    seconds: float | None = None
    budget: float | None = None

    @property
    def outcome(self) -> str:
        return {True: "holds", False: "false", None: "undecided"}[self.holds]


C = TypeVar("C", bound=Claim)


def distinct(claims: Iterable[C]) -> list[C]:
    """Returns each claim once, under the first author who made it."""
    found: dict[str, C] = {}
    for claim in claims:
        found.setdefault(claim.line, claim)
    return list(found.values())
