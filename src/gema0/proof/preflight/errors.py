"""Causes that an error names, where no experiment can be made or none is needed."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from gema0.core.verdict import Verdict
from gema0.proof.languages import LANGUAGES, any_of, detection
from gema0.proof.languages.project import Detected
from gema0.proof.preflight import hidden_paths
from gema0.proof.preflight.advice import Lack, added
from gema0.proof.results import file_of
from gema0.workspace import environment, platform
from gema0.workspace.git import nul_separated
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.worktree import WorkTree

_MOST_NAMED = 6
_MISSING_MODULE = any_of(language.missing_package for language in LANGUAGES)
_IS_MISSING = re.compile(
    r"(?i)no such file|not found|ENOENT|not exist|(cannot|can't|could not) (open|find|read|stat)"
)
_IS_READ_ONLY = re.compile(
    r"(?i)read-only file system|EROFS" + "|operation not permitted" * platform.IS_MACOS
)


def output_of(verdict: Verdict) -> str:
    return "\n".join(
        [*(check.output for check in verdict.checks), *(f.message for f in verdict.tests.failures)]
    )


def mentions(text: str, name: str) -> bool:
    # A settings library reports API_URL as its field, api_url.
    return bool(re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE if "_" in name else 0))


def withheld(work: WorkTree, output: str) -> Lack | None:
    if not (names := [name for name in environment.withheld(work.policy.pass_env) if mentions(output, name)]):
        return None
    return Lack(f"It did not get {', '.join(names)}.", added(work.policy, "pass_env", names))


def out_of_sight(work: WorkTree, output: str) -> Lack | None:
    """Names a path that the sandbox hides, if an error says that it is missing."""
    lines = "\n".join(filter(_IS_MISSING.search, output.splitlines()))
    if not (paths := list(map(hidden_paths.as_typed, hidden_paths.named_in(work, lines))) if lines else []):
        return None
    return Lack(f"The sandbox does not show {paths[0]}.", added(work.policy, "readable", paths[:_MOST_NAMED]))


def read_only(work: WorkTree, output: str) -> Lack | None:
    """Explains a failed write to a place outside the project that the sandbox keeps read-only."""
    lines = (line for line in output.splitlines() if _IS_READ_ONLY.search(line))
    for path in (found for line in lines for found in list(paths_in(line))[-1:]):
        folder = next(filter(Path.is_dir, (path, *path.parents)))
        is_ours = any(folder.is_relative_to(place) for place in (work.path, work.tree.private_git.repo.root))
        if work.sandbox and not is_ours and os.access(folder, os.W_OK):
            # The whole home folder would leave little of the sandbox.
            is_broad = Path.home().is_relative_to(folder)
            target = Path(*path.parts[: len(folder.parts) + 1]) if is_broad else folder
            create = f" Create {target}." if is_broad else ""
            return Lack(
                f"The sandbox does not let it write to {path}.{create}",
                added(work.policy, "writable", [hidden_paths.as_typed(target)]),
            )
    return None


async def uninstalled(work: WorkTree, base: str, verdict: Verdict) -> Lack | None:
    """Explains a failed import of a module that the project declares or holds, but that is not installed."""
    modules = {"".join(found).lower() for found in _MISSING_MODULE.findall(output_of(verdict))}
    if not modules:
        return None
    project = await detection.project_at(work.tree.private_git, base, work.policy.workdir)
    if (found := await detection.detect(project)) is None:
        return None
    own = {name for name in modules if f"src/{name}/__init__.py" in project.files and not work.policy.setup}
    if not (missing := sorted(modules & found.declared | own)):
        return None
    cause = f"The checks cannot import {', '.join(missing)}, which is not installed."
    return await not_set_up(work, base, cause, missing)


async def not_set_up(work: WorkTree, base: str, cause: str, modules: Sequence[str] = ()) -> Lack | None:
    """Proposes the project's own set-up, unless that is in use already."""
    found = await detected(work, base, modules)
    if found is None or found.setup is None or found.setup in (work.policy.setup or ""):
        return None
    return Lack(cause, {"setup": found.setup})


async def unbuilt(work: WorkTree, base: str, verdict: Verdict) -> Lack | None:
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
    found = await detected(work, base) if ignored else None
    if not (found and found.build):
        return None
    (first, *others), path = work.policy.checks, ignored.partition("\0")[0]
    return Lack(
        f"The tests import {path}, which is ignored and has not been built.",
        {"checks": [f"{found.build} && {first}", *others]},
    )


async def detected(work: WorkTree, base: str, modules: Sequence[str] = ()) -> Detected | None:
    project = await detection.project_at(work.tree.private_git, base, work.policy.workdir)
    return await detection.detect(project, also=modules)
