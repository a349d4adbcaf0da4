"""Python packages. What is missing goes into a folder of its own; the user's environment is never changed."""

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from gema0.core.findings import Finding
from gema0.proof.change.delta import Edit
from gema0.proof.checks.suite import Suite
from gema0.proof.dependencies.protocol import Unmet, install
from gema0.proof.dependencies.python_manifests import requirements, source_options
from gema0.proof.interpreter import python_command
from gema0.proof.runners.protocol import HOOKS
from gema0.workspace.files import remove, write_atomic

_INSTALLS_ITSELF = re.compile(r"\b(tox|nox|hatch|(pip3?|poetry|pdm|pipenv) (install|sync)|uv sync)\b")
# These leave an environment that matches the lock file, which may list versions for other platforms too.
_SYNCS = re.compile(r"\b((poetry|pdm|pipenv) (install|sync)|uv sync)\b")


async def provide(suite: Suite, edits: list[Edit]) -> list[Finding]:
    """Sets `suite.python_packages` when something had to be installed."""
    changed = [
        (edit, requirement, is_needed)
        for edit in edits
        for before in [requirements(edit.path, edit.before)]
        for requirement, is_needed in requirements(edit.path, edit.after).items()
        if requirement not in before
    ]
    exec_env, policy = suite.work.exec_env, suite.work.policy
    # Only the commands themselves count: a Makefile's `install` target says nothing of its `test` target.
    commands = "\n".join(policy.checks)
    syncs = "uv run" in commands and "UV_NO_SYNC" not in exec_env.env and "--no-sync" not in commands
    installs = suite.has_network and _INSTALLS_ITSELF.search(commands)
    if not changed or syncs or installs or _SYNCS.search(policy.setup or ""):
        return []
    if not (answer := await installed(suite)):
        return []
    versions, markers = answer["versions"], answer["markers"]
    present = {canonicalize_name(name): version for name, version in versions}
    unmet = {
        canonicalize_name(requirement.name): Unmet(edit.path, str(requirement), version)
        # A lock file comes last, so its exact version is the one installed.
        for edit, requirement, is_needed in sorted(changed, key=lambda row: row[0].path.endswith(".lock"))
        for version in [present.get(canonicalize_name(requirement.name))]
        if (not requirement.marker or requirement.marker.evaluate(markers))
        and (not _satisfies(version, requirement) if version else is_needed)
    }
    if not unmet:
        return []
    options = [line for edit in edits for line in source_options(suite.work.path, edit.path, edit.after)]
    lines = [*options, *(each.wanted for each in unmet.values())]
    # What the new versions depend on stays as it is installed, if they allow that.
    kept = [f"{name}=={version}" for name, version in present.items() if name not in unmet]
    cause = await _install(suite, _python(suite), lines, kept)
    return [each.finding(cause) if cause else each.note() for each in unmet.values()]


async def installed(suite: Suite) -> dict[str, Any] | None:
    """What hooks/installed.py prints in the checks' Python. None if they have none."""
    script = (HOOKS / "installed.py").read_text()
    done = await suite.work.exec_env.run(f"{_python(suite)} -", stdin=script, timeout=60)
    answer = re.search(r'^\{"versions".*', done.output, re.MULTILINE)
    return dict(json.loads(answer[0])) if answer else None


def _python(suite: Suite) -> str:
    return python_command("\n".join(map(suite.recipe, suite.work.policy.checks)), suite.work.exec_env)


def _satisfies(version: str, requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return True


async def _install(suite: Suite, python: str, lines: list[str], kept: list[str]) -> str | None:
    work = suite.work
    folder = work.path.with_name(f"{work.path.name}-packages")
    listing, target, wanted = folder / "requirements.txt", folder / "packages", "\n".join(lines) + "\n"
    if not ((folder / "complete").exists() and listing.read_text() == wanted):
        remove(folder)
        write_atomic(listing, wanted)
        exec_env = work.installer_env.with_access(writable=[folder])
        options = shlex.join(["--quiet", "--target", str(target), "-r", str(listing)])
        if not (await exec_env.run(f"{python} -m pip --version", timeout=60)).exit_code:
            command = f"{python} -m pip install {options}"
        elif shutil.which("uv", path=exec_env.env.get("PATH")):
            interpreter = python if Path(shlex.split(python)[0]).name.startswith("python") else "python3"
            command = f"uv pip install --python {interpreter} {options}"
        else:
            return "Neither pip nor uv is there to install it."
        write_atomic(constraints := folder / "installed.txt", "\n".join(kept))
        conflicts = await install(work, exec_env, f"{command} -c {shlex.quote(str(constraints))}")
        if conflicts and (cause := await install(work, exec_env, command)):
            return cause
        write_atomic(folder / "complete", "")
    suite.python_packages = target
    return None
