"""Conflict markers and syntax errors that a change adds, also in files that no test loads."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import AsyncIterator, Callable

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.delta import Delta, Edit, digest
from gema0.proof.source.syntax import error_line
from gema0.workspace.process import ExecEnv

Problem = tuple[int | None, str]

_CONFLICT = re.compile(
    rb"^<{7}(?: .*)?\r?\n(?:(?!<{7}).*\n)*?={7}\r?\n(?:(?!<{7}).*\n)*?>{7}(?: |\r?$)", re.MULTILINE
)
# Templates, and Flow, which shares JavaScript's extension.
_OTHER_SYNTAX = re.compile(rb"\{%|<%|(?<![$=])\{\{[- ]*[.$a-z]|@flow\b")
_MAY_BE_INVALID = re.compile(
    r"(?i)template|cookiecutter|fixture|test[-_]?data|invalid|malformed|\.(diff|patch)$"
)
_COMPILE = "import sys; compile(sys.stdin.buffer.read(), 'file', 'exec', dont_inherit=True)"


async def findings(delta: Delta, exec_env: ExecEnv, python: str) -> AsyncIterator[Finding]:
    """`python` starts the project's interpreter, which may know newer syntax than ours."""
    moved_from = {new: delta.edit_of(old) for old, new in delta.renames.items()}
    for edit in {edit.path: edit for edit in delta.edits}.values():
        is_link = edit.change.after and edit.change.after.mode == "120000"
        if not edit.after or is_link or _MAY_BE_INVALID.search(edit.path):
            continue
        before = (moved_from.get(edit.path) or edit).before
        problem = _problem(edit, edit.after)
        if problem and not (before and _problem(edit, before)):
            if edit.path.endswith(".py") and await _compiles(edit.after, exec_env, python):
                continue
            yield Finding.of(
                Kind.SYNTAX_ERROR,
                f"The file {problem[1]}.",
                path=edit.path,
                line=problem[0],
                change=digest([edit]),
            )


def _problem(edit: Edit, content: bytes) -> Problem | None:
    extension = edit.path.rpartition(".")[2]
    is_test_data = edit.role == "support" and extension not in ("py", "go", "js", "ts", "rs")
    problem = None if is_test_data else _PARSERS.get(extension, _by_grammar)(edit.path, content)
    conflict = _CONFLICT.search(content) if b"<<<<<<<" in content else None
    if conflict:
        # A document may quote a conflict, and so may a string in a file that parses.
        is_quoted = extension == "md" and content.count(b"```", 0, conflict.start()) % 2
        if not is_quoted and (problem or extension != "py"):
            return content.count(b"\n", 0, conflict.start()) + 1, "has the markers of a merge conflict"
    return None if extension != "py" and _OTHER_SYNTAX.search(content) else problem


def _python(path: str, content: bytes) -> Problem | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(content, "file", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error.lineno, f"is not valid Python: {one_line(error.msg)}"
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def _json(path: str, content: bytes) -> Problem | None:
    try:
        json.loads(content)
    except json.JSONDecodeError as error:
        # Many tools allow comments and trailing commas in their settings, but npm does not.
        if path.endswith("package.json") or error_line("file.js", b"(" + content + b"\n)"):
            return None if error.msg == "Extra data" else (error.lineno, f"is not valid JSON: {error.msg}")
    except (ValueError, RecursionError):
        pass
    return None


def _toml(path: str, content: bytes) -> Problem | None:
    try:
        tomllib.loads(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError) as error:
        return None, f"is not valid TOML: {one_line(str(error))}"
    return None


def _yaml(path: str, content: bytes) -> Problem | None:
    import yaml  # Few changes need it.

    try:
        for _ in yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        return (
            error.problem_mark.line + 1 if error.problem_mark else None,
            f"is not valid YAML: {error.problem}",
        )
    except (yaml.YAMLError, RecursionError):
        pass
    return None


def _by_grammar(path: str, content: bytes) -> Problem | None:
    line = error_line(path, content)
    return (line, "has a syntax error") if line else None


_PARSERS: dict[str, Callable[[str, bytes], Problem | None]] = {
    "py": _python,
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "yml": _yaml,
}


async def _compiles(content: bytes, exec_env: ExecEnv, python: str) -> bool:
    done = await exec_env.run(
        f'{python} -I -c "{_COMPILE}"', stdin=content.decode(errors="replace"), timeout=30
    )
    return done.exit_code == 0
