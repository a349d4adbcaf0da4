# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Records each unittest result."""

import json
import os
import sys
import traceback
from time import monotonic

HERE = os.path.dirname(os.path.abspath(__file__))
OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
began = monotonic()


def locate(test):
    kind = type(test)
    if kind.__name__ in ("_FailedTest", "ModuleSkipped"):
        module = test._testMethodName.replace(".", os.sep) + ".py"
        found = (os.path.join(root, module) for root in sys.path)
        return next(filter(os.path.exists, found), module), []
    if kind.__name__ == "_ErrorHolder":  # setUpClass or setUpModule
        dotted = test.description.partition("(")[2].rstrip(")")
        module = sys.modules.get(dotted) or sys.modules.get(dotted.rpartition(".")[0])
        return getattr(module, "__file__", ""), []
    if hasattr(test, "_dt_test"):
        return test._dt_test.filename, [test._dt_test.name]
    test = getattr(test, "test_case", test)
    module = sys.modules.get(type(test).__module__)
    return getattr(module, "__file__", ""), [type(test).__name__, getattr(test, "_testMethodName", "")]


def explain(result, test, error):
    """Returns a failure's text with the error first, since a summary shows only the start."""
    summary = traceback.format_exception_only(error[0], error[1])[0].splitlines()[0]
    return summary + "\n" + result._exc_info_to_string(error, test)


def recording(result_class, method, outcome):
    original = getattr(result_class, method)

    def record(self, test, *details):
        if method != "addSubTest" or details[-1] is not None:
            file, names = locate(test)
            has_error = outcome == "failed" and details
            message = explain(self, test, details[-1]) if has_error else ""
            row = {"file": os.path.abspath(file or os.sep), "names": names, "outcome": outcome}
            with open(os.path.join(HERE, "%d.jsonl" % os.getpid()), "a") as report:
                report.write(json.dumps(dict(row, message=message, seconds=monotonic() - began)) + "\n")
        return original(self, test, *details)

    setattr(result_class, method, record)


def selecting(suite_class, selected, skipped):
    """Leaves the others out as a suite is about to run, so that their classes are not even set up."""
    original = suite_class.run

    def is_selected(test):
        if isinstance(test, suite_class):
            return True
        file, names = locate(test)
        file = os.path.realpath(file)
        return file not in skipped and (
            not selected or not names or names[-1] in selected or file in selected
        )

    def run(self, result, *arguments, **options):
        tests = [test for test in self._tests if test is not None]
        self._tests = list(filter(is_selected, tests))
        if skipped and len(self._tests) < len(tests) and getattr(result, "skipped", None) == []:
            result.skipped.append((tests[0], "not affected"))  # A run with no test at all would fail.
        return original(self, result, *arguments, **options)

    suite_class.run = run


def announcing(result_class):
    """Times the running test, and names it for the hooks that record lines and end a hang."""
    start, stop = result_class.startTest, result_class.stopTest
    is_followed = os.environ.get("PROOF_PYTHON_LINES") or os.environ.get("PROOF_TEST_TIMEOUT")

    def start_test(self, test):
        global began
        began = monotonic()
        if is_followed:
            file, names = locate(test)
            os.environ["PROOF_CURRENT_TEST"] = "::".join([file or "", *names])
        return start(self, test)

    def stop_test(self, test):
        if is_followed:
            os.environ["PROOF_CURRENT_TEST"] = ""
        return stop(self, test)

    result_class.startTest, result_class.stopTest = start_test, stop_test


def naming_owners(suite_class, uses):
    """Names the test file before its module and its classes are set up."""
    set_up = suite_class._handleModuleFixture

    def set_up_module(self, test, result):
        if not is_nested():
            uses.enter(os.path.abspath(locate(test)[0] or os.sep))
        return set_up(self, test, result)

    suite_class._handleModuleFixture = set_up_module


def is_nested():
    """True for a suite that another runner's test has started."""
    return "PYTEST_CURRENT_TEST" in os.environ


def install():
    from unittest.runner import TextTestResult
    from unittest.suite import TestSuite

    import proof_rows as rows

    for method, outcome in OUTCOMES.items():
        recording(TextTestResult, method, outcome)
    announcing(TextTestResult)
    selected = set(filter(None, os.environ.get("PROOF_UNITTESTS", "").split("\n")))
    skipped = set(rows.request(HERE)["skipped"])
    if selected or skipped:
        selecting(TestSuite, selected, skipped)
    if "_proof_uses" in sys.modules:
        naming_owners(TestSuite, sys.modules["_proof_uses"])


install()
