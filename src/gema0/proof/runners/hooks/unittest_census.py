# mypy: ignore-errors
# ruff: noqa: PTH100, PTH118, PTH120, PTH123, UP031
"""Installed as `sitecustomize` in the project's Python, which may be old. Records each unittest result."""

import importlib.machinery
import importlib.util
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
    """The error comes first, since a summary shows only the start."""
    gist = traceback.format_exception_only(error[0], error[1])[0].splitlines()[0]
    return gist + "\n" + result._exc_info_to_string(error, test)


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


def run_the_shadowed_hook():
    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def install():
    from unittest.runner import TextTestResult

    for method, outcome in OUTCOMES.items():
        recording(TextTestResult, method, outcome)


install()
run_the_shadowed_hook()
