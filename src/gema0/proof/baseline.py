"""The checks on the base: run once, refused when they cannot start, and remembered."""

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
from gema0.proof.census import Case, file_of, names
from gema0.proof.suite import Check, Overlay, Suite, SuiteRun
from gema0.workspace import environment
from gema0.workspace.files import write_atomic
from gema0.workspace.worktree import WorkTree

_FORMAT = 1
# What no fingerprint sees, such as a database or the date, must not be remembered for long.
_FRESH_FOR = 12 * 3600
_READ_ONLY = re.compile(r"Read-only file system|EROFS")
_NOT_FOUND = re.compile(r"([^\s:]+): (?:command )?(?:not found|No such file or directory|Permission denied)")
_NO_MODULE = re.compile(r"^\S*python[\d.]*(?:\.exe)?: No module named '?([\w.]+)", re.MULTILINE)


async def run_base(suite: Suite, base: str, cache: Path, hidden: Overlay | None = None) -> SuiteRun:
    work = suite.work
    laid = hashlib.sha256(repr(hidden).encode()).hexdigest()
    record = cache / f"{_fingerprint(work, await work.tree.ledger.tree_of(base) + laid)}.json"
    with suppress(OSError, ValueError, TypeError, KeyError):
        if time.time() - record.stat().st_mtime < _FRESH_FOR:
            saved = json.loads(record.read_bytes())
            checks = [
                Check(CheckResult(**result), [Case(*case) for case in cases], recipe)
                for result, cases, recipe in saved["checks"]
            ]
            suite.sealed = saved["sealed"]
            return SuiteRun(checks)
    run = await suite.run(base, hidden, secret=bool(hidden))
    if work.sandbox and any(_READ_ONLY.search(check.result.output) for check in run.checks):
        suite.sealed = False  # This project's checks install packages themselves.
        run = await suite.run(base, hidden, secret=bool(hidden))
    if not any(check.result.timed_out or _obstacle(check, work) for check in run.checks):
        rows = [(check.result.model_dump(), check.cases, check.recipe) for check in run.checks]
        write_atomic(record, json.dumps({"sealed": suite.sealed, "checks": rows}))
        _drop_stale(cache)
    return run


def refuse_unusable(run: SuiteRun, work: WorkTree) -> None:
    """No agent can make these checks pass, so say so before one is paid to try."""
    for check in run.checks:
        if cause := _obstacle(check, work):
            raise InputError(
                f"The check `{check.result.command}` cannot start: {cause}. Correct the command, or install "
                f"what it needs, for example with --setup.\n{clip(check.result.output, 600)}".strip()
            )
    for selector in work.policy.must_pass:
        unloaded = (test for test in run.failing if "::" not in test)
        may_exist = any("::" not in selector or names(file_of(selector), file) for file in unloaded)
        if not may_exist and not work.policy.hidden and not any(names(selector, t) for t in run.census):
            hint = did_you_mean(selector, run.census) if run.census else " The checks report no tests."
            raise InputError(f'--must-pass: no test is named "{selector}". Give a test\'s id or name.{hint}')


def _obstacle(check: Check, work: WorkTree) -> str | None:
    result = check.result
    if check.passed or check.cases:
        return None
    module = _NO_MODULE.search(result.output)
    if module and not (work.path / module[1].partition(".")[0]).exists():
        return f'Python has no module "{module[1]}"'
    if result.exit_code in (126, 127) or re.search(r"\] Error 12[67]$", result.output):
        missing = _NOT_FOUND.findall(result.output)
        # A script of the project may be calling the very program that is still to be written.
        if missing and missing[-1].startswith("./") and missing[-1] not in result.command:
            return None
        return _absence(missing[-1], result.exit_code) if missing else "a program is missing"
    if usage := re.search(r"error: (unrecognized arguments: .*)|(Missing script: .*)", result.output):
        return usage[1] if usage[1] and "pytest" in result.output else usage[2]
    return None


def _absence(program: str, exit_code: int | None) -> str:
    target = Path(os.path.realpath(program))
    if exit_code == 127 and program.startswith("/") and target.is_relative_to("/tmp") and target.exists():
        return f'"{program}" leads to {target}, but the sandbox has a /tmp of its own'
    return f'"{program}" is missing or not executable'


def _fingerprint(work: WorkTree, tree: str) -> str:
    """Everything that decides the result: the code, the rules, and what is installed."""
    policy, root = work.policy, work.tree.ledger.repo.root
    variables = environment.inherited(policy.pass_env)
    # Programs that a command names, but not the files that it writes.
    named = [Path(p) for check in policy.checks for p in re.findall(r"(?<![>\w./])(?<!> )/[\w./+-]+", check)]
    tools = [Path(folder) for folder in variables.get("PATH", "").split(os.pathsep)]
    carried = [root / path for path in work.tree.kept if path not in ("target", ".gradle")]
    prefixes = [*(tool.parent for tool in tools), *(path.parent.parent for path in named), *carried]
    prefixes += [Path.home() / ".local", *Path.home().glob(".pyenv/versions/*")]
    packages = [found for prefix in prefixes for found in prefix.glob("[lL]ib/python*/*-packages")]
    packages += [prefix / "Lib" / "site-packages" for prefix in prefixes]
    packages += [Path(folder) for folder in variables.get("PYTHONPATH", "").split(os.pathsep) if folder]
    watched = [*filter(Path.is_file, named), *tools, *carried, *packages]
    watched += [path / ".package-lock.json" for path in carried]
    rules = policy.model_dump(include={"checks", "setup", "carry", "junit", "check_network", "writable"})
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
            if time.time() - record.stat().st_mtime > _FRESH_FOR:
                record.unlink()
