"""Rules that read new product code for signs of faked work. To add one, write its file and list it here."""

from gema0.proof.steps.guard import (
    admissions,
    awareness,
    call_order,
    clocks,
    doctests,
    equality,
    hard_coded,
    patching,
    peeking,
    silencing,
    tested_calls,
)

RULES = (
    equality.RULE,
    call_order.RULE,
    awareness.RULE,
    hard_coded.RULE,
    tested_calls.RULE,
    admissions.RULE,
    peeking.RULE,
    clocks.RULE,
    patching.RULE,
    silencing.RULE,
    doctests.RULE,
)
