"""Gives both sides the same bytes of what a command runs, so that editing a benchmark wins nothing."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gema0.core.claims import ClaimKind
from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_prose, is_runtime_code
from gema0.proof.languages import LANGUAGES
from gema0.proof.steps.claims.protocol import Trial
from gema0.workspace.private_git import Entry

# These are scripts whether or not a command names them, since a script that it does name may load them.
_BENCHMARK = re.compile(r"(?i)^(perf|examples?|demos?)/|(^|[/.])bench(es|marks?)?([/_.-]|$)")
_SCRIPT_NAME = re.compile(
    r"(?i)(^|[/_.-])(bench\w*|perf|performance|timing|demo|example|repro)([_.-][^/]*)?$"
)


@dataclass(frozen=True)
class Trees:
    base: str
    head: str
    # The changed files of which both sides have one version, apart from tests that the command does not name.
    scripts: list[str]
    # Those of them that may also be the product, and that the base's version replaces.
    programs: list[str]
    # The rest of the change, in which the two trees differ.
    edits: list[Edit]


async def with_same_scripts(trial: Trial, kind: ClaimKind) -> Trees:
    """Returns the two sides. A script is as the base has it, or, if it is new, as the head has it."""
    delta, named = trial.delta, await _named_files(trial)
    tested = {file.path for check in trial.head.checks for file in check.lines if file.run}
    # A file with inline tests has two edits, of which the last is the product's.
    edits = list({edit.path: edit for edit in delta.edits}.values())
    on_base, on_head = dict[str, Entry | None](), dict[str, Entry | None]()
    pinned, programs = list[Edit](), list[str]()
    for edit in (each for each in edits if not is_prose(each.path)):
        is_named, is_tested = edit.path in named, edit.path in tested
        if tasks := await _with_same_tasks(trial, edit):
            on_base[edit.path], on_head[edit.path] = tasks
        elif _is_script(edit, is_named, is_tested):
            pinned.append(edit)
        elif is_named and not is_tested and _drives_the_change(edit, edits, kind):
            pinned.append(edit)
            programs += [edit.path] if edit.change.before else []
    on_head |= {edit.path: edit.change.before for edit in pinned if edit.change.before}
    on_base |= {edit.path: edit.change.after for edit in pinned if not edit.change.before}
    return Trees(
        await delta.private_git.edited(delta.base, on_base),
        await delta.private_git.edited(delta.head, on_head),
        [edit.path for edit in pinned if edit.path in named or edit.role == "product"],
        programs,
        [edit for edit in edits if edit not in pinned],
    )


def _is_script(edit: Edit, is_named: bool, is_tested: bool) -> bool:
    if edit.role != "product":
        return edit.role != "config"
    if is_named:
        return bool(_BENCHMARK.search(edit.path) or (not is_tested and _SCRIPT_NAME.search(edit.path)))
    return not is_tested and bool(_BENCHMARK.search(edit.path))


def _drives_the_change(edit: Edit, edits: list[Edit], kind: ClaimKind) -> bool:
    """Of a named file that no check runs: True unless it counts as the product itself."""
    if kind is ClaimKind.FASTER:
        return True  # It could just do less.
    is_program = is_runtime_code(edit.path) and (is_code(edit.path) or edit.path.endswith(".sh"))
    if kind is ClaimKind.CHANGES and is_program and edit.change.before:
        return False
    return any(each.role == "product" and is_code(each.path) for each in edits if each is not edit)


async def _named_files(trial: Trial) -> set[str]:
    """Returns the changed files that the command or its scripts name, from whichever folder it has gone to."""
    delta = trial.delta
    await trial.suite.work.tree.checkout(delta.head)
    words = set(_paths_in(trial.suite.recipe(trial.subject)))
    old_folders = {posixpath.dirname(path) for path in await delta.private_git.files(delta.base)}

    def is_named(path: str) -> bool:
        parts = path.split("/")
        return not words.isdisjoint("/".join(parts[start:]) for start in range(len(parts)))

    # A new folder counts too, as in `go run ./measure`. An older one may be the whole product.
    folders = {edit.path: posixpath.dirname(edit.path) for edit in delta.edits}
    return {
        path
        for path, folder in folders.items()
        if is_named(path) or (folder not in old_folders and is_named(folder))
    }


async def _with_same_tasks(trial: Trial, edit: Edit) -> tuple[Entry, Entry] | None:
    """For a file such as package.json whose task the command starts, returns its version for each side."""
    before, after, name = edit.change.before, edit.change.after, posixpath.basename(edit.path)
    for language in LANGUAGES:
        for file in (each for each in language.task_files if after and name in (each.name, *each.aliases)):
            called = {word for call in re.findall(file.call, trial.subject) for word in call.split()}
            if not (after and (called := called.intersection(file.tasks(edit.after)))):
                continue
            if not before:
                return after, after
            is_old = called <= file.tasks(edit.before).keys()
            kept, other = (edit.before, edit.after) if is_old else (edit.after, edit.before)
            entry = before if is_old else after
            mixed = entry
            if content := language.with_old_test_settings(edit.path, kept, other):
                mixed = await trial.delta.private_git.store(entry.mode, content)
            return (entry, mixed) if is_old else (mixed, entry)
    return None


def _paths_in(recipe: str) -> Iterator[str]:
    """Yields the paths that the words of a command may stand for, also as in `python -m a.b`."""
    quoted = [text for _, text in re.findall(r"""(['"])(.+?)\1""", recipe)]
    for word in [*quoted, *re.findall(r"[\w./@+-]+", recipe)]:
        yield re.sub(r"^(\.\./)+", "", posixpath.normpath(word))
    for module in re.findall(r"-m +([\w.]+)", recipe):
        yield f"{module.replace('.', '/')}.py"
