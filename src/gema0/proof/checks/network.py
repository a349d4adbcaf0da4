"""Decides whether the checks get the network. Only the base, which is trusted, can show that they need it."""

import posixpath
import re
import shlex
from dataclasses import replace
from typing import Literal

from gema0.proof.change.delta import Delta
from gema0.proof.checks.partial_runs import run_part
from gema0.proof.checks.suite import Fetch, Overlay, Suite, SuiteRun
from gema0.proof.languages import LANGUAGES, any_of
from gema0.proof.results import having
from gema0.proof.runners.selection import Selection

# With `to_fetch`, the base's checks download what they need, and then every check runs with the network closed.
Need = Literal["none", "to_fetch", "always"]

# Some drivers wait for ever for a database that they cannot reach.
IDLE_SECONDS = 30.0

_DOWNLOADS = {pattern: command for language in LANGUAGES for pattern, command in language.downloads.items()}
_FETCHED_BY_THE_CHECKS = any_of(language.fetched_by_checks for language in LANGUAGES)
CANNOT_CONNECT = re.compile(
    r"(?i)connection ?refused|ECONNREFUSED|ENETUNREACH|EAI_AGAIN|\bENOTFOUND|network is unreachable|name resolution"
    r"|(could not|couldn't|failed to|unable to|cannot) (connect|resolve)|no such host|UnknownHost|fetch failed"
    r"|ConnectError|ConnectionError|connection to server"
)


async def run_base(suite: Suite, base: str, hidden: Overlay | None, *, learn: bool) -> SuiteRun:
    """Runs the base offline, then online if a test fails or is skipped, and records whether it needs the network."""

    async def run(timeout: float | None = None) -> SuiteRun:
        return await suite.run(base, hidden, secret=bool(hidden), learn=learn, timeout=timeout)

    is_undecided, limit = suite.may_open_network and not suite.needs_network, suite.work.policy.check_timeout
    with suite.temporarily(idle_timeout=IDLE_SECONDS if is_undecided else None):
        closed = await run()
    was_idle = any(check.result.timed_out and check.result.seconds < limit for check in closed.checks)
    # A test may skip itself when it finds no database.
    unsure = [*closed.failing, *having(closed.results, "skipped")]
    if not is_undecided or (closed.passed and not unsure):
        return closed
    with suite.temporarily(needs_network=True):
        if suite.work.policy.select_tests and not hidden and _only_tests_fail(closed):
            part = await run_part(suite, base, {}, Selection.of(unsure), like=closed)
            if set(closed.failing) <= set(part.failing) and not _gets_further(part, closed):
                return replace(closed, is_confirmed=True)
        opened = await run()
    if was_idle and any(check.result.timed_out for check in opened.checks):
        return opened
    if not (was_idle or _gets_further(opened, closed)):
        return replace(closed, is_confirmed=set(closed.failing) <= set(opened.failing))
    # The first run may have been a flake, or have lacked only packages that are now in the cache.
    if _gets_further(
        opened, again := await run(min(limit, 2 * opened.seconds + IDLE_SECONDS) if was_idle else None)
    ):
        suite.needs_network = True
        return opened
    suite.fetched(Fetch(base))
    return again


def need_of(suite: Suite) -> Need:
    return "always" if suite.needs_network else "to_fetch" if suite.fetches else "none"


def restore(suite: Suite, base: str, need: Need) -> None:
    """Applies a cached `need`. Packages are fetched again, since the earlier ones went to another tree."""
    suite.needs_network |= need == "always"
    if need == "to_fetch" and Fetch(base) not in suite.fetches:
        suite.fetches.append(Fetch(base))


async def fetch_for(suite: Suite, delta: Delta) -> bool:
    """Schedules the downloads that changed manifests ask for. Returns False if there are no new ones."""
    if not suite.may_open_network or suite.needs_network:
        return False
    commands, others = dict[str, None](), {}
    for edit in (edit for edit in delta.edits if edit.change.after):
        folder, name = posixpath.split(posixpath.relpath(edit.path, suite.work.policy.workdir or "."))
        for command in (command for pattern, command in _DOWNLOADS.items() if re.fullmatch(pattern, name)):
            commands[f"cd {shlex.quote(f'./{folder}')} && {command}"] = None
        if _FETCHED_BY_THE_CHECKS.fullmatch(name):
            others[edit.path] = edit.change.after
    needed = [Fetch(delta.head, tuple(commands))] if commands else []
    if others:
        needed.append(Fetch(await delta.private_git.edited(delta.base, others)))
    new = [fetch for fetch in needed if fetch not in suite.fetches]
    suite.fetches += new
    return bool(new)


def _only_tests_fail(run: SuiteRun) -> bool:
    """False if a check broke off, in which case running some of its tests says nothing of the rest."""
    is_whole = all(not check.result.timed_out for check in run.checks) and all("::" in t for t in run.failing)
    return is_whole and all(c.passed or any(case.outcome == "failed" for case in c.cases) for c in run.checks)


def cannot_connect(run: SuiteRun) -> set[str]:
    """Returns the tests and checks that fail with a network error."""
    said = {case.id: case.message for case in run.results.values() if case.outcome == "failed"}
    said |= {check.result.command: check.result.output for check in run.checks if not check.cases}
    return {name for name, text in said.items() if CANNOT_CONNECT.search(text)}


def _gets_further(run: SuiteRun, than: SuiteRun) -> bool:
    """True if `run` passes more, or fails later. A test that awaits the goal fails at its assertion in both."""
    has_more_tests = set(having(run.results, "passed")) - set(having(than.results, "passed"))
    has_run = set(run.failing) & set(having(than.results, "skipped"))
    pairs = list(zip(run.checks, than.checks, strict=True))
    has_ended = any(old.result.timed_out and not new.result.timed_out for new, old in pairs)
    is_better = any((new.passed and not old.passed) or len(new.cases) > len(old.cases) for new, old in pairs)
    return bool(
        has_more_tests or has_run or is_better or has_ended or cannot_connect(than) - cannot_connect(run)
    )
