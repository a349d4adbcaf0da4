"""One run in which rewritten tests must fail and their copies should pass."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gema0.core.findings import Finding, Kind
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.results import family_of, file_of, having, outcome_of, short_name
from gema0.proof.runners.selection import Selection
from gema0.proof.source.probe import Rewritten, Target
from gema0.proof.source.syntax import line

_SCRIPT = re.compile(r"(?!.*\bcd )(?:.*(?:;|&&) *)?(?:\w+=\S* )*\S*(?:python[\d.]*|node) (?:\./)?([\w./-]+)")
_MOST_UNFIXED = 2


@dataclass
class ProbeRun:
    findings: list[Finding] = field(default_factory=list)
    # Fixed tests that fail under another name or in another order.
    order_dependent: list[str] = field(default_factory=list)
    # Whether some planted failure was indeed reported.
    is_conclusive: bool = False
    # The scripts of plain assertions that the checks run.
    scripts: list[str] = field(default_factory=list)
    # Test functions whose unchanged copies passed.
    passes_alone: set[str] = field(default_factory=set)
    has_run: bool = False

    @property
    def is_doubtful(self) -> bool:
        return self.has_run and bool(self.findings or self.order_dependent or not self.is_conclusive)


async def run_probe(
    suite: Suite,
    sources: SourceTree,
    overlay: Mapping[str, bytes],
    run: SuiteRun,
    fixed: Sequence[str],
    *,
    alone: bool = False,
) -> ProbeRun:
    """Probes the tests that passed in `run` on `sources` with the overlay. `alone` runs no other test."""
    files = await _rewritten(sources, run, fixed)
    scripts = await _broken_scripts(sources, run)
    commands = [
        check.result.command
        for check in run.checks
        if check.result.command in scripts or any(file_of(case.id) in files for case in check.cases)
    ]
    probe_run = ProbeRun(scripts=[path for path, _ in scripts.values()])
    if not commands:
        return probe_run
    laid = {**overlay, **{path: file.content for path, file in files.items()}, **dict(scripts.values())}
    targets = [test for file in files.values() for target in file.probed for test in target.ids]
    copies = [f"{path}::{name}" for path, file in files.items() for name in file.copies]
    only = Selection.of([*targets, *copies]) if alone else None
    probed, probe_run.has_run = (
        await suite.run(
            sources.tree, laid, commands=commands, only=only, skipped=run.unaffected, tests_only=True
        ),
        True,
    )
    passed = {family_of(test).rpartition("::")[2] for test in having(probed.results, "passed")}
    for check in probed.checks:
        if check.result.command in scripts:
            path = scripts[check.result.command][0]
            probe_run.is_conclusive = True
            probe_run.findings += [_cannot_fail(path, path, None, True)] if check.passed else []
    for file in files.values():
        probe_run.findings += _still_passing(file, probed)
        probe_run.is_conclusive |= any(
            test in probed.failing for target in file.probed for test in target.ids
        )
        failed = {family_of(test).rpartition("::")[2] for test in probed.failing}
        probe_run.order_dependent += [target.ids[0] for name, target in file.copies.items() if name in failed]
        probe_run.passes_alone |= {
            family_of(t) for name, each in file.copies.items() if name in passed for t in each.ids
        }
    return probe_run


async def _rewritten(sources: SourceTree, run: SuiteRun, fixed: Sequence[str]) -> dict[str, Rewritten]:
    families, chosen = set(map(family_of, fixed)), list(fixed)
    await sources.load(chosen)
    if not any(map(sources.functions, chosen)):
        passing = [test for test in having(run.results, "passed") if file_of(test) not in run.unaffected]
        await sources.load(sample := passing[:: len(passing) // 10 + 1])
        seconds = {test: run.results[test].seconds for test in sample if sources.functions(test)}
        chosen = [test for test in seconds if seconds[test] < min(seconds.values()) + 0.1][-_MOST_UNFIXED:]
    targets: dict[str, dict[int, Target]] = {}
    for test in chosen:
        for function in sources.functions(test):
            target = Target(function, [], family_of(test) in families)
            targets.setdefault(file_of(test), {}).setdefault(function.function.id, target).ids.append(test)
    files = {}
    for path, found in targets.items():
        source = next(iter(found.values())).test.source
        if (rewritten := source.grammar.probe(source, list(found.values()))) and rewritten.probed:
            files[path] = rewritten
    return files


async def _broken_scripts(sources: SourceTree, run: SuiteRun) -> dict[str, tuple[str, bytes]]:
    """Returns, by command, a script of assertions that it runs, changed so that it must fail."""
    scripts = {}
    for check in run.checks:
        if not check.cases and (named := _SCRIPT.fullmatch(check.result.command.strip())):
            await sources.load([named[1]])
            source = sources.sources.get(named[1])
            if source and (content := source.grammar.break_script(source)):
                scripts[check.result.command] = (source.path, content)
    return scripts


def _still_passing(file: Rewritten, probed: SuiteRun) -> Iterator[Finding]:
    path = file.probed[0].test.source.path
    some_failed = any(file_of(test) == path for test in probed.failing)
    for target in file.probed:
        passed = [test for test in target.ids if outcome_of(probed.results, test) == "passed"]
        # A run that stops at its first failure may never reach this test.
        survivors = passed or (target.ids if probed.passed and not probed.failing else [])
        if survivors and (target.test.is_exact or not some_failed):
            yield _cannot_fail(survivors[0], path, line(target.test.function), target.is_fixed)


def _cannot_fail(test: str, path: str, number: int | None, is_fixed: bool) -> Finding:
    name = "The script" if test == path else short_name(test)
    how = "its expected values are changed" if is_fixed else "a failure is planted in it"
    message = (
        f"{name} does not fail even when {how}, so its passing shows nothing. "
        "A value equals everything, or something alters the assertions, the test runner or its report."
    )
    return Finding.of(Kind.TEST_CANNOT_FAIL, message, test=test, path=path, line=number)
