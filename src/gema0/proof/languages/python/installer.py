"""Python packages. What is missing goes into a folder of its own; the user's environment is never changed."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from gema0.core.findings import Finding
from gema0.proof.languages.installer import Checks, ManifestEdit, Unmet, in_use, install
from gema0.proof.languages.python.interpreter import HOOKS, python_command
from gema0.proof.languages.python.manifests import requirements, source_options
from gema0.workspace.files import remove, write_atomic

_DECLARES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*(/.*)?\.(txt|in))$"
)
_INSTALLS_ITSELF = re.compile(r"\b(tox|nox|hatch|(pip3?|poetry|pdm|pipenv) (install|sync)|uv sync)\b")
# These leave an environment that matches the lock file, which may list versions for other platforms too.
_SYNCS = re.compile(r"\b((poetry|pdm|pipenv) (install|sync)|uv sync)\b")


class PythonInstaller:
    is_per_folder = False

    async def provide(self, checks: Checks, edits: Sequence[ManifestEdit]) -> list[Finding]:
        changed = [
            (edit, requirement, is_needed)
            for edit in edits
            for before in [requirements(edit.path, edit.before)]
            for requirement, is_needed in requirements(edit.path, edit.after).items()
            if requirement not in before
        ]
        exec_env, policy = checks.work.exec_env, checks.work.policy
        # Only the commands themselves count: a Makefile's `install` target says nothing of its `test` target.
        commands = "\n".join(policy.checks)
        syncs = "uv run" in commands and "UV_NO_SYNC" not in exec_env.env and "--no-sync" not in commands
        installs = checks.has_network and _INSTALLS_ITSELF.search(commands)
        if not changed or syncs or installs:
            return []
        if not (answer := await _installed(checks)):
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
        if not unmet or _SYNCS.search(policy.setup or ""):
            return in_use(
                (edit.path, f"{requirement.name} {version}")
                for edit, requirement, _ in changed
                if (version := present.get(canonicalize_name(requirement.name)))
                and _satisfies(version, requirement)
            )
        options = [line for edit in edits for line in source_options(checks.work.path, edit.path, edit.after)]
        lines = [*options, *(each.requirement for each in unmet.values())]
        # What the new versions depend on stays as it is installed, if they allow that.
        kept = [f"{name}=={version}" for name, version in present.items() if name not in unmet]
        cause = await _install(checks, _python(checks), lines, kept)
        return [each.finding(cause) if cause else each.note() for each in unmet.values()]

    def declared(self, path: str, content: bytes) -> set[str]:
        listed = requirements(path, content) if _DECLARES.search(path) else ()
        return {canonicalize_name(each.name) for each in listed}

    async def modules(
        self, checks: Checks, packages: Collection[str], files: Collection[str]
    ) -> Mapping[str, list[str]]:
        installed = (await _installed(checks) or {}).get("modules", {})
        known: dict[str, list[str]] = {canonicalize_name(name): each for name, each in installed.items()}
        own = {piece.removesuffix(".py") for path in files for piece in path.split("/")[:2]}
        # CI often installs the runner by itself.
        provided = own | sys.stdlib_module_names | {"pytest", "setuptools"}
        return {
            name: [module for module in known.get(name) or [name.replace("-", "_")] if module not in provided]
            for name in packages
        }


INSTALLER = PythonInstaller()


async def _installed(checks: Checks) -> dict[str, Any] | None:
    """Returns what hooks/installed.py prints in the checks' Python, or None if they have no Python."""
    script = (HOOKS / "installed.py").read_text()
    done = await checks.work.exec_env.run(f"{_python(checks)} -", stdin=script, timeout=60)
    answer = re.search(r'^\{"versions".*', done.output, re.MULTILINE)
    return dict(json.loads(answer[0])) if answer else None


def _python(checks: Checks) -> str:
    return python_command("\n".join(map(checks.recipe, checks.work.policy.checks)), checks.work.exec_env)


def _satisfies(version: str, requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return True


async def _install(checks: Checks, python: str, lines: list[str], kept: list[str]) -> str | None:
    work = checks.work
    folder = work.path.with_name(f"{work.path.name}-packages")
    listing, target, requested = folder / "requirements.txt", folder / "packages", "\n".join(lines) + "\n"
    if not ((folder / "complete").exists() and listing.read_text() == requested):
        remove(folder)
        write_atomic(listing, requested)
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
    checks.extra_packages["python"] = target
    return None
