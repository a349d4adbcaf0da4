"""Runs the checks on the base, caches the result, and rejects checks that cannot start."""

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.text import clip, did_you_mean
from gema0.core.verdict import CheckResult
from gema0.proof.checks import network
from gema0.proof.checks.diagnosis import NOT_RUN
from gema0.proof.checks.partial_runs import still_failing
from gema0.proof.checks.suite import Check, Overlay, Suite, SuiteRun
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import Case, file_of, names
from gema0.workspace import environment
from gema0.workspace.files import write_atomic
from gema0.workspace.worktree import WorkTree

_FORMAT = 4
# The cache key cannot cover a database or the date, so entries expire.
_CACHE_SECONDS = 12 * 3600
_KILLED = {code for number in (1, 2, 9, 15) for code in (-number, 128 + number)}
_READ_ONLY = re.compile(r"Read-only file system|EROFS")
_NOT_FOUND = re.compile(r"([^\s:]+): (?:command )?(?:not found|No such file or directory|Permission denied)")


async def run_base(
    suite: Suite, base: str, cache: Path, hidden: Overlay | None = None, *, use_cache: bool = True
) -> SuiteRun:
    work, record = suite.work, await _record(suite, base, cache, hidden)
    with suppress(OSError, ValueError, TypeError, KeyError):
        if use_cache and time.time() - record.stat().st_mtime < _CACHE_SECONDS:
            saved = json.loads(record.read_bytes())
            checks = [
                Check(CheckResult(**result), [Case(*case) for case in cases], recipe)
                for result, cases, recipe in saved["checks"]
            ]
            suite.packages_read_only = saved["sealed"]
            network.restore(suite, base, saved["network"])
            return SuiteRun(checks, is_cached=True)
    run = await network.run_base(suite, base, hidden)
    if work.sandbox and any(_READ_ONLY.search(check.result.output) for check in run.checks):
        suite.packages_read_only = False  # This project's checks install packages themselves.
        run = await network.run_base(suite, base, hidden)
    await remember(suite, base, cache, run, hidden)
    return run


async def remember(
    suite: Suite, commit: str, cache: Path, run: SuiteRun, hidden: Overlay | None = None
) -> None:
    if not any(c.result.timed_out or _was_killed(c) or _why_cannot_start(c, suite.work) for c in run.checks):
        rows = [(check.result.model_dump(), check.cases, check.recipe) for check in run.checks]
        record = await _record(suite, commit, cache, hidden)
        write_atomic(
            record,
            json.dumps(
                {"sealed": suite.packages_read_only, "network": network.need_of(suite), "checks": rows}
            ),
        )
        _drop_stale(cache)


async def confirm_red(suite: Suite, base: str, cache: Path, earlier: SuiteRun) -> SuiteRun:
    """Reruns the base's failures, and returns the base with only those that fail again."""
    is_hopeless = any(c.result.timed_out or _why_cannot_start(c, suite.work) for c in earlier.checks)
    if is_hopeless or (earlier.passed and not earlier.failing):
        return earlier
    may_select = suite.work.policy.select_tests and not any(map(_was_killed, earlier.checks))
    if may_select and await still_failing(suite, base, earlier, earlier.failing):
        return earlier
    run = confirmed(earlier, await run_base(suite, base, cache, use_cache=False))
    await remember(suite, base, cache, run)
    return run


async def _record(suite: Suite, commit: str, cache: Path, hidden: Overlay | None) -> Path:
    laid = hashlib.sha256(repr(hidden).encode()).hexdigest()
    return (
        cache / f"{_fingerprint(suite.work, await suite.work.tree.private_git.tree_of(commit) + laid)}.json"
    )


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
        checks.append(old if keeps_old else Check(new.result, cases, new.recipe))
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


def _fingerprint(work: WorkTree, tree: str) -> str:
    """Returns the cache key: a hash of the code, the policy and what is installed."""
    policy, root = work.policy, work.tree.private_git.repo.root
    variables = environment.inherited(policy.pass_env)
    # Programs that a command names, but not the files that it writes.
    named = [Path(p) for check in policy.checks for p in re.findall(r"(?<![>\w./])(?<!> )/[\w./+-]+", check)]
    tools = [Path(folder) for folder in variables.get("PATH", "").split(os.pathsep)]
    build_caches = {cache for language in LANGUAGES for cache in language.build_caches.values()}
    carried = [root / path for path in work.tree.kept if path not in build_caches]
    prefixes = [*(tool.parent for tool in tools), *(path.parent.parent for path in named), *carried]
    packages = [path for language in LANGUAGES for path in language.install_locations(prefixes, variables)]
    watched = [*filter(Path.is_file, named), *tools, *carried, *packages, *work.confinement.readable]
    rules = policy.model_dump(
        include={"checks", "setup", "carry", "junit", "check_network", "readable", "writable"}
    )
    rules["workdir"] = policy.workdir
    facts = [_FORMAT, tree, str(root), rules, variables, bool(work.sandbox), list(map(_changed_at, watched))]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _changed_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _drop_stale(cache: Path) -> None:
    for record in cache.glob("*.json"):
        with suppress(OSError):
            if time.time() - record.stat().st_mtime > _CACHE_SECONDS:
                record.unlink()
