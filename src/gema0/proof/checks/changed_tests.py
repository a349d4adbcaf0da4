"""Which tests a change to the test side can affect. Wherever that is in doubt, the answer is all of them."""

import re
from pathlib import PurePosixPath

from gema0.proof.change.delta import Delta, Edit
from gema0.proof.languages import language_of
from gema0.proof.results import Results, family_of, file_of
from gema0.proof.runners.selection import Selection
from gema0.proof.source.side_effects import RUNNER_HOOK, SIDE_EFFECTS

_WORD = re.compile(r"\w+")


async def changed_tests(delta: Delta, base: Results, head: Results) -> Selection | None:
    """Returns the tests that were changed, added or removed, or that share a changed helper. None is all."""
    known, selection = [*base, *head], Selection()
    with_tests, old = set(map(file_of, known)), set(map(family_of, base))
    writers = {name for e in delta.product for name in language_of(e.path).grammar.state_writers(e.after)}
    for edit in delta.test_side:
        if edit.role != "test" or edit.path not in with_tests or edit.path in delta.unread:
            return None
        own = {family_of(test) for test in known if file_of(test) == edit.path and "::doctest" not in test}
        names = _changed_names(edit, writers)
        if names is None or await _is_imported(delta, edit):
            return None
        functions = {test.rpartition("::")[2] for test in own}
        names |= {test.rpartition("::")[2] for test in own - old}  # Such as those that a new class inherits.
        if names <= functions and edit.path not in own:
            selection |= Selection.of(test for test in own if test.rpartition("::")[2] in names)
        elif (sharing := language_of(edit.path).tests_sharing_helpers(edit.path, own, known)) is not None:
            selection |= Selection.of(sharing)
        else:
            return None
    return selection


def _changed_names(edit: Edit, writers: set[str]) -> set[str] | None:
    """Returns the changed definitions, with "" for the file as a whole, or None if other files may be affected."""
    before, after = (content.decode(errors="replace") for content in (edit.before, edit.after))
    grammar = language_of(edit.path).grammar
    try:
        old, new = grammar.definitions(edit.before), grammar.definitions(edit.after)
    except (SyntaxError, ValueError, RecursionError):
        return None
    if old is None or new is None:
        added = set(after.splitlines()) - set(before.splitlines())
        return None if any(map(SIDE_EFFECTS.search, added)) else {""}
    changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    writers = writers | grammar.state_writers(edit.after)
    codes = [new.get(key, "") for key in changed]
    if "" in changed or any(
        grammar.has_side_effects(code, after) or writers.intersection(_WORD.findall(code)) for code in codes
    ):
        return None
    words = set(_WORD.findall(before))
    return {key.rpartition(" ")[2] for key in changed if key in old or _is_noticed(key, words)}


def _is_noticed(new_key: str, old_words: set[str]) -> bool:
    """True if a new definition can affect a test: the file mentioned its name before, or a runner looks for it."""
    name = new_key.rpartition(" ")[2]
    is_test = re.match("(?i)test|Example|Fuzz", name) and not new_key.startswith("class ")
    return bool(is_test or name in old_words or RUNNER_HOOK.match(name))


async def _is_imported(delta: Delta, edit: Edit) -> bool:
    """True if another file imports this test file, and so may use a helper or inherit a test."""
    if not (importers := language_of(edit.path).importing_files):
        return False
    stem = re.escape(PurePosixPath(edit.path).stem).replace("\\-", "-")
    pattern = rf"(import|from|require|plugins).*(^|[^[:alnum:]_]){stem}([^[:alnum:]_]|$)"
    git = delta.private_git.git.with_env(GIT_LITERAL_PATHSPECS="0")
    return bool(await git("grep", "-lE", pattern, delta.head, "--", *importers, ok=(0, 1, 128)))
