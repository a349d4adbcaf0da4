"""Finds a check whose package script or make target has stopped running a program, or now ignores its failure."""

import re
from collections.abc import Iterator, Mapping

from gema0.core.findings import Finding, Kind
from gema0.core.text import listed, one_line
from gema0.proof.change.delta import Delta
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import LANGUAGES

_TASK_FILES = {
    name.lower(): each
    for language in LANGUAGES
    for each in language.task_files
    for name in (each.name, *each.aliases)
}
# Words that only start another program, or that check nothing.
_STARTERS = re.compile(r"\w+=.*|-.*|\$.*|npx|uv|poetry|run|exec|env|cross-env|python[\d.]*|node|sh|bash")
_NO_CHECK = re.compile(r"echo|printf|cd|rm|mkdir|cp|mv|touch|true|exit|export|set|rimraf|:|#.*")


def lost_programs(
    delta: Delta, base: SuiteRun, head: SuiteRun, workdir: str, first_tests: str | None
) -> Iterator[Finding]:
    for edit in delta.test_side:
        folder, _, name = edit.path.rpartition("/")
        if folder != workdir or not (task_file := _TASK_FILES.get(name.lower())):
            continue
        calls = re.compile(task_file.call)
        for old, new in zip(base.checks, head.checks, strict=True):
            command = old.result.command
            before, after = (
                _programs(command, task_file.tasks(text), calls) for text in (edit.before, edit.after)
            )
            if command == first_tests:  # The base had no such script, or only a placeholder.
                continue
            # Another runner that reports the same tests has taken the old one's place.
            is_replaced = old.cases and new.cases and len(after) >= len(before)
            if (lost := sorted(before - after)) and not is_replaced:
                yield edit.finding(
                    Kind.CHECK_CHANGED, f"`{one_line(command, 100)}` no longer runs or heeds {listed(lost)}."
                )


def _programs(command: str, scripts: Mapping[str, str], calls: re.Pattern[str]) -> set[str]:
    """Returns the programs whose failure fails a command."""
    found, seen, pending = set[str](), set[str](), [command]
    while pending:
        for step in re.split(r"&&|[;\n]", pending.pop().replace("\\\n", " ")):
            step = step.strip().lstrip("@")
            if step.startswith("-") or re.search(r"\|\| *(true|:|exit 0|echo)", step):
                continue
            called = calls.search(step)
            if names := {word for word in (called[1].split() if called else ()) if word in scripts}:
                pending += [scripts[name] for name in names - seen]
                seen |= names
            elif program := next((word for word in step.split() if not _STARTERS.fullmatch(word)), None):
                found |= set() if _NO_CHECK.fullmatch(program) else {program.removeprefix("./")}
    return found
