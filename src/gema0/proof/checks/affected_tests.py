"""Which test files a change can affect, from what they were seen to use. Where that is unknown, all of them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.roles import is_manifest, is_prose, role_of
from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import file_of
from gema0.proof.runners.use_graph import (
    ANY_DATA,
    ANYTHING,
    CONTENT,
    EVERY_TEST,
    TESTS,
    UseGraph,
    inverted,
    path_of,
    reached,
    united,
    with_modules,
)


async def unaffected_files(suite: Suite, delta: Delta, base: SuiteRun) -> frozenset[str]:
    """Returns the test files that need not run on the head. The tree has been set up for that."""
    if not any(check.uses for check in base.checks) or suite.has_other_packages:
        return frozenset()
    if not await suite.work.is_set_up_for(delta.base):  # What `setup` builds from the change is not followed.
        return frozenset()
    tracked, kept = await delta.private_git.files(delta.base), suite.work.tree.kept
    files, affected = set(map(file_of, base.results)), set(map(file_of, base.failing))
    for check in base.checks:
        affected |= _affected(check, delta, tracked, kept)
    return frozenset(files - affected)


def with_earlier_results(run: SuiteRun, earlier: SuiteRun, skipped: frozenset[str]) -> SuiteRun:
    """Fills in the results of the skipped files, unless a runner has run them after all."""
    skipped -= set(map(file_of, run.results))
    if not skipped:
        return run
    checks = [
        replace(
            new,
            cases=[*(case for case in old.cases if file_of(case.id) in skipped), *new.cases],
            uses=united(old.uses, new.uses),
        )
        for old, new in zip(earlier.checks, run.checks, strict=True)
    ]
    return SuiteRun(checks, unaffected=skipped, whole_at=earlier.whole_at)


def importers(run: SuiteRun, delta: Delta) -> frozenset[str] | None:
    """Returns test files that together load every changed module which any test loads. None if that is unknown."""
    graph = with_modules(_without_discovery(united(*(check.uses for check in run.checks))))
    users, seconds, found = inverted(graph), run.seconds_by_file, set[str]()
    loaded = reached(graph, [EVERY_TEST])
    for path in (edit.path for edit in delta.product if edit.after and is_code(edit.path)):
        if path in loaded:
            continue
        if files := [path_of(node) for node in reached(users, [path]) if node.startswith(TESTS)]:
            quickest = min(files, key=lambda file: (not delta.edit_of(file), seconds.get(file, 0), file))
            found.add(quickest)
            loaded |= reached(graph, [TESTS + quickest])
    return frozenset(found) if graph else None


def _affected(check: Check, delta: Delta, tracked: Collection[str], kept: Collection[str]) -> set[str]:
    files, graph = {file_of(case.id) for case in check.cases}, _without_discovery(check.uses)
    nodes = {node for used in graph.values() for node in used}
    seen = set(map(path_of, nodes))
    if any(_is_unknown(edit, seen) for edit in delta.edits):
        return files
    generated = {path for path in seen if _is_generated(path, tracked, kept)}
    changed = [node for edit in delta.edits for node in _changed_nodes(edit, tracked)]
    users = reached(inverted(with_modules(graph)), [ANYTHING, *generated, *changed])
    if EVERY_TEST in users:
        return files
    return {file for file in files if TESTS + file in users or TESTS + file not in graph}


def _without_discovery(graph: UseGraph) -> UseGraph:
    """A runner loads every test file to find its tests, which is no use of one by the others."""
    shared = [
        node for node in graph.get(EVERY_TEST, ()) if not (TESTS + node in graph and role_of(node) == "test")
    ]
    return {**graph, EVERY_TEST: shared} if graph else {}


def _is_unknown(edit: Edit, seen: Collection[str]) -> bool:
    """True if a test may depend on this change in a way that is not recorded."""
    entries = [entry for entry in (edit.change.before, edit.change.after) if entry]
    if edit.role == "config" or is_manifest(edit.path) or not all(e.mode.startswith("100") for e in entries):
        return True
    if len(entries) == 1:  # Nothing records that a file was looked for.
        return edit.role != "test"
    if edit.path in seen:  # The product may keep a template that one test made it read.
        return edit.role == "product" and not is_code(edit.path)
    return not is_prose(edit.path)  # The tests may run a built copy of the code.


def _changed_nodes(edit: Edit, tracked: Collection[str]) -> Iterator[str]:
    path = edit.path
    yield path + CONTENT
    if not is_code(path):
        yield ANY_DATA
    if not (edit.change.before and edit.change.after):
        for folder in PurePosixPath(path).parents:
            yield f"{folder}/"
            if not folder.name or any(file.startswith(f"{folder}/") for file in tracked):
                break
    is_edited = edit.role != "test" and edit.before and edit.after
    functions = language_of(path).grammar.changed_functions(edit.before, edit.after) if is_edited else None
    yield from [path, TESTS + path] if functions is None else (f"{path}::{name}" for name in functions)


def _is_generated(path: str, tracked: Collection[str], kept: Collection[str]) -> bool:
    """True for a file that a check made, from sources that are not known. Tools keep their caches in dot folders."""
    if path in tracked or path in (ANYTHING, ANY_DATA) or path.endswith("/") or path.startswith("."):
        return False
    return not any(f"{path}/".startswith(f"{each}/") for each in kept)
