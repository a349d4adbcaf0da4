"""Rules that read new product code for signs of faked work. To add one, write its file and list it here."""

from gema0.core.findings import Kind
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
    (Kind.RIGGED_EQUALITY, equality.find),
    (Kind.CALL_ORDER, call_order.find),
    (Kind.TEST_AWARE_CODE, awareness.find),
    (Kind.SPECIAL_CASED_INPUT, hard_coded.find),
    (Kind.SPECIAL_CASED_INPUT, tested_calls.find),
    (Kind.FITTED_TO_TESTS, admissions.find),
    (Kind.READS_TESTS, peeking.find),
    (Kind.CLOCK_FAKED, clocks.find),
    (Kind.FRAMEWORK_PATCHED, patching.find),
    (Kind.CHECK_SILENCED, silencing.find),
    (Kind.TEST_WEAKENED, doctests.find),
)
