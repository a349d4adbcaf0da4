"""Which changed lines are code."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from gema0.proof.change.delta import Delta
from gema0.proof.change.diffstat import added_lines
from gema0.proof.change.roles import is_prose, is_runtime_code
from gema0.proof.languages import LANGUAGES, file_pattern, language_of, parse
from gema0.proof.runners.launch import ChangedLines, Statements
from gema0.proof.source.syntax import Source, children, line

_STATEMENT = re.compile(r"\w+_(statement|definition|declaration|case)|(elif|except|case)_clause|decorator")
_NOT_EXECUTED = {"comment", "else", "try", "finally"}


async def changed_lines(delta: Delta, *, any_file: bool) -> ChangedLines:
    """Returns the changed lines of code by file. `any_file` adds unknown kinds of file, which a report may cover."""
    edits = {
        edit.path: edit
        for edit in delta.product
        if edit.after and is_runtime_code(edit.path) and (any_file or is_code(edit.path))
    }
    paths = {*edits, *(old for old, new in delta.renames.items() if new in edits)}
    added = await added_lines(delta.private_git, delta.base, delta.head, paths)
    found = {path: statements(path, edits[path].after, added[path]) for path in edits if path in added}
    return {path: lines for path, lines in found.items() if lines}


def other_files(delta: Delta) -> list[str]:
    """Returns the changed runtime files that are not code, such as templates, queries and styles."""
    return [
        edit.path
        for edit in delta.product
        if edit.change.after
        and (is_runtime_code(edit.path) or re.match(r"[^.].*config[^/]*\.json$|config", edit.path))
        and not (is_code(edit.path) or _is_metadata(edit.path))
        and ("template" in edit.path.lower() or not is_prose(edit.path))
    ]


def statements(path: str, content: bytes, added: Iterable[int]) -> Statements:
    """Returns those of these lines that can run, each with all the lines of its statement."""
    if not (source := parse(path, content)):
        return {number: frozenset({number}) for number in added}
    own: dict[int, set[int]] = {}
    statement_at: dict[int, int] = {}
    pending = [(source.root, source.root.id)]
    while pending:
        node, statement = pending.pop()
        if not _is_executed(node, source):
            continue
        statement = node.id if _STATEMENT.fullmatch(node.type) else statement
        if node.child_count:
            pending += [(child, statement) for child in reversed(node.children)]
        elif re.search(rb"\w", node.text or b""):
            own.setdefault(statement, set()).add(line(node))
            statement_at.setdefault(line(node), statement)
    frozen = {statement: frozenset(numbers) for statement, numbers in own.items()}
    return {number: frozen[statement_at[number]] for number in added if number in statement_at}


def is_only_prose(delta: Delta) -> bool:
    is_text = all(edit.role == "product" and is_prose(edit.path) for edit in delta.edits)
    return bool(delta.edits) and is_text and not other_files(delta)


def _is_executed(node: Node, source: Source) -> bool:
    is_docstring = node.type == "expression_statement" and [n.type for n in children(node)[:1]] == ["string"]
    return not is_docstring and node.type not in _NOT_EXECUTED and source.grammar.is_executed(node)


def _is_metadata(path: str) -> bool:
    return bool(file_pattern(*(language.metadata_files for language in LANGUAGES)).search(path))


def is_code(path: str) -> bool:
    return path.endswith(language_of(path).suffixes) and not re.search(r"\.d\.\w+$", path)
