"""Which tests run each line: single tests where a hook can tell, and otherwise groups of test files."""

import re
from collections.abc import Iterable, Mapping, Sequence

from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import family_of, file_of, folder_of
from gema0.proof.runners.coverage import FileLines
from gema0.proof.source.grammar import module_name
from gema0.proof.steps.claims.planting.runs import Runs
from gema0.proof.steps.claims.planting.targets import Target

Reach = Mapping[Target, frozenset[str]]

_MOST_GROUPS = 12
# Below this, starting the runner is most of a run, and leaving tests out saves nothing.
QUICK_SECONDS = 2.0
_PHASE = re.compile(r" \((setup|call|teardown)\)$")


async def reaching_tests(runs: Runs, targets: Sequence[Target], *, may_experiment: bool = True) -> Reach:
    """Returns the tests that run each line. Where that is not known, it is all of them."""
    measured, names = _by_path(runs.first), _by_name(runs.usable)
    reach: dict[Target, frozenset[str]] = {}
    unsorted = []
    for target in targets:
        files = [file for file in measured.get(target.path, []) if file.run or not runs.is_built]
        if (has_run := _has_run(target, files)) and all(
            file.by_test is not None for file in files if file.run
        ):
            reach[target] = frozenset().union(*(names.get(n, runs.usable) for n in _names(target, files)))
        else:
            reach[target] = frozenset() if has_run is False else runs.usable
            unsorted += [target] * bool(has_run and target.site.faults)
    return {**reach, **await _by_groups(runs, unsorted)} if may_experiment else reach


async def nearby_tests(runs: Runs) -> list[str]:
    """Returns the tests whose file names a target's module or is in its folder, or all if there are none."""
    paths = {target.path for target in runs.targets}
    words = "|".join(sorted({re.sub(r"\W", ".", module_name(path)) for path in paths}))
    files = set(
        await runs.trial.delta.files_matching(runs.tree, f"(^|[^[:alnum:]_])({words})([^[:alnum:]_]|$)")
    )
    folders, tests = set(map(folder_of, paths)), list(runs.like.results)
    return [test for test in tests if file_of(test) in files or folder_of(test) in folders] or tests


async def _by_groups(runs: Runs, targets: Sequence[Target]) -> Reach:
    """Measures groups of test files apart, if that should save more time than it takes."""
    files, whole = sorted(set(map(file_of, runs.usable))), runs.first.seconds
    count = min(len(files), len(targets), _MOST_GROUPS)
    if count < 2 or whole < QUICK_SECONDS or not runs.trial.checker.policy.select_tests:
        return {}
    found: dict[Target, set[str]] = {target: set() for target in targets}
    left, stop_at, slow = set(runs.usable), runs.trial.time_left * 2 / 3, 0
    for index in range(count):
        own = set(files[index * len(files) // count : (index + 1) * len(files) // count])
        group = {test for test in runs.usable if file_of(test) in own}
        run = await runs.without_fault(group, measure=True)
        measured = _by_path(run)
        for target in targets:
            found[target] |= set() if _has_run(target, measured.get(target.path, [])) is False else group
        left -= group
        # Two parts that each take most of the time show a slow start, or a runner that cannot select.
        slow += run.seconds > whole * 0.6
        if slow == 2 or runs.trial.time_left < stop_at:
            break
    return {target: frozenset(tests | left) or runs.usable for target, tests in found.items()}


def _by_path(run: SuiteRun) -> dict[str, list[FileLines]]:
    found: dict[str, list[FileLines]] = {}
    for file in (file for check in run.checks for file in check.lines):
        found.setdefault(file.path, []).append(file)
    return found


def _has_run(target: Target, files: Sequence[FileLines]) -> bool | None:
    """Returns None where coverage cannot tell, as for a constant in Go."""
    if not (target.statement and files):
        return None
    if any(not target.statement.isdisjoint(file.run) for file in files):
        return True
    can_tell = (f.is_complete and (f.executable is None or target.statement & {*f.executable}) for f in files)
    return False if all(can_tell) else None


def _names(target: Target, files: Iterable[FileLines]) -> set[str]:
    found = set()
    for name, lines in (pair for file in files for pair in (file.by_test or {}).items()):
        if target.statement and not target.statement.isdisjoint(lines):
            # A fixture that is set up for one test may serve the rest of its file.
            found.add(_short(file_of(name) if name.endswith(" (setup)") else _PHASE.sub("", name)))
    return found


def _by_name(tests: Iterable[str]) -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = {}
    for test in tests:
        for name in (test, file_of(test)):
            found.setdefault(_short(name), set()).add(test)
    return {name: frozenset(own) for name, own in found.items()}


def _short(test: str) -> str:
    """Leaves out the folder, since a runner may count from another root, and the parameters."""
    file, separator, name = family_of(test).partition("::")
    return re.split(r"[/\\]", file)[-1] + separator + name
