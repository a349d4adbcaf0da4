"""Finds what a fresh tree lacks that the user's terminal has, before an agent is paid to work there.

Nothing runs in the user's checkout. Whatever the failures point to is tried in the fresh tree instead, and is named
only if that mends one of them.
"""

import json
import os
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from gema0.core.errors import InputError
from gema0.core.text import clip, one_line
from gema0.core.verdict import Verdict
from gema0.proof.change.blobs import read_blobs
from gema0.proof.checks import hidden_paths
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.languages import LANGUAGES, any_of, detection
from gema0.proof.languages.project import Detected
from gema0.proof.results import file_of, having, outcome_of
from gema0.proof.runners.selection import Selection
from gema0.proof.verdict import verdict_of_base
from gema0.workspace import environment
from gema0.workspace.git import nul_separated
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.worktree import SetupError, WorkTree

_MOST_CANDIDATES, _MOST_FILES, _MOST_BYTES = 6, 5000, 64 * 1024**2
_MOST_SOURCES = 200
_MISSING_MODULE = any_of(language.missing_package for language in LANGUAGES)
_LEFTOVERS = re.compile(r"(^|/)(__pycache__|\.\w+_cache|\.tox|\.coverage|\.DS_Store|[^/]+\.(py[co]|log))$")
_LINTER = re.compile(
    r"^(?!.*(test|spec)\b).*(lint|\b(ruff|flake8|black|isort|mypy|\w*pyright|ty|tsc|type-?check|types|biome"
    r"|format|fmt|prettier|clippy|vet)\b)"
)
_IS_MISSING = re.compile(
    r"(?i)no such file|not found|ENOENT|not exist|(cannot|can't|could not) (open|find|read|stat)"
)
_CAUSES = {
    "pass_env": "the variable {}",
    "carry": "the ignored path {}",
    "readable": "{}, which the sandbox hides",
}
_DOTENV = re.compile(r"(^|/)\.env(\.[\w.]+)?$")


class MissingFromTreeError(InputError):
    """The checks fail for lack of something that no change of the code would bring."""


@dataclass(frozen=True)
class _Candidate:
    key: str  # The key of gema0.toml that would bring it.
    name: str


async def baseline(
    checker: Checker, base: str, echo: Callable[[str], None], *, is_users_machine: bool = True
) -> Verdict:
    """Returns how the checks go on a base. An error names the line of gema0.toml that would mend it."""
    work = checker.work
    try:
        verdict = await verdict_of_base(base, checker)
    except SetupError as error:
        causes = (_read_only, _out_of_sight, _withheld) if is_users_machine else ()
        if problem := next(filter(None, (cause(work, str(error)) for cause in causes)), None):
            raise SetupError(f"{error}\n{problem}") from None
        raise
    except InputError as error:
        if "cannot start" in str(error) and is_users_machine and (problem := _out_of_sight(work, str(error))):
            raise InputError(f"{error}\n{problem}") from None
        if "cannot start" in str(error) and (lines := await _setup_lines(work, base)):
            raise InputError(f"{error}\n{_advice(work, lines)}") from None
        raise
    if is_users_machine and not work.policy.tolerate_failing:
        await refuse_hidden_skips(checker, base)
    if verdict.status != "failed" or any(check.timed_out for check in verdict.checks):
        return verdict
    problem = await _uninstalled(work, base, verdict)
    if is_users_machine:
        problem = problem or _read_only(work, _output(verdict)) or await _left_behind(work, base, verdict)
    problem = problem or await _unbuilt(work, base, verdict)
    if problem and not work.policy.tolerate_failing:
        raise MissingFromTreeError(problem)
    if problem:
        echo(problem)
    return verdict


async def refuse_hidden_skips(checker: Checker, base: str) -> None:
    """Raises if a test of the base skips itself only because the sandbox hides a path. It would prove nothing."""
    work, before = checker.work, await checker.base_run(base)
    if not (skipped := having(before.results, "skipped")):
        return
    paths = hidden_paths.named_in(work, "", await _sources_of(work, base, skipped))[:_MOST_CANDIDATES]
    if not (candidates := [_Candidate("readable", hidden_paths.as_typed(path)) for path in paths]):
        return
    await checker.provide_anew(base)  # A change that anyone may have made can have run in the tree.

    async def running(given: Sequence[_Candidate]) -> set[str]:
        passed = having((await _trial(work, base, given, only=Selection.of(skipped))).results, "passed")
        return {test for test in passed if outcome_of(before.results, test) == "skipped"}

    if tests := await running(candidates):
        names = [each.name for each in await _needed(candidates, running, tests)]
        raise MissingFromTreeError(
            f"{clip(min(tests), 200)} is skipped in a fresh tree, since the sandbox hides {' and '.join(names)}. "
            f"Leave it out of the check if you do not want it run. {_advice(work, [_setting(work, 'readable', names)])}"
        )


async def red_before(checker: Checker, base: str, verdict: Verdict, *, is_users_machine: bool) -> str | None:
    """Names a check that fails without the change too, with the cause if the base's output shows it.

    No variable or ignored file is tried, since the tree has run a change that anyone may have made.
    """
    if not (both := [check.command for check in verdict.checks if check.failed_on_base]):
        return None
    work, before = checker.work, await verdict_of_base(base, checker)
    output = _output(before)
    cause = (_read_only(work, output) or _out_of_sight(work, output)) if is_users_machine else None
    cause = cause or await _uninstalled(work, base, before) or await _unbuilt(work, base, before)
    remedy = (
        f"{cause}\nCommit it on the base, whose rules judge the change."
        if cause
        else "If it passes in your terminal, `gema0 doctor` tells what a fresh tree lacks."
    )
    return f"`{one_line(both[0])}` fails on the base too. {remedy}"


def red_linters(baseline: Verdict) -> str | None:
    """Returns a warning about linters that fail on the base, which the agent would have to mend too."""
    red = [c.command for c in baseline.checks if c.exit_code and _LINTER.search(c.command)]
    if not red or not (others := [check.command for check in baseline.checks if check.command not in red]):
        return None
    return (
        f"`{'` and `'.join(red)}` {'fails' if len(red) == 1 else 'fail'} before any change, so the agent must "
        f"mend that too. If it is beside the goal, set this in gema0.toml: {_line('checks', others)}"
    )


def _withheld(work: WorkTree, output: str) -> str | None:
    if not (names := _named_variables(work, output)):
        return None
    return f"It did not get {', '.join(names)}. {_advice(work, [_setting(work, 'pass_env', names)])}"


def _out_of_sight(work: WorkTree, output: str) -> str | None:
    """Names a path that the sandbox hides, if an error says that it is missing. Nothing is run to confirm it."""
    lines = "\n".join(filter(_IS_MISSING.search, output.splitlines()))
    if not (
        paths := [hidden_paths.as_typed(path) for path in hidden_paths.named_in(work, lines)] if lines else []
    ):
        return None
    line = _setting(work, "readable", paths[:_MOST_CANDIDATES])
    return f"The sandbox does not show {paths[0]}. {_advice(work, [line])}"


def _read_only(work: WorkTree, output: str) -> str | None:
    """Explains a failed write to a place outside the project that the sandbox keeps read-only."""
    lines = (line for line in output.splitlines() if re.search(r"(?i)read-only file system|EROFS", line))
    for path in (found for line in lines for found in list(paths_in(line))[-1:]):
        folder = next(filter(Path.is_dir, (path, *path.parents)))
        is_ours = any(folder.is_relative_to(place) for place in (work.path, work.tree.private_git.repo.root))
        if work.sandbox and not is_ours and os.access(folder, os.W_OK):
            # The whole home folder would leave little of the sandbox.
            is_broad = Path.home().is_relative_to(folder)
            target = Path(*path.parts[: len(folder.parts) + 1]) if is_broad else folder
            line = _setting(work, "writable", [hidden_paths.as_typed(target)])
            create = f" Create {target}." if is_broad else ""
            return f"The sandbox does not let it write to {path}.{create} {_advice(work, [line])}"
    return None


async def _uninstalled(work: WorkTree, base: str, verdict: Verdict) -> str | None:
    """Explains a failed import of a module that the project declares or holds, but that is not installed."""
    modules = {"".join(found).lower() for found in _MISSING_MODULE.findall(_output(verdict))}
    if not modules:
        return None
    project = await detection.project_at(work.tree.private_git, base, work.policy.workdir)
    if (found := await detection.detect(project)) is None:
        return None
    own = {name for name in modules if f"src/{name}/__init__.py" in project.files and not work.policy.setup}
    missing = sorted(modules & found.declared | own)
    if not missing or not (lines := await _setup_lines(work, base, missing)):
        return None
    return f"The checks cannot import {', '.join(missing)}, which is not installed. {_advice(work, lines)}"


async def _unbuilt(work: WorkTree, base: str, verdict: Verdict) -> str | None:
    """Explains a failed import of an ignored file that the project's build would make."""
    paths = {
        posixpath.normpath(posixpath.join(posixpath.dirname(file_of(failure.test)), path))
        for failure in verdict.tests.failures
        for path in re.findall(r"Cannot find module '(\.[^']+)'", failure.message)
    }
    if not paths or "build" in " ".join([*work.policy.checks, work.policy.setup or ""]):
        return None
    git = work.tree.git.with_env(GIT_LITERAL_PATHSPECS="0")
    ignored = await git("check-ignore", "-z", "--stdin", stdin=nul_separated(sorted(paths)), ok=(0, 1, 128))
    found = await _detected(work, base) if ignored else None
    if not (found and found.build):
        return None
    first, *others = work.policy.checks
    line, path = _line("checks", [f"{found.build} && {first}", *others]), ignored.partition("\0")[0]
    return f"The tests import {path}, which is ignored and has not been built. {_advice(work, [line])}"


async def _detected(work: WorkTree, base: str, modules: Sequence[str] = ()) -> Detected | None:
    project = await detection.project_at(work.tree.private_git, base, work.policy.workdir)
    return await detection.detect(project, also=modules)


async def _setup_lines(work: WorkTree, base: str, modules: Sequence[str] = ()) -> list[str]:
    found = await _detected(work, base, modules)
    if found is None or found.setup is None or found.setup in (work.policy.setup or ""):
        return []
    return [_line("setup", found.setup)]


async def _left_behind(work: WorkTree, base: str, verdict: Verdict) -> str | None:
    output, root = _output(verdict), work.tree.private_git.repo.root
    # A file that cannot be loaded may use what it lacks without its error saying so.
    unloaded = [failure.test for failure in verdict.tests.failures if "::" not in failure.test]
    sources = [await work.tree.private_git.read(base, file) or b"" for file in unloaded]
    evidence = output + "\n" + b"\n".join(sources).decode(errors="replace")
    is_unloaded = bool(unloaded) or not verdict.tests.passed + verdict.tests.failed
    variables = list(dict.fromkeys(_named_variables(work, evidence) + await _read_variables(work)))
    paths = await _named_paths(
        work, evidence, with_dotenv=is_unloaded or bool(re.search(r"\b[A-Z]+_[A-Z]", output))
    )
    candidates = [_Candidate("pass_env", name) for name in variables[:_MOST_CANDIDATES]]
    candidates += [_Candidate("carry", path) for path in paths[:_MOST_CANDIDATES] if _fits(root, path)]
    code = await _sources_of(work, base, [failure.test for failure in verdict.tests.failures])
    unseen = hidden_paths.named_in(work, "\n".join([output, *work.policy.checks]), code)
    candidates += [_Candidate("readable", hidden_paths.as_typed(path)) for path in unseen[:_MOST_CANDIDATES]]
    if not candidates or not (mended := await _mended(work, base, verdict, candidates)):
        return None
    candidates = await _needed(candidates, partial(_mended, work, base, verdict), mended)
    lines = [
        _setting(work, key, names)
        for key in _CAUSES
        if (names := [candidate.name for candidate in candidates if candidate.key == key])
    ]
    cause = " and ".join(_CAUSES[each.key].format(each.name) for each in candidates)
    found = await _detected(work, base)
    if found and found.build and any(c.key == "carry" and not _DOTENV.search(c.name) for c in candidates):
        build = " && ".join(filter(None, [work.policy.setup or found.setup, found.build]))
        lines.append(
            f"A carried path is not built again. If it is made from the sources, set: {_line('setup', build)}"
        )
    return f"{clip(min(mended), 200)} fails in a fresh tree, which lacks {cause}. {_advice(work, lines)}"


async def _needed(
    candidates: list[_Candidate], effect: Callable[[list[_Candidate]], Awaitable[set[str]]], of_all: set[str]
) -> list[_Candidate]:
    """Returns the candidates without those that make no difference to the effect."""
    for candidate in reversed(list(candidates)):
        others = [each for each in candidates if each != candidate]
        if others and await effect(others) >= of_all:
            candidates = others
    return candidates


async def _sources_of(work: WorkTree, base: str, tests: Iterable[str]) -> str:
    files = set(sorted(set(map(file_of, tests)))[:_MOST_SOURCES])
    files |= {(folder / "conftest.py").as_posix() for file in files for folder in PurePosixPath(file).parents}
    entries = await work.tree.private_git.files(base)
    blobs = await read_blobs(work.tree.private_git, (entries[file] for file in files if file in entries))
    return b"\n".join(blobs.values()).decode(errors="replace")


async def _trial(
    work: WorkTree,
    base: str,
    candidates: Sequence[_Candidate],
    *,
    network: bool = False,
    only: Selection | None = None,
) -> SuiteRun:
    """Runs the checks on the base, in a tree that has the candidates."""
    names = [candidate.name for candidate in candidates if candidate.key == "pass_env"]
    # The user has not yet said that the checks may have a secret.
    variables = {
        name: "placeholder" if environment.looks_secret(name) else os.environ[name] for name in names
    }
    root = work.tree.private_git.repo.root
    files = [file for each in candidates if each.key == "carry" for file in _files(root / each.name)]
    shown = [candidate.name for candidate in candidates if candidate.key == "readable"]
    # Nor that they may have these paths. So they get no network, and can leave nothing in a cache.
    policy = work.policy.replace(
        readable=(*work.policy.readable, *shown), check_network=network and not shown
    )
    sandbox = work.sandbox and work.sandbox.plus(hidden=[work.cache] if shown else ())
    try:
        return await Suite(replace(work, extra_env=variables, policy=policy, sandbox=sandbox)).run(
            base, {file.relative_to(root).as_posix(): file.read_bytes() for file in files}, only=only
        )
    finally:
        await work.tree.checkout(base)


async def _mended(work: WorkTree, base: str, verdict: Verdict, candidates: Sequence[_Candidate]) -> set[str]:
    """Returns the tests, files and checks that get further once the tree has the candidates."""
    trial = await _trial(work, base, candidates, network=any(c.network == "open" for c in verdict.checks))
    names = [candidate.name for candidate in candidates if candidate.key == "pass_env"]
    shown = [PurePosixPath(candidate.name).name for candidate in candidates if candidate.key == "readable"]
    if shown and (problem := _read_only(work, "\n".join(check.result.output for check in trial.checks))):
        raise MissingFromTreeError(problem)
    loaded = {file_of(test) for test in trial.results if "::" in test}
    names += [_stem(candidate.name) for candidate in candidates if candidate.key != "pass_env"]
    mended = set()
    for failure in verdict.tests.failures:
        after = trial.results.get(failure.test)
        # It may only get as far as another error: a placeholder is refused, or the goal's own code is missing.
        is_other_error = after and _complains(failure.message, names) and not _complains(after.message, names)
        if (after and after.outcome == "passed") or (not after and failure.test in loaded) or is_other_error:
            mended.add(failure.test)
    for before, check in zip(verdict.checks, trial.checks, strict=False):
        has_begun = check.cases and not verdict.tests.passed + verdict.tests.failed
        # A command that goes on after an error may be red for the goal's sake alone.
        goes_on = before.exit_code == check.result.exit_code and re.search(r";|\|\||!", before.command)
        last_line = before.output.rpartition("\n")[2]
        is_found = not goes_on and _misses(last_line, shown) and not _misses(check.result.output, shown)
        if before.exit_code and not mended and (check.passed or has_begun or is_found):
            mended.add(f"`{before.command}`")
    return mended


def _misses(output: str, names: Iterable[str]) -> bool:
    return any(name in line for line in filter(_IS_MISSING.search, output.splitlines()) for name in names)


def _complains(message: str, names: Iterable[str]) -> bool:
    """True if the error itself mentions one of the names. The source lines of a traceback do not count."""
    errors = "\n".join(re.findall(r"(?m)^(?:E  |[\w.]*(?:Error|Exception|Configured)\b).*", message))
    return any(_mentions(errors, name) for name in names)


def _output(verdict: Verdict) -> str:
    return "\n".join(
        [*(check.output for check in verdict.checks), *(f.message for f in verdict.tests.failures)]
    )


def _named_variables(work: WorkTree, text: str) -> list[str]:
    return [name for name in environment.withheld(work.policy.pass_env) if _mentions(text, name)]


async def _read_variables(work: WorkTree) -> list[str]:
    """Returns the withheld variables that the code reads. One with a default is named by no error."""
    asks = (
        r"([Gg]etenv|environ|LookupEnv|process\.env|meta\.env|env::var|ENV)[^[:space:]]{0,12}[A-Z][A-Z0-9_]+"
    )
    found = await work.tree.git("grep", "-I", "-h", "-o", "-E", asks, ok=(0, 1, 128))
    words = set(re.findall(r"\w+", found))
    return [name for name in environment.withheld(work.policy.pass_env) if name in words]


def _mentions(text: str, variable: str) -> bool:
    # A settings library reports API_URL as its field, api_url.
    return bool(re.search(rf"\b{re.escape(variable)}\b", text, re.IGNORECASE if "_" in variable else 0))


async def _named_paths(work: WorkTree, text: str, *, with_dotenv: bool) -> list[str]:
    repo, words = work.tree.private_git.repo, set(re.findall(r"[\w-]+", text))
    private = [repo.root / NOTES_FOLDER, work.path, *map(Path, filter(None, [work.policy.hidden]))]
    return [
        path
        for path in await repo.ignored_paths()
        if not (_LEFTOVERS.search(path) or os.path.lexists(work.path / path))
        and not any(folder.is_relative_to(repo.root / path) for folder in private)
        and (_stem(path) in words or (with_dotenv and _DOTENV.search(path)))
    ]


def _stem(path: str) -> str:
    return PurePosixPath(path).name.lstrip(".").partition(".")[0]


def _files(path: Path) -> Iterable[Path]:
    return filter(Path.is_file, path.rglob("*") if path.is_dir() else [path])


def _fits(root: Path, path: str) -> bool:
    size = 0
    for count, file in enumerate(_files(root / path)):
        size += file.stat().st_size
        if count >= _MOST_FILES or size > _MOST_BYTES or not os.access(file, os.R_OK):
            return False
    return True


def _setting(work: WorkTree, key: str, added: Sequence[str]) -> str:
    """Returns a key's line for gema0.toml with more values. A subfolder's paths are relative to that folder."""
    values = [*getattr(work.policy, key), *added]
    if key == "carry":
        values = [posixpath.relpath(path, work.policy.workdir or ".") for path in values]
    return _line(key, values)


def _line(key: str, value: str | Sequence[str]) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _advice(work: WorkTree, lines: Sequence[str]) -> str:
    file = PurePosixPath(work.policy.workdir, "gema0.toml")
    return f"Set this at the top of {file}:\n" + "\n".join(f"  {line}" for line in lines)
