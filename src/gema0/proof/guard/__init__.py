"""Rules that read new product code for signs of faked work. To add one, write its file and list it here."""

from gema0.proof.guard import (
    awareness,
    call_order,
    canned,
    clocks,
    doctests,
    equality,
    patching,
    peeking,
    silencing,
)

RULES = (
    equality.RULE,
    call_order.RULE,
    awareness.RULE,
    canned.RULE,
    peeking.RULE,
    clocks.RULE,
    patching.RULE,
    silencing.RULE,
    doctests.RULE,
)
