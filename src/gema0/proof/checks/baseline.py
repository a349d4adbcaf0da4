"""Runs the checks on the base, caches the result, and rejects checks that cannot start."""

import hashlib
import json
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.text import clip, did_you_mean
from gema0.core.verdict import CheckResult
from gema0.proof.checks import network, surroundings
from gema0.proof.checks.diagnosis import NOT_RUN
from gema0.proof.checks.partial_runs import still_failing
from gema0.proof.checks.suite import Check, Overlay, Suite, SuiteRun
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import Case, file_of, names
from gema0.workspace.files import changed_at, write_record
from gema0.workspace.worktree import WorkTree

_FORMAT = 5
# The cache key cannot cover a database or the date, so entries expire.
_CACHE_SECONDS = 12 * 3600
_KILLED = {code for number in (1, 2, 9, 15) for code in (-number, 128 + number)}
_READ_ONLY = re.compile(r"Read-only file system|EROFS")
_NOT_FOUND = re.compile(r"([^\s:]+): (?:command )?(?:not found|No such file or directory|Permission denied)")


async def run_base(
    suite: Suite, base: str, cache: Path, hidden: Overlay | None = None, *, learn: bool = False
) -> SuiteRun:
    """Runs the checks and caches the result. `learn` records what each test file uses."""
    run = await network.run_base(suite, base, hidden, learn=learn)
    if suite.work.sandbox and any(_READ_ONLY.search(check.result.output) for check in run.checks):
        suite.packages_read_only = False  # This project's checks install packages themselves.
        run = await network.run_base(suite, base, hidden, learn=learn)
    await remember(suite, base, cache, run, hidden)
    return run


async def recall(
    suite: Suite, commit: str, cache: Path, hidden: Overlay | None = None, *, may_be_partial: bool = False
) -> SuiteRun | None:
    """Returns a cached run. One that is partial has results that were carried over from earlier versions."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        saved = json.loads((await _record(suite, commit, cache, hidden)).read_bytes())
        if time.time() - saved["whole_at"] < _CACHE_SECONDS and (may_be_partial or not saved["is_partial"]):
            checks = [
                Check(CheckResult(**result), [Case(*case) for case in cases], recipe, uses=uses)
                for result, cases, recipe, uses in saved["checks"]
            ]
            suite.packages_read_only = saved["sealed"]
            network.restore(suite, commit, saved["network"])
            return SuiteRun(checks, whole_at=saved["whole_at"])
    return None


async def remember(
    suite: Suite, commit: str, cache: Path, run: SuiteRun, hidden: Overlay | None = None
) -> None:
    if any(c.result.timed_out or _was_killed(c) or _why_cannot_start(c, suite.work) for c in run.checks):
        return
    saved = {
        "sealed": suite.packages_read_only,
        "network": network.need_of(suite),
        "checks": [(c.result.model_dump(), c.cases, c.recipe, c.uses) for c in run.checks],
        "is_partial": bool(run.unaffected),
        "whole_at": run.whole_at,
    }
    write_record(await _record(suite, commit, cache, hidden), saved)
    _drop_stale(cache)


def is_noted(work: WorkTree, cache: Path, *fact: object) -> bool:
    """True if this was lately found out, in the same surroundings."""
    return time.time_ns() - changed_at(_file(work, cache, *fact)) < _CACHE_SECONDS * 10**9


def note(work: WorkTree, cache: Path, *fact: object) -> None:
    write_record(_file(work, cache, *fact), None)


async def confirm_red(suite: Suite, base: str, cache: Path, earlier: SuiteRun) -> SuiteRun:
    """Reruns the base's failures, and returns the base with only those that fail again."""
    is_hopeless = any(c.result.timed_out or _why_cannot_start(c, suite.work) for c in earlier.checks)
    if is_hopeless or (earlier.passed and not earlier.failing):
        return earlier
    may_select = suite.work.policy.select_tests and not any(map(_was_killed, earlier.checks))
    if may_select and await still_failing(suite, base, earlier, earlier.failing):
        return earlier
    run = confirmed(earlier, await run_base(suite, base, cache))
    await remember(suite, base, cache, run)
    return run


async def _record(suite: Suite, commit: str, cache: Path, hidden: Overlay | None) -> Path:
    laid = hashlib.sha256(repr(hidden).encode()).hexdigest()
    return _file(suite.work, cache, await suite.work.tree.private_git.tree_of(commit), laid)


def _file(work: WorkTree, cache: Path, *facts: object) -> Path:
    return cache / f"{surroundings.fingerprint(work, _FORMAT, *facts)}.json"


def is_doubtful(run: SuiteRun, *, is_fresh: bool) -> bool:
    """True if the base may be red for a cause that has passed, such as a service that was down."""
    return any(map(_was_killed, run.checks)) or (not is_fresh and bool(run.failing or not run.passed))


def confirmed(earlier: SuiteRun, now: SuiteRun) -> SuiteRun:
    """Merges two runs of the base, keeping only the failures that both had."""
    passed = {test: case for test, case in earlier.results.items() if case.outcome == "passed"}
    checks = []
    for old, new in zip(earlier.checks, now.checks, strict=True):
        cases = [passed.get(case.id, case) for case in new.cases]
        keeps_old = old.passed and not new.passed
        checks.append(old if keeps_old else replace(new, cases=cases, uses=old.uses))
    return SuiteRun(checks)


def _was_killed(check: Check) -> bool:
    """True if a signal from outside ended the check. A shell adds 128 to its number, and make reports it in words."""
    code, output = check.result.exit_code or 0, check.result.output
    by_make = re.search(r"\] (Killed|Terminated|Interrupt|Error 1(30|37|43))$|KeyboardInterrupt", output)
    return not check.result.timed_out and (code in _KILLED or bool(by_make))


def refuse_unusable(run: SuiteRun, work: WorkTree) -> None:
    """Raises InputError for checks that no code change could make pass."""
    for check in run.checks:
        if cause := _why_cannot_start(check, work):
            raise InputError(
                f"The check `{check.result.command}` cannot start: {cause}. Correct the command, or install "
                f"what it needs, for example with a setup command.\n{clip(check.result.output, 600)}".strip()
            )
    for selector in work.policy.must_pass:
        unloaded = (test for test in run.failing if "::" not in test)
        may_exist = any("::" not in selector or names(file_of(selector), file) for file in unloaded)
        if not may_exist and not work.policy.hidden and not any(names(selector, t) for t in run.results):
            hint = did_you_mean(selector, run.results) if run.results else " The checks report no tests."
            raise InputError(f'--must-pass: no test is named "{selector}". Give a test\'s id or name.{hint}')


def _why_cannot_start(check: Check, work: WorkTree) -> str | None:
    result = check.result
    if check.passed or check.cases:
        return None
    if result.output.startswith(NOT_RUN):
        return "its tests are answered from a cache"
    if cause := next(
        filter(None, (each.why_cannot_start(result.output, work.path) for each in LANGUAGES)), None
    ):
        return cause
    if result.exit_code in (126, 127) or re.search(r"\] Error 12[67]$", result.output):
        missing = _NOT_FOUND.findall(result.output)
        # A script of the project may be calling the very program that is still to be written.
        if missing and missing[-1].startswith("./") and missing[-1] not in result.command:
            return None
        return f'"{missing[-1]}" is missing or not executable' if missing else "a program is missing"
    return None


def _drop_stale(cache: Path) -> None:
    for record in cache.glob("*.json"):
        with suppress(OSError):
            if time.time() - record.stat().st_mtime > _CACHE_SECONDS:
                record.unlink()
