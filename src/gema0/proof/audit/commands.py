"""Commands that may run one new test file, for where the checks as they stand do not."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from gema0.proof.change.roles import role_of
from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import file_of

_MOST_ADAPTED = 3
# What a check does before its program starts: it may change the folder, and set variables.
_PREAMBLE = re.compile(
    r"""(?:cd +(?P<folder>[\w./-]+) *(?:&&|;) *)?(?:\w+=(?:"[^"]*"|'[^']*'|[^\s;&|"'])* +)*"""
)
# In `npm test` and `rake spec`, these name no file.
_ORDINARY_WORD = re.compile(r"tests?|specs?")


@dataclass(frozen=True)
class Attempt:
    command: str
    # Whether its exit status says how the file did, in a project whose checks report no tests.
    status_counts: bool = False
    # A line that was taken out of a script may hang for reasons of its own, as one that watches files does.
    timeout_counts: bool = True


def attempts(path: str, plain: SuiteRun, tracked: Collection[str], suite: Suite) -> Iterator[Attempt]:
    """Yields the checks with this file in place of one that they name, and then the language's own commands."""
    for check in plain.checks:
        named = set(map(file_of, (case.id for case in check.cases)))
        named = named or {each for each in tracked if role_of(each) == "test" and not plain.results}
        lines = (_adapted(line, named, path) for line in dict.fromkeys(check.recipe.splitlines()))
        if own := _adapted(check.result.command, named, path):
            yield Attempt(own, status_counts=check.passed)
        elif check.cases:
            yield from [Attempt(line, timeout_counts=False) for line in lines if line][:_MOST_ADAPTED]
    if not plain.checks:  # A new project that has no test command yet.
        return
    check = _most_like(path, plain)
    found, language = _PREAMBLE.match(check.result.command), language_of(path)
    assert found
    exec_env = suite.work.exec_env
    relative = posixpath.relpath(f"/{path}", posixpath.join("/", exec_env.workdir, found["folder"] or ""))
    recipe = suite.recipe(check.result.command, found["folder"] or "")
    for command in language.test_commands(relative, recipe, exec_env):
        yield Attempt(found[0] + command)
    if not plain.results and (program := language.script_runner(path, recipe, exec_env)):
        yield Attempt(f"{found[0]}{program} {shlex.quote(relative)}", status_counts=True)


def _most_like(path: str, plain: SuiteRun) -> Check:
    """Returns the check that runs tests of this file's language, or else any tests."""
    language = language_of(path)
    return max(
        plain.checks,
        key=lambda check: (
            any(language_of(file_of(c.id)) is language for c in check.cases),
            bool(check.cases),
        ),
    )


def _adapted(command: str, files: Collection[str], new: str) -> str | None:
    """Returns the command with `new` wherever it names one of these files, or None if it names none."""
    adapted, target = command, PurePosixPath(new)
    for file in sorted(each for each in map(PurePosixPath, files) if each.stem in command):
        for old, word in _spellings(file, target) if file.suffix == target.suffix else ():
            # What follows the file's name selects tests in it.
            named = rf"(?<![\w./-])(\./)?{re.escape(old)}(?:(?:::|[.#:])[\w:.\[\]-]+)?(?![\w/-])"
            adapted = re.sub(named, lambda found, word=word: (found[1] or "") + word, adapted)  # type: ignore[misc]
    return adapted if adapted != command and shlex.quote(new) == new else None


def _spellings(old: PurePosixPath, new: PurePosixPath) -> Iterator[tuple[str, str]]:
    """Yields both files as paths and as modules, from each folder that holds them both."""
    for folder in (each for each in reversed(old.parents) if new.is_relative_to(each)):
        paths = old.relative_to(folder), new.relative_to(folder)
        yield str(paths[0]), str(paths[1])
        modules = [".".join(path.with_suffix("").parts) for path in paths]
        if not _ORDINARY_WORD.fullmatch(modules[0]):
            yield modules[0], modules[1]
