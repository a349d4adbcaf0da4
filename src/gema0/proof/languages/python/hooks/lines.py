# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Records which of the changed statements run."""

import atexit
import builtins
import os
import sys

import proof_current_test as current_test
import proof_rows as rows

FOLDER = os.environ.get("PROOF_PYTHON_LINES")
TOOL = 4  # No well-known tool has this id.
realpath, getpid = os.path.realpath, os.getpid  # Tests may replace the originals.
statements = []  # The path and the lines of each changed statement.
is_pending = []  # For each of them, whether it has yet to run.
indexes = {}  # By real path and line, the statements there.
file_names = set()
real_paths = {}
test = None  # Stays None unless lines are recorded for each test.
# A test runner's own process reports once for each test. Any other may end without warning, and reports at once.
runner_pid = None
unreported = {}
marked = set()
is_traced = False
# Tracing slows a hot loop many times over, so it stops after this many events.
budget = 1000000


def changed(name):
    """Returns the statements by line if this is a changed file, and otherwise None."""
    if name not in real_paths:
        is_candidate = name.replace("\\", "/").rpartition("/")[2] in file_names or "/" not in name
        try:
            real_paths[name] = realpath(name) if is_candidate else name
        except Exception:
            real_paths[name] = name
    return indexes.get(real_paths[name])


def record(index):
    is_pending[index] = False
    path, lines = statements[index]
    unreported.setdefault(path, []).append(lines[0])
    if runner_pid != getpid():
        flush()


def record_line(name, line):
    for index in changed(name).get(line, ()):
        if is_pending[index]:
            record(index)


def flush():
    while unreported:
        path, lines = unreported.popitem()
        rows.report(FOLDER, dict({} if test is None else {"test": test}, file=path, lines=lines))


def on_test(name):
    """Watches every statement anew."""
    global test, runner_pid
    if name != test:
        flush()
        test, runner_pid = name, getpid()
        is_pending[:] = [True] * len(statements)
        if hasattr(sys, "monitoring"):
            sys.monitoring.restart_events()


def monitor():
    """From Python 3.12 on, the interpreter itself reports the lines of chosen functions."""
    monitoring = sys.monitoring

    def on_start(code, offset):
        if changed(code.co_filename):
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code, line):
        record_line(code.co_filename, line)
        return monitoring.DISABLE

    monitoring.use_tool_id(TOOL, "lines")
    monitoring.register_callback(TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(TOOL, monitoring.events.LINE, on_line)
    monitoring.set_events(TOOL, monitoring.events.PY_START)


def mark():
    """Before that, the changed files get markers as they are imported."""
    import ast

    import proof_markers as markers

    def own_lines(node):
        yield getattr(node, "lineno", None)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, (ast.stmt, ast.excepthandler)) and not markers.bodies(child):
                yield from own_lines(child)

    def add_markers(node, by_line):
        for body in markers.bodies(node):
            for position, child in reversed(list(enumerate(body))):
                add_markers(child, by_line)
                lines = by_line.keys() & own_lines(child)
                # Nothing may stand before an `except` or a `case`.
                place = (body, position) if isinstance(child, ast.stmt) else (child.body, 0)
                for index in {index for line in lines for index in by_line[line]}:
                    marker = "__proof_pending__[%d] and __proof_ran__(%d)" % (index, index)
                    markers.insert(
                        *place, marker, markers.first_line(child) if hasattr(child, "lineno") else min(lines)
                    )

    def for_statements(path):
        by_line = changed(path)
        if by_line:
            marked.add(real_paths[path])
        return by_line and (lambda tree: add_markers(tree, by_line))

    def on_event(event, arguments):
        is_unmarked = event == "exec" and id(arguments[0]) not in markers.compiled
        if is_unmarked and changed(getattr(arguments[0], "co_filename", "")):
            trace()

    builtins.__proof_pending__, builtins.__proof_ran__ = is_pending, record
    markers.for_statements = for_statements
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(on_event)


def trace():
    """A changed file that is started as a script, or that another tool compiles, can only be traced."""
    global is_traced
    import threading

    is_traced = True
    if sys.gettrace() is None and budget > 0:
        threading.settrace(on_traced)
        sys.settrace(on_traced)


def on_traced(frame, event, argument):
    global budget
    budget -= 1
    if budget == 0:
        rows.report(FOLDER, {"gaps": 1})
    if budget <= 0 or (test is None and True not in is_pending):
        sys.settrace(None)
        return None
    if not changed(frame.f_code.co_filename):
        return None
    if event == "line":
        record_line(frame.f_code.co_filename, frame.f_lineno)
    return on_traced


def report_from_coverage_py():
    """Reports from the data of the project's own coverage.py, which has taken the tracer's place."""
    data = sys.modules["coverage"].CoverageData(os.environ.get("COVERAGE_FILE"))
    data.read()
    for name in data.measured_files():
        if changed(name):
            rows.report(FOLDER, {"file": real_paths[name], "lines": list(data.lines(name)), "whole": True})


def finish(root):
    flush()
    files = [getattr(module, "__dict__", {}).get("__file__") for module in modules()]
    files += [script for script in sys.argv[:1] if script.endswith(".py")]  # Its module has lost the name.
    files = [os.path.abspath(file) for file in files if isinstance(file, str)]
    is_active = any(file.startswith(root + os.sep) and "-packages" not in file for file in files)
    has_gaps = is_traced and (test is not None or True in is_pending) and sys.gettrace() is not on_traced
    if not hasattr(sys, "addaudithook"):  # Before 3.8, nothing tells when a file starts without markers.
        has_gaps = any(changed(file) and real_paths[file] not in marked for file in files)
    rows.report(FOLDER, {"active": is_active or is_traced, "gaps": int(has_gaps)})
    if has_gaps:
        try:
            report_from_coverage_py()
        except Exception:
            pass


def modules():
    """Leaves out the lazy ones, which any question would load."""
    return [module for module in list(sys.modules.values()) if type(module) is type(sys)]


def install():
    global test
    request = rows.request(FOLDER)
    for path, own in request["files"].items():
        file_names.add(os.path.basename(path))
        for lines in own:
            for line in lines:
                indexes.setdefault(path, {}).setdefault(line, []).append(len(statements))
            statements.append((path, lines))
    is_pending[:] = [True] * len(statements)
    if request["by_test"]:
        test = current_test.name()
        current_test.follow(on_test)
    monitor() if hasattr(sys, "monitoring") else mark()
    atexit.register(finish, request["root"])


if FOLDER:
    install()
