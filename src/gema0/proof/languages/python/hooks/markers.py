# mypy: ignore-errors
"""Runs in a project's Python before 3.12, where tracing slows every call. Compiles markers into chosen files.

A marker is a statement that reports once that it was reached. The files and their usual bytecode stay as they are.
"""

import ast
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source

# Each takes a file's path. It returns None, or a function that adds its markers to the file's syntax tree.
for_statements = for_functions = lambda path: None
compiled = {}  # By its id, the code of each module that has markers.
_BODIES = ("body", "orelse", "finalbody", "handlers", "cases")
_get_code, _source_to_code = SourceFileLoader.get_code, SourceFileLoader.source_to_code


def bodies(node):
    return [getattr(node, name) for name in _BODIES if isinstance(getattr(node, name, None), list)]


def first_line(statement):
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])


def insert(body, index, expression, line):
    """Inserts a marker, after a docstring and any imports from __future__."""
    # Its names are gone while Python shuts down, and in a process that gets the function as a pickle.
    marker = ast.parse("try: %s\nexcept NameError: pass" % expression).body[0]
    for node in ast.walk(marker):
        if "lineno" in node._attributes:  # The others are shared by all syntax trees.
            node.lineno = node.end_lineno = line
            node.col_offset = node.end_col_offset = 0
    index = max(index, int(bool(body) and _is_docstring(body[0])))
    while index < len(body) and getattr(body[index], "module", None) == "__future__":
        index += 1
    body.insert(index, marker)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and type(node.value).__name__ in ("Str", "Constant")


def _marked(loader, path, markings):
    source = loader.get_data(path)
    if b"numba" in source:  # It compiles functions from their bytecode.
        return None
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    for add_markers in markings:
        add_markers(tree)
    return compile(tree, path, "exec", dont_inherit=True)


def _cached(loader, path, add_markers):
    """Keeps marked code beside Python's own, since markers of functions are the same in every run."""
    status, file = os.stat(path), cache_from_source(path, optimization="marked%d" % sys.flags.optimize)
    key = (path, status.st_mtime_ns, status.st_size)
    try:
        saved_key, code = marshal.loads(loader.get_data(file))
        if saved_key == key:
            return code
    except (OSError, ValueError, EOFError, TypeError):
        pass
    code = _marked(loader, path, [add_markers])
    _get_code(loader, loader.name)  # Runs without markers then find Python's own bytecode.
    loader.set_data(file, marshal.dumps((key, code)))
    return code


def get_code(loader, name):
    path, code = loader.get_filename(name), None
    # A loader that rewrites the source itself, as a type checker's does, keeps its way.
    if type(loader).source_to_code is _source_to_code:
        try:
            statements, functions = for_statements(path), for_functions(path)
            if statements:
                code = _marked(loader, path, filter(None, [statements, functions]))
            elif functions:
                code = _cached(loader, path, functions)
        except Exception:  # Python's own loader then raises what the user would see.
            pass
    if code is None:
        return _get_code(loader, name)
    compiled[id(code)] = code
    return code


if sys.version_info >= (3, 8):  # Python leaves its own import frames out of tracebacks.
    get_code.__code__ = get_code.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
SourceFileLoader.get_code = get_code
