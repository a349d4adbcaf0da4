# mypy: ignore-errors
# ruff: noqa: PTH118, PTH123, SIM105, UP031
"""Runs in the project's Python, which may be old. Records which of the changed statements run."""

import atexit
import dis
import json
import os
import sys
import threading

FOLDER = os.environ.get("PROOF_PYTHON_LINES")
# Tests may replace the originals.
dumps, realpath, getpid = json.dumps, os.path.realpath, os.getpid
open_file, write, close = os.open, os.write, os.close
# Tracing slows a hot loop many times over, so it stops after this many lines.
budget = 3000000
pending = {}  # By real path and line, the lines of each statement that has not run yet.
by_name = {}
lines_of = {}
statements_of = {}
# pytest and the hook for unittest name the running test in these, which a child process inherits.
TEST_VARIABLES = ("PYTEST_CURRENT_TEST", "PROOF_CURRENT_TEST")
test = None  # Stays None unless lines are recorded for each test.
# A test runner's own process reports once for each test. Any other may end without warning, and reports at once.
runner_pid = None
unreported = {}


def report(row):
    try:
        file = open_file("%s/%d.jsonl" % (FOLDER, getpid()), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        write(file, (dumps(row) + "\n").encode())
        close(file)
    except Exception:
        pass


def lookup(name):
    try:
        path = realpath(name)
    except Exception:
        path = name
    by_name[name] = path, pending.get(path)
    return by_name[name]


def record(name, line):
    path, lines = by_name.get(name) or lookup(name)
    if lines and line in lines:
        for own in lines.get(line, ()):
            lines.pop(own, None)
        if test is None:
            report({"file": path, "lines": [line]})
        else:
            unreported.setdefault(path, []).append(line)
            if runner_pid != getpid():
                report_test()
        return True
    return False


def report_test():
    while unreported:
        path, lines = unreported.popitem()
        report({"file": path, "lines": lines, "test": test})


def watch_all():
    for path, statements in statements_of.items():
        pending.setdefault(path, {}).update(statements)


def follow_tests():
    """Watches every statement anew whenever another test starts."""
    global test
    test = os.environ.get(TEST_VARIABLES[0]) or os.environ.get(TEST_VARIABLES[1], "")
    set_variable = type(os.environ).__setitem__

    def on_set(self, name, value):
        global test, runner_pid
        set_variable(self, name, value)
        if name in TEST_VARIABLES and value != test:
            report_test()
            test, runner_pid = value, getpid()
            watch_all()
            if hasattr(sys, "monitoring"):
                sys.monitoring.restart_events()

    type(os.environ).__setitem__ = on_set


def on_call(frame, event, argument):
    code = frame.f_code
    lines = (by_name.get(code.co_filename) or lookup(code.co_filename))[1]
    if not lines:
        return None
    if code not in lines_of:
        lines_of[code] = {line for _, line in dis.findlinestarts(code)}
    return None if lines_of[code].isdisjoint(lines) else on_line


def on_line(frame, event, argument):
    global budget
    budget -= 1
    if event == "line" and record(frame.f_code.co_filename, frame.f_lineno):
        if test is None and not any(pending.values()) and sys.gettrace() is on_call:
            sys.settrace(None)
            threading.settrace(None)
        elif lines_of[frame.f_code].isdisjoint(by_name[frame.f_code.co_filename][1]):
            frame.f_trace = None
            return None
    if budget == 0:
        report({"gaps": 1})
    if budget <= 0:
        frame.f_trace = None
        return None
    return on_line


def on_monitored_line(code, line):
    record(code.co_filename, line)
    return sys.monitoring.DISABLE


def report_from_coverage_py():
    """Reports from the data of the project's own coverage.py, which has replaced this tracer."""
    data = sys.modules["coverage"].CoverageData(os.environ.get("COVERAGE_FILE"))
    data.read()
    for name in data.measured_files():
        if realpath(name) in pending:
            report({"file": realpath(name), "lines": list(data.lines(name)), "whole": True})


def finish(root, is_traced):
    report_test()
    is_needed = test is not None or any(pending.values())
    was_replaced = is_traced and is_needed and sys.gettrace() is not on_call
    inside = (name for name, (path, _) in list(by_name.items()) if path.startswith(root + os.sep))
    is_active = any(name.endswith(".py") and "-packages" not in name for name in inside)
    report({"active": is_active, "gaps": int(was_replaced)})
    if was_replaced:
        try:
            report_from_coverage_py()
        except Exception:
            pass


def install():
    with open(os.path.join(FOLDER, "request.json")) as file:
        request = json.load(file)
    for path, statements in request["files"].items():
        statements_of[path] = {line: statement for statement in statements for line in statement}
    watch_all()
    if request["by_test"]:
        follow_tests()
    monitoring = getattr(sys, "monitoring", None)
    if monitoring:
        tool = 4  # No well-known tool has this id.
        monitoring.use_tool_id(tool, "results")
        monitoring.register_callback(tool, monitoring.events.LINE, on_monitored_line)
        monitoring.set_events(tool, monitoring.events.LINE)
    else:
        threading.settrace(on_call)
        sys.settrace(on_call)
    atexit.register(finish, request["root"], not monitoring)


if FOLDER:
    install()
