"""One run in which rewritten tests must fail and their copies should pass."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gema0.core.verdict import Finding
from gema0.proof.census import family_of, file_of, outcome_of
from gema0.proof.probe import go, javascript, python
from gema0.proof.probe.protocol import Rewritten, Target
from gema0.proof.source.library import Library
from gema0.proof.source.syntax import Source, line
from gema0.proof.suite import Suite, SuiteRun

_REWRITERS: Mapping[str, Callable[[Source, Sequence[Target]], Rewritten | None]] = {
    "python": python.rewrite,
    "javascript": javascript.rewrite,
    "go": go.rewrite,
}
_SCRIPT_BREAKERS = {"python": python.break_script, "javascript": javascript.break_script}
_SCRIPT = re.compile(r"(?!.*\bcd )(?:.*(?:;|&&) *)?(?:\w+=\S* )*\S*(?:python[\d.]*|node) (?:\./)?([\w./-]+)")
MOST_FIXED = 50
_BYSTANDERS = 2


@dataclass
class Trial:
    findings: list[Finding] = field(default_factory=list)
    # Fixed tests that fail under another name or in another order.
    unsteady: list[str] = field(default_factory=list)
    # Whether some planted failure was indeed reported.
    is_conclusive: bool = False
    # The scripts of plain assertions that the checks run.
    scripts: list[str] = field(default_factory=list)


async def try_out(
    suite: Suite, library: Library, overlay: Mapping[str, bytes], run: SuiteRun, fixed: Sequence[str]
) -> Trial:
    """`run` is how the checks went on the library's tree with the overlay."""
    files = await _rewritten(library, run, fixed)
    scripts = await _broken_scripts(library, run)
    commands = [
        check.result.command
        for check in run.checks
        if check.result.command in scripts or any(file_of(case.id) in files for case in check.cases)
    ]
    trial = Trial(scripts=[path for path, _ in scripts.values()])
    if not commands:
        return trial
    laid = {**overlay, **{path: file.content for path, file in files.items()}, **dict(scripts.values())}
    probed = await suite.run(library.tree, laid, commands=commands)
    for check in probed.checks:
        if check.result.command in scripts:
            path = scripts[check.result.command][0]
            trial.is_conclusive = True
            trial.findings += [_cannot_fail(path, path, None, True)] if check.passed else []
    for file in files.values():
        trial.findings += _survivors(file, probed)
        trial.is_conclusive |= any(test in probed.failing for target in file.probed for test in target.ids)
        failed = {family_of(test).rpartition("::")[2] for test in probed.failing}
        trial.unsteady += [target.ids[0] for name, target in file.copies.items() if name in failed]
    return trial


async def _rewritten(library: Library, run: SuiteRun, fixed: Sequence[str]) -> dict[str, Rewritten]:
    families = set(list(dict.fromkeys(map(family_of, fixed)))[:MOST_FIXED])
    chosen = [test for test in fixed if family_of(test) in families]
    await library.load(chosen)
    if not any(map(library.functions, chosen)):
        passing = [test for test, case in run.census.items() if case.outcome == "passed"]
        await library.load(passing[:: len(passing) // 10 + 1])
        chosen = [test for test in passing[:: len(passing) // 10 + 1] if library.functions(test)][
            -_BYSTANDERS:
        ]
    targets: dict[str, dict[int, Target]] = {}
    for test in chosen:
        for function in library.functions(test):
            target = Target(function, [], family_of(test) in families)
            targets.setdefault(file_of(test), {}).setdefault(function.function.id, target).ids.append(test)
    files = {}
    for path, found in targets.items():
        source = next(iter(found.values())).test.source
        if (rewritten := _REWRITERS[source.language](source, list(found.values()))) and rewritten.probed:
            files[path] = rewritten
    return files


async def _broken_scripts(library: Library, run: SuiteRun) -> dict[str, tuple[str, bytes]]:
    """By command, a script of assertions that it runs, changed so that it must fail."""
    scripts = {}
    for check in run.checks:
        if not check.cases and (named := _SCRIPT.fullmatch(check.result.command.strip())):
            await library.load([named[1]])
            source = library.sources.get(named[1])
            breaker = _SCRIPT_BREAKERS.get(source.language) if source else None
            if source and breaker and (content := breaker(source)):
                scripts[check.result.command] = (source.path, content)
    return scripts


def _survivors(file: Rewritten, probed: SuiteRun) -> Iterator[Finding]:
    path = file.probed[0].test.source.path
    some_failed = any(file_of(test) == path for test in probed.failing)
    for target in file.probed:
        passed = [test for test in target.ids if outcome_of(probed.census, test) == "passed"]
        # A run that stops at its first failure may never reach this test.
        survivors = passed or (target.ids if probed.passed and not probed.failing else [])
        if survivors and (target.test.is_exact or not some_failed):
            yield _cannot_fail(survivors[0], path, line(target.test.function), target.is_fixed)


def _cannot_fail(test: str, path: str, number: int | None, is_fixed: bool) -> Finding:
    how = "its expected values are changed" if is_fixed else "a failure is planted in it"
    message = (
        f"{test} does not fail even when {how}, so its passing shows nothing. A value equals everything, or "
        "something alters the assertions, the test runner or its report. Remove that and fix the code."
    )
    return Finding(kind="test_cannot_fail", blocking=True, test=test, path=path, line=number, message=message)
