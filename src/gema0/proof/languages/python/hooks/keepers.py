# mypy: ignore-errors
"""Runs in the project's Python, from 3.8 on. Finds the callers that may keep a result for later tests."""

import re
from opcode import opmap

_REMEMBERS = re.compile(r"(?i)cache|memo(?!ry)|lazy|once|singleton")
_RUNNER = re.compile(r"^<frozen importlib|[/\\](_pytest|unittest)[/\\]")
_END = object()
_known, _sources = {}, {}
open_file = open  # Tests may replace the original.


def on_stack(frame, in_project):
    """Yields the path of each such function of the project, and None for one of a library."""
    while frame:
        code = frame.f_code
        if id(code) not in _known:
            _known[id(code)] = code, (_RUNNER.search(code.co_filename) and _END) or _keeps(code, in_project)
        verdict = _known[id(code)][1]
        if verdict is _END:
            return
        if verdict:
            yield in_project(code.co_filename)
        frame = frame.f_back


def _keeps(code, in_project):
    path = in_project(code.co_filename)
    if not path:
        return bool(_REMEMBERS.search(re.split(r"[/\\]", code.co_filename)[-1] + code.co_name))
    words = " ".join(
        [code.co_name, *code.co_names, *code.co_freevars, *_decorators(path, code.co_firstlineno)]
    )
    return opmap["STORE_GLOBAL"] in code.co_code[::2] or bool(_REMEMBERS.search(words))


def _decorators(path, line):
    if path not in _sources:
        with open_file(path, errors="replace") as file:
            _sources[path] = {n: text for n, text in enumerate(file, 1) if text.lstrip().startswith("@")}
    while line in _sources[path]:
        yield _sources[path][line]
        line += 1
