"""Conflict markers and syntax errors that a change adds, also in files that no test loads."""

import json
import re
import tomllib
from collections.abc import AsyncIterator, Callable

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.languages import language_of
from gema0.proof.source.grammar import SyntaxProblem
from gema0.workspace.process import ExecEnv

_CONFLICT = re.compile(
    rb"^<{7}(?: .*)?\r?\n(?:(?!<{7}).*\n)*?={7}\r?\n(?:(?!<{7}).*\n)*?>{7}(?: |\r?$)", re.MULTILINE
)
# Templates, and Flow, which shares JavaScript's extension.
_OTHER_SYNTAX = re.compile(rb"\{%|<%|(?<![$=])\{\{[- ]*[.$a-z]|@flow\b")
_MAY_BE_INVALID = re.compile(
    r"(?i)template|cookiecutter|fixture|test[-_]?data|invalid|malformed|\.(diff|patch)$"
)


async def findings(delta: Delta, exec_env: ExecEnv, recipe: str) -> AsyncIterator[Finding]:
    """Yields the new syntax errors. `recipe` holds the checks and scripts, which show the project's compiler."""
    moved_from = {new: delta.edit_of(old) for old, new in delta.renames.items()}
    for edit in {edit.path: edit for edit in delta.edits}.values():
        is_link = edit.change.after and edit.change.after.mode == "120000"
        if not edit.after or is_link or _MAY_BE_INVALID.search(edit.path):
            continue
        before = (moved_from.get(edit.path) or edit).before
        problem = _problem(edit, edit.after)
        if problem and not (before and _problem(edit, before)):
            if await language_of(edit.path).grammar.project_accepts(edit.after, exec_env, recipe):
                continue
            yield edit.finding(Kind.SYNTAX_ERROR, f"The file {problem.what}.", line=problem.line)


def _problem(edit: Edit, content: bytes) -> SyntaxProblem | None:
    extension = edit.path.rpartition(".")[2]
    grammar = language_of(edit.path).grammar
    is_code = grammar.reads(edit.path) and not edit.path.endswith(grammar.unchecked_support)
    is_test_data = edit.role == "support" and not is_code
    problem = None if is_test_data else _PARSERS.get(extension, grammar.syntax_problem)(edit.path, content)
    conflict = _CONFLICT.search(content) if b"<<<<<<<" in content else None
    if conflict:
        # A document may quote a conflict, and so may a string in a file that parses.
        is_quoted = extension == "md" and content.count(b"```", 0, conflict.start()) % 2
        if not is_quoted and (problem or not grammar.is_exact):
            return SyntaxProblem(
                content.count(b"\n", 0, conflict.start()) + 1, "has the markers of a merge conflict"
            )
    return None if not grammar.is_exact and _OTHER_SYNTAX.search(content) else problem


def _json(path: str, content: bytes) -> SyntaxProblem | None:
    try:
        json.loads(content)
    except json.JSONDecodeError as error:
        # Many tools allow comments and trailing commas in their settings, but npm does not.
        if path.endswith("package.json") or language_of(".js").grammar.syntax_problem(
            ".js", b"(%s\n)" % content
        ):
            return (
                None
                if error.msg == "Extra data"
                else SyntaxProblem(error.lineno, f"is not valid JSON: {error.msg}")
            )
    except (ValueError, RecursionError):
        pass
    return None


def _toml(path: str, content: bytes) -> SyntaxProblem | None:
    try:
        tomllib.loads(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError) as error:
        return SyntaxProblem(None, f"is not valid TOML: {one_line(str(error))}")
    return None


def _yaml(path: str, content: bytes) -> SyntaxProblem | None:
    import yaml  # Few changes need it.

    try:
        for _ in yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        return SyntaxProblem(
            error.problem_mark.line + 1 if error.problem_mark else None,
            f"is not valid YAML: {error.problem}",
        )
    except (yaml.YAMLError, RecursionError):
        pass
    return None


_PARSERS: dict[str, Callable[[str, bytes], SyntaxProblem | None]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "yml": _yaml,
}
