# mypy: ignore-errors
"""Runs in the project's Python, from 3.8 on. Records what each test file and module imports, calls, opens and starts.

The nodes are those of `runners/use_graph.py`, with absolute paths.
"""

import atexit
import builtins
import os
import sys
from importlib import _bootstrap
from stat import S_ISREG

import proof_rows as rows

FOLDER = os.environ.get("PROOF_PYTHON_USES") if hasattr(sys, "addaudithook") else None
VARIABLE, EVERY_TEST = "PROOF_TEST_FILE", ""
TOOL = 3  # No well-known tool has this id.
getcwd, getpid, stat = os.getcwd, os.getpid, os.stat  # Tests may replace the originals.
# A process that a test runner has started works for one test file, or for all.
parent = os.environ.get(VARIABLE)
# A pool's worker may go on to serve other tests.
is_worker = any("multiprocessing" in word or "process-name" in word for word in getattr(sys, "argv", ()))
owners = [
    EVERY_TEST if is_worker else parent or EVERY_TEST
]  # Above the test file stand the modules that are being imported.
runner_pid = None
is_running_tests = False
known, unreported, written = set(), {}, set()
# What the present owner has done so far, so that only the first time costs anything.
imported, called, disarmed = set(), set(), []


def in_project(name):
    """Returns the absolute path of one of the project's own files, and otherwise None."""
    if isinstance(name, int) or name is None:
        return None
    path = name if type(name) is str else os.fsdecode(name)
    if not (path.startswith((os.sep, "<")) or path[1:2] == ":"):
        path = getcwd() + os.sep + path
    is_own = (path + os.sep).startswith(ROOT) and "-packages" not in path and "__pycache__" not in path
    return path if is_own else None


def use(node, owner=None):
    owner = owners[-1] if owner is None else owner
    if (owner, node) not in known:
        known.add((owner, node))
        unreported.setdefault(owner, []).append(node)
        if runner_pid != getpid():
            flush()


def flush():
    """A process that runs no test and serves none, such as a linter's, reports nothing."""
    while unreported and (parent is not None or runner_pid):
        owner, nodes = unreported.popitem()
        rows.report(FOLDER, {"owner": owner, "uses": nodes})


def set_owners(new):
    owners[:] = new
    imported.clear()
    called.clear()
    while disarmed:
        sys.monitoring.set_local_events(TOOL, disarmed.pop(), sys.monitoring.events.PY_START)


def enter(file, is_running=True):
    """A test runner calls this as it turns to a test file, or with None to what all tests share."""
    global runner_pid, is_running_tests
    owner = EVERY_TEST if file is None else "test:" + file
    if FOLDER and not parent:
        runner_pid, is_running_tests = runner_pid or getpid(), is_running
        if owners != [owner] or os.environ.get(VARIABLE) != owner:
            flush()
            set_owners([owner])
            os.environ[VARIABLE] = owner
            if file:
                use(file)


def on_call(node):
    called.add(node)
    use(node)
    # Its result may be kept, as in a singleton, for tests that never call it.
    use(node, node.partition("::")[0])


def on_start(code, offset):
    sys.monitoring.set_local_events(TOOL, code, 0)
    disarmed.append(code)
    on_call("%s::%s" % (in_project(code.co_filename), code.co_qualname.partition(".<locals>")[0]))


def monitor(code):
    for inner in code.co_consts:
        if type(inner) is type(code):
            if inner.co_flags & 1:  # A function, and not the body of a class.
                sys.monitoring.set_local_events(TOOL, inner, sys.monitoring.events.PY_START)
            monitor(inner)


def mark():
    import ast

    import proof_markers as markers

    def add_markers(node, prefix, outermost=None):
        for child in [child for body in markers.bodies(node) for child in body]:
            is_function = isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef))
            name = outermost or (prefix + child.name if is_function else None)
            add_markers(child, prefix + child.name + "." if isinstance(child, ast.ClassDef) else prefix, name)
            if is_function:
                marker = "%r in __proof_called__ or __proof_call__(%r)" % (name, name)
                first = child.body[1 if len(child.body) > 1 and ast.get_docstring(child) else 0]
                markers.insert(child.body, 0, marker, markers.first_line(first))

    builtins.__proof_called__, builtins.__proof_call__ = called, on_call
    markers.for_functions = lambda path: in_project(path) and (lambda tree: add_markers(tree, path + "::"))
    return markers.compiled


def on_exec(code):
    path = in_project(code.co_filename)
    if path:
        if owners[-1] != path:
            use(path, EVERY_TEST if path.endswith(os.sep + "conftest.py") and not parent else None)
        if hasattr(sys, "monitoring"):
            monitor(code)
        elif id(code) not in MARKED:
            use(path + "::*", path)


def on_open(name, mode, flags):
    path = in_project(name)
    if not path or path == owners[-1] or path in written:
        return
    if flags & (os.O_WRONLY | os.O_TRUNC):
        written.add(path)
    elif S_ISREG(stat(path).st_mode) and not is_import(caller(2)):
        use(path + "::*")


def on_listing(name):
    path = in_project("." if name is None else name)
    if path and owners[-1] and not is_import(caller(2)):
        use(path + os.sep)


def is_import(frame):
    return frame.f_code.co_filename.startswith("<frozen importlib")


def on_new_code(bytecode, name, *_):
    """A function whose code has been rebuilt is no longer monitored."""
    path = hasattr(sys, "monitoring") and in_project(name)
    if path:
        use(path + "::*", path)


def on_process(*_):
    """A process that does not answer with `joined` may have read anything."""
    frame = caller(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "subprocess", "os"):
        frame = frame.f_back
    if frame.f_globals.get("__name__") not in (
        "platform",
        "ctypes.util",
        "uuid",
    ):  # They ask about the machine.
        starts.append(os.environ.get(VARIABLE, EVERY_TEST))
        if parent is not None or runner_pid:
            report_starts()


def on_spawn(*_):
    if caller(2).f_globals.get("__name__") != "subprocess":
        on_process()


def report_starts():
    while starts:
        rows.report(FOLDER, {"started": starts.pop()})


starts, caller = [], sys._getframe
HANDLERS = {
    "exec": on_exec,
    "open": on_open,
    "os.listdir": on_listing,
    "os.scandir": on_listing,
    "code.__new__": on_new_code,
    "subprocess.Popen": on_process,
    "os.system": on_process,
    "os.exec": on_process,
    "os.spawn": on_process,
    "os.posix_spawn": on_spawn,
}


def on_event(event, arguments):
    if event in HANDLERS:
        try:
            HANDLERS[event](*arguments)
        except Exception:
            pass


def use_module(name):
    """Records a module that may have been loaded long ago, with the packages around it."""
    while name:
        module = sys.modules.get(name)
        try:
            path = in_project(object.__getattribute__(module, "__dict__").get("__file__"))
        except Exception:
            path = None
        if path:
            use(path)
        name = name.rpartition(".")[0]


def follow_imports():
    import_statement, import_by_name, load = (
        builtins.__import__,
        _bootstrap._gcd_import,
        _bootstrap._load_unlocked,
    )

    def on_import(name, globals=None, locals=None, fromlist=(), level=0):
        module = import_statement(name, globals, locals, fromlist, level)
        key = (name, id(module), tuple(fromlist) if fromlist else ())
        if key not in imported:
            imported.add(key)
            whole = str(getattr(module, "__name__", name)) if level else name
            names = getattr(module, "__all__", ()) if key[2] == ("*",) else key[2]
            for each in [whole] + ["%s.%s" % (whole, part) for part in names]:
                use_module(each)
        return module

    def on_import_by_name(name, package=None, level=0):
        module = import_by_name(name, package, level)
        use_module(_bootstrap._resolve_name(name, package, level) if level else name)
        return module

    def on_load(spec):
        path = in_project(spec.origin) if getattr(spec, "has_location", False) else None
        if not path:
            return load(spec)
        asker = caller(1)
        while asker.f_back and asker.f_code.co_filename.startswith("<frozen importlib"):
            asker = asker.f_back
        use(path)
        if (
            is_running_tests
        ):  # Whatever loads it for one test, such as a table of routes, may keep it for later ones.
            use(path, in_project(asker.f_code.co_filename) or EVERY_TEST)
        set_owners([*owners, path])
        try:
            return load(spec)
        finally:
            set_owners([owner for owner in owners if owner != path])

    # Warnings and tracebacks leave out the frames of Python's own import system.
    for wrapper in (on_import, on_import_by_name, on_load):
        wrapper.__code__ = wrapper.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    builtins.__import__, _bootstrap._gcd_import, _bootstrap._load_unlocked = (
        on_import,
        on_import_by_name,
        on_load,
    )


def finish():
    for name in (
        list(sys.modules) if "numba" in sys.modules else ()
    ):  # What it compiles makes no call that is seen.
        path = in_project(getattr(sys.modules[name], "__dict__", {}).get("__file__"))
        if path:
            use(path + "::*", path)
    if parent is not None or runner_pid:
        report_starts()
    flush()


if FOLDER:
    REQUEST = rows.request(FOLDER)
    ROOT, MARKED = REQUEST["root"] + os.sep, {}
    if hasattr(sys, "monitoring"):
        sys.monitoring.use_tool_id(TOOL, "uses")
        sys.monitoring.register_callback(TOOL, sys.monitoring.events.PY_START, on_start)
    elif REQUEST["marks_functions"]:
        MARKED = mark()
    if parent is not None:
        rows.report(FOLDER, {"joined": parent})
    if not parent:  # All that a test's own process loads is that test's.
        follow_imports()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: set_owners([EVERY_TEST]))
    sys.addaudithook(on_event)
    atexit.register(finish)
