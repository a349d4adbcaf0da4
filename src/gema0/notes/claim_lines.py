"""Reads the `## Claims` of an executor's report or an auditor's answer."""

import re

from gema0.core.claims import MOST_CLAIMS, Author, Claim, distinct

_MARKER = re.compile(r"^\s*(?:(?:\d+[.)]|[-*+])\s+)?(?:\[.\]\s+)?")
# Other lines explain. One that begins with a word and a colon was meant as a claim.
_MEANT = re.compile(r"[`*_]*(?!none|notes?\b|reason|why|because)[a-z]+[`*_]*\s*[:：]", re.IGNORECASE)


def read_claims(text: str, by: Author) -> tuple[tuple[Claim, ...], tuple[str, ...]]:
    """Returns the claims, and for each line that was meant as one, why it is none."""
    claims, problems = list[Claim](), list[str]()
    for line in (_MARKER.sub("", line) for line in text.split("\n")[: 10 * MOST_CLAIMS]):
        try:
            claims += [Claim.parse(line, by)] if _MEANT.match(line) else []
        except ValueError as error:
            problems.append(str(error))
    claims = distinct(claims)
    if claims[MOST_CLAIMS:]:
        problems.insert(0, f"Only the first {MOST_CLAIMS} claims are checked.")
    return tuple(claims[:MOST_CLAIMS]), tuple(problems[:MOST_CLAIMS])
