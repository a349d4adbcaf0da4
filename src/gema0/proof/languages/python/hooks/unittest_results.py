# mypy: ignore-errors
# ruff: noqa: PTH100, PTH118, PTH120, PTH123, UP031
"""Runs in the project's Python, which may be old. Records each unittest result."""

import json
import os
import sys
import traceback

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
                report.write(json.dumps(dict(row, message=message)) + "\n")
        return original(self, test, *details)

    setattr(result_class, method, record)


def selecting(suite_class, selected):
    """Leaves the others out as a suite is about to run, so that their classes are not even set up."""
    original = suite_class.run

    def is_selected(test):
        if isinstance(test, suite_class):
            return True
        file, names = locate(test)
        return not names or names[-1] in selected or os.path.realpath(file) in selected

    def run(self, *arguments, **options):
        self._tests = [test for test in self._tests if test is not None and is_selected(test)]
        return original(self, *arguments, **options)

    suite_class.run = run


def announcing(result_class):
    """Names the running test for the hooks that record lines and end a hang."""
    start, stop = result_class.startTest, result_class.stopTest

    def start_test(self, test):
        file, names = locate(test)
        os.environ["PROOF_CURRENT_TEST"] = "::".join([file or "", *names])
        return start(self, test)

    def stop_test(self, test):
        os.environ["PROOF_CURRENT_TEST"] = ""
        return stop(self, test)

    result_class.startTest, result_class.stopTest = start_test, stop_test


def install():
    from unittest.runner import TextTestResult
    from unittest.suite import TestSuite

    for method, outcome in OUTCOMES.items():
        recording(TextTestResult, method, outcome)
    if os.environ.get("PROOF_PYTHON_LINES") or os.environ.get("PROOF_TEST_TIMEOUT"):
        announcing(TextTestResult)
    if os.environ.get("PROOF_UNITTESTS"):
        selecting(TestSuite, set(os.environ["PROOF_UNITTESTS"].split("\n")))


install()
