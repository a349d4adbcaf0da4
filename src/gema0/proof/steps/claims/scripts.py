"""Gives both sides the same bytes of what a command runs, so that editing a benchmark wins nothing."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_prose, is_runtime_code
from gema0.proof.languages import LANGUAGES
from gema0.proof.steps.claims.protocol import Trial
from gema0.workspace.private_git import Entry

_SCRIPT = re.compile(r"(?i)(^|[/_.-])(bench\w*|perf|performance|timing|demos?|examples?|repro\w*)([/_.-]|$)")


@dataclass(frozen=True)
class Trees:
    base: str
    head: str
    # The changed files that the command names, of which both sides have one version.
    scripts: list[str]
    # The rest of the change, in which the two trees differ.
    edits: list[Edit]


async def with_same_scripts(trial: Trial, *, is_timed: bool) -> Trees:
    """Returns the two sides. A script is as the base has it, or, if it is new, as the head has it."""
    delta, suite = trial.delta, trial.suite
    await suite.work.tree.checkout(delta.head)
    named = set(_named(suite.recipe(trial.subject), trial.checker.policy.workdir))
    # As in `go run ./measure`. An older folder may be the whole product.
    new_folders = named - {posixpath.dirname(path) for path in await delta.private_git.files(delta.base)}
    named |= {edit.path for edit in delta.edits if posixpath.dirname(edit.path) in new_folders}
    tested = {file.path for check in trial.head.checks for file in check.lines if file.run}
    edits = list(
        {edit.path: edit for edit in delta.edits}.values()
    )  # Of a file with inline tests, the product's.
    on_base, on_head, pinned = dict[str, Entry | None](), dict[str, Entry | None](), list[Edit]()
    for edit in edits:
        if tasks := await _with_same_tasks(trial, edit):
            on_base[edit.path], on_head[edit.path] = tasks
        elif _is_script(edit, edits, named, tested, is_timed):
            pinned.append(edit)
            if edit.change.before:
                on_head[edit.path] = edit.change.before
            else:
                on_base[edit.path] = edit.change.after
    return Trees(
        await delta.private_git.edited(delta.base, on_base),
        await delta.private_git.edited(delta.head, on_head),
        [edit.path for edit in pinned if edit.path in named],
        [edit for edit in edits if edit not in pinned],
    )


def _is_script(edit: Edit, edits: list[Edit], named: set[str], tested: set[str], is_timed: bool) -> bool:
    if edit.role in ("test", "support") or (edit.role == "product" and _SCRIPT.search(edit.path)):
        return not (is_prose(edit.path) or (edit.path in tested and edit.path not in named))
    if edit.path not in named or edit.path in tested or is_prose(edit.path):
        return False
    # It may be the product itself, or only drive or feed other changed code. Timed, it could just do less.
    drives = any(each.role == "product" and is_code(each.path) for each in edits if each is not edit)
    is_program = is_runtime_code(edit.path) and (is_code(edit.path) or edit.path.endswith(".sh"))
    return is_timed or (drives and not (is_program and edit.change.before))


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
                stored = await trial.delta.private_git.git("hash-object", "-w", "--stdin", stdin=content)
                mixed = Entry(entry.mode, stored)
            return (entry, mixed) if is_old else (mixed, entry)
    return None


def _named(recipe: str, workdir: str) -> Iterator[str]:
    """Yields the paths that the words of a command may stand for, also as in `python -m a.b`."""
    quoted = [text for _, text in re.findall(r"""(['"])(.+?)\1""", recipe)]
    for word in [*quoted, *re.findall(r"[\w./@+-]+", recipe)]:
        yield posixpath.normpath(posixpath.join(workdir, word))
    for module in re.findall(r"-m +([\w.]+)", recipe):
        yield posixpath.join(workdir, f"{module.replace('.', '/')}.py")
