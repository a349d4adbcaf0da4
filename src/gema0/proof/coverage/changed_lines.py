"""Which changed lines are code, and how many of them the checks ran."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from gema0.core.text import counted
from gema0.core.verdict import Coverage, Lines
from gema0.proof.change.delta import Delta
from gema0.proof.change.diffstat import added_lines
from gema0.proof.change.roles import is_prose, is_runtime_code
from gema0.proof.languages import LANGUAGES, file_pattern, language_of, parse
from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import ChangedLines, Statements
from gema0.proof.source.syntax import Source, children, line

_STATEMENT = re.compile(r"\w+_(statement|definition|declaration|case)|(elif|except|case)_clause|decorator")
_NOT_EXECUTED = {"comment", "else", "try", "finally"}
_MOST_NAMED = 8


async def changed_lines(delta: Delta, *, any_file: bool) -> ChangedLines:
    """`any_file` also takes unknown kinds of file, for a report that may cover them."""
    edits = {
        edit.path: edit
        for edit in delta.product
        if edit.after and is_runtime_code(edit.path) and (any_file or _is_code(edit.path))
    }
    paths = {*edits, *(old for old, new in delta.renames.items() if new in edits)}
    added = await added_lines(delta.private_git, delta.base, delta.head, paths)
    found = {path: _statements(path, edits[path].after, added[path]) for path in edits if path in added}
    return {path: lines for path, lines in found.items() if lines}


def other_files(delta: Delta) -> list[str]:
    """Changed files that the product may use, and that are not code: templates, queries, styles and settings."""
    return [
        edit.path
        for edit in delta.product
        if edit.change.after
        and (is_runtime_code(edit.path) or re.match(r"[^.].*config[^/]*\.json$|config", edit.path))
        and not (_is_code(edit.path) or _is_metadata(edit.path))
        and ("template" in edit.path.lower() or not is_prose(edit.path))
    ]


def summarise(
    changed: ChangedLines, measured: Iterable[FileLines], others: Iterable[str] = ()
) -> tuple[Coverage | None, list[str]]:
    """The coverage, and sentences for `unproven`."""
    by_path: dict[str, list[FileLines]] = {}
    for file in measured:
        by_path.setdefault(file.path, []).append(file)
    results = {path: _split(lines, by_path.get(path, [])) for path, lines in changed.items()}
    known = {path: result for path, result in results.items() if result}
    not_run = [Lines(path=path, lines=missed) for path, (_, missed) in known.items() if missed]
    run, missed = sum(len(ran) for ran, _ in known.values()), sum(len(file.lines) for file in not_run)
    sentences = []
    if not_run:
        places = _listed([f"{file.path}:{_listed(list(_ranges(file.lines)))}" for file in not_run], "; ")
        sentences.append(f"No check ran {missed} of the {counted(run + missed, 'changed line')}: {places}.")
    if unknown := [path for path in changed if path not in known and _is_code(path)]:
        sentences.append(
            f"Which changed lines the checks ran was not measured in {_listed(unknown)}. "
            "Set `coverage` to an LCOV or Cobertura file that they write."
        )
    if others := [path for path in others if path not in known]:
        sentences.append(f"Whether the checks use what changed in {_listed(others)} was not measured.")
    coverage = Coverage(changed=run + missed, run=run, not_run=not_run, not_measured=[*unknown, *others])
    return coverage if known else None, sentences


def _split(lines: Statements, measured: Sequence[FileLines]) -> tuple[list[int], list[int]] | None:
    """The lines that ran and those that did not, or None when that is not known."""
    hit = {number for file in measured for number in file.run}
    reports = [file.executable for file in measured if file.executable is not None]
    executable = hit.union(*reports)
    code = [number for number in sorted(lines) if not reports or lines[number] & executable]
    missed = [number for number in code if not lines[number] & hit]
    if not measured or (missed and not reports and not all(file.is_complete for file in measured)):
        return None
    return [number for number in code if lines[number] & hit], missed


def _statements(path: str, content: bytes, added: Iterable[int]) -> Statements:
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


def _is_executed(node: Node, source: Source) -> bool:
    is_docstring = node.type == "expression_statement" and [n.type for n in children(node)[:1]] == ["string"]
    return not is_docstring and node.type not in _NOT_EXECUTED and source.grammar.is_executed(node)


def _is_metadata(path: str) -> bool:
    return bool(file_pattern(*(language.metadata_files for language in LANGUAGES)).search(path))


def _is_code(path: str) -> bool:
    return path.endswith(language_of(path).suffixes) and not re.search(r"\.d\.\w+$", path)


def _ranges(numbers: Sequence[int]) -> Iterator[str]:
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return separator.join(items[:_MOST_NAMED]) + more
