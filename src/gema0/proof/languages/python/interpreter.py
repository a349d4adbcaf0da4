"""Finds the Python that a project's checks use, and adds hooks and packages to it."""

import os
import re
import shlex
import shutil
from pathlib import Path

from gema0.proof.runners.launch import Launch
from gema0.workspace.files import write_record
from gema0.workspace.process import ExecEnv

# Scripts that run inside the project's own interpreter.
HOOKS = Path(__file__).parent / "hooks"
_LIBRARIES = ("rows.py", "current_test.py", "markers.py", "pytest_plugin.py")
_MANAGER = re.compile(r"\b(?:poetry|pipenv|pdm|uv) run\b")
_PROGRAM = re.compile(r"(?<![^\s;&|('\"])([\w./~-]*/)?(python[\d.]*|pytest)(?![^\s;&|)'\"])")


def python_command(recipe: str, exec_env: ExecEnv) -> str:
    """Returns a shell command that starts the checks' Python."""
    if manager := _MANAGER.search(recipe):
        return f"{manager[0]} python"
    path = exec_env.env.get("PATH", "")
    for folder, name in _PROGRAM.findall(recipe):
        program = shutil.which(
            exec_env.path / Path(folder + name).expanduser() if folder else name, path=path
        )
        if program and name == "pytest":
            beside = str(Path(program).parent)
            program = shutil.which("python3", path=beside) or shutil.which("python", path=beside)
        if program:
            return shlex.quote(str(program))
    return "python3" if shutil.which("python3", path=path) else "python"


def add_python_hook(launch: Launch, script: str) -> None:
    """Makes every Python process of the check import one of Gema0's scripts as it starts."""
    folder = launch.results / "python"
    if not folder.exists():
        folder.mkdir()
        shutil.copy(HOOKS / "startup.py", folder / "sitecustomize.py")
        for library in _LIBRARIES:
            shutil.copy(HOOKS / library, folder / f"proof_{library}")
        only = None
        if launch.only and launch.loaded is not None:
            only = launch.absolute({*launch.only.paths, *launch.loaded, *launch.also})
        write_record(folder / "request.json", {"only": only, "skipped": launch.absolute(launch.skipped)})
        _prepend_path(launch, folder)
    shutil.copy(HOOKS / script, folder / f"_proof_{script}")


def _prepend_path(launch: Launch, folder: Path) -> None:
    launch.prepend("PYTHONPATH", str(folder), os.pathsep)
    if os.name != "nt":
        ours = f"PYTHONPATH={shlex.quote(str(folder))}:"
        launch.command = re.sub(r"\bPYTHONPATH=", lambda _: ours, launch.command)


def add_packages(launch: Launch, folder: Path) -> None:
    """Puts a folder of packages after the project's own folders, and before the installed packages."""
    launch.prepend("PATH", str(folder / "bin"), os.pathsep)
    known = list(filter(None, launch.env.get("PYTHONPATH", "").split(os.pathsep)))
    own = [entry for entry in known if launch.relative(entry)]
    launch.env["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([*own, str(folder), *known]))
    if os.name != "nt":
        assigned = r"""\bPYTHONPATH=(?:"[^"]*"|'[^']*'|[^\s;&|"'])*"""
        launch.command = re.sub(assigned, lambda own: f"{own[0]}:{shlex.quote(str(folder))}", launch.command)
