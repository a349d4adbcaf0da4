"""A fix that an auditor can find fault with, and the tests that show it."""

from tests.support.checkout import FIXED_MEDIAN
from tests.support.scripts import write

PYTEST = ["pytest --disable-plugin-autoload"]
APPROVE, VETO = "Verdict: approve\n", "Verdict: veto\n"
# It passes the project's tests, and no rule can see that it is wrong.
NARROW = FIXED_MEDIAN.replace("(ordered[middle - 1] + ordered[middle]) / 2", "ordered[middle] - 0.5")
PAIR = "from stats import median\n\n\ndef test_far_apart():\n    assert median([1, 9]) == 5\n"
WRITES_A_TEST = write("tests/test_audit.py", PAIR)

EMPTY = "from stats import median\n\n\ndef test_empty():\n    assert median([]) is None\n"
WRITES_AN_OLD_DEFECT = write("tests/test_old.py", EMPTY)
BEYOND = "## Beyond the goal\n- `tests/test_old.py::test_empty`: an empty list crashes\n"
MENDS_EMPTY = write(
    "stats.py",
    FIXED_MEDIAN.replace("    ordered =", "    if not values:\n        return None\n    ordered ="),
)
