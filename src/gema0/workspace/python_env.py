"""Makes Python in a work tree use the user's packages, but the tree's own code.

An installed project, editable or not, points back at the user's checkout or at a copy of it. Left
alone, the checks would import that old code and say nothing about the agent's work.
"""

import asyncio
import configparser
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gema0.workspace.platform import VENV_BIN, link_or_copy
from gema0.workspace.process import ExecEnv

_OWN_FOLDER = b"sys._getframe(1).f_locals['sitedir']"
_REDIRECTS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
_NEVER_THE_PROJECT = {"test", "tests", "testing", "docs", "examples", "scripts", "tools", "benchmarks"}
_LARGEST_SCRIPT = 64 * 1024

# Runs in the user's interpreter, which may be old.
_PROBE = """
import importlib.util, json, sys
sys.path[:] = [entry for entry in sys.path if entry]
def origin(name):
    try:
        return importlib.util.find_spec(name).origin
    except Exception:
        return None
names = [name for name in json.load(sys.stdin) if name not in getattr(sys, "stdlib_module_names", ())]
print(json.dumps({"path": sys.path, "origins": {name: origin(name) for name in names}}))
"""


def is_venv(path: Path) -> bool:
    return (path / "pyvenv.cfg").is_file()


def borrow_venv(source: Path, target: Path, checkout: Path, tree: Path) -> None:
    """Make a thin environment that sees the packages of `source`. Installs land in the thin one."""
    moves = {
        os.fsencode(old): os.fsencode(new)
        for pair in ((source, target), (checkout, tree))
        for old, new in zip(*map(_spellings, pair), strict=True)
    }
    old_paths = re.compile(b"(?:" + b"|".join(map(re.escape, moves)) + rb")(?![\w.-])")

    def copy_repointed(file: Path) -> None:
        copy = target / file.relative_to(source)
        content = old_paths.sub(lambda found: moves[found[0]], file.read_bytes())
        # A namespace package's .pth file looks for the package in the folder from which it is read.
        content = content.replace(_OWN_FOLDER, ascii(str(file.parent)).encode())
        copy.write_bytes(_startable(content, target) if file.parent.name == VENV_BIN else content)
        shutil.copymode(file, copy)

    (target / VENV_BIN).mkdir(parents=True)
    shutil.copy(source / "pyvenv.cfg", target)
    site_packages = [*source.glob("lib/*/site-packages"), *source.glob("Lib/site-packages")]
    programs = list((source / VENV_BIN).iterdir())
    entry_points = _entry_points(site_packages) if any(p.suffix == ".exe" for p in programs) else {}
    for program in programs:
        if program.suffix == ".exe" and program.stem in entry_points:
            _write_launcher(target / VENV_BIN, program.stem, entry_points[program.stem])
        elif program.is_symlink() or program.is_dir() or program.stat().st_size > _LARGEST_SCRIPT:
            link_or_copy(program.resolve(), target / VENV_BIN / program.name)
        elif b"\0" in program.read_bytes():
            shutil.copy(program, target / VENV_BIN)
        else:
            copy_repointed(program)
    for packages in site_packages:
        thin = target / packages.relative_to(source)
        thin.mkdir(parents=True)
        # Named to be read first: the other .pth files may import from there.
        (thin / "00-borrowed.pth").write_bytes(os.fsencode(packages) + b"\n")
        for pattern in _REDIRECTS:
            for redirect in packages.glob(pattern):
                copy_repointed(redirect)


def _startable(script: bytes, venv: Path) -> bytes:
    """Returns a script that starts although its interpreter's path has a space, or is too long for the kernel."""
    folder = os.fsencode(venv / VENV_BIN)
    start = re.match(
        rb"#!(?:/bin/sh\n'''exec' )?['\"]?%b/([\w.-]+)['\"]?(.*?)(?: \"\$0\" \"\$@\"\n' ''')?\r?\n"
        % re.escape(folder),
        script,
    )
    if start:
        python = os.fsencode(shlex.quote(os.fsdecode(folder + b"/" + start[1])))
        # The shell runs the second line, which to Python is a string.
        return b"#!/bin/sh\n'''exec' %b%b \"$0\" \"$@\"\n' '''\n%b" % (
            python,
            start[2],
            script[start.end() :],
        )
    # An `activate` script leaves a path that had no space unquoted.
    bare = rb"(?m)(?<=[= ])%b(?=\)?$)" % re.escape(os.fsencode(venv))
    return re.sub(bare, lambda _: os.fsencode(shlex.quote(str(venv))), script)


def _spellings(path: Path) -> list[str]:
    """Returns a path's spellings. On Windows it also appears with forward slashes and doubled backslashes."""
    return [str(path), path.as_posix(), str(path).replace("\\", "\\\\")]


def _entry_points(site_packages: list[Path]) -> dict[str, str]:
    found: dict[str, str] = {}
    for file in (file for folder in site_packages for file in folder.glob("*.dist-info/entry_points.txt")):
        parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
        parser.optionxform = str  # type: ignore[assignment]
        with suppress(configparser.Error, UnicodeError):
            parser.read(file, encoding="utf-8")
            found.update(parser.items("console_scripts"))
    return found


def _write_launcher(folder: Path, name: str, entry_point: str) -> None:
    """Replaces a Windows launcher such as pytest.exe, which has the original interpreter's path built in."""
    module, _, function = (part.strip() for part in entry_point.partition("[")[0].partition(":"))
    script = f"import sys\nfrom {module} import {function.partition('.')[0]}\nsys.exit({function}())\n"
    (folder / f"{name}-script.py").write_text(script, encoding="utf-8")
    (folder / f"{name}.cmd").write_text(f'@"%~dp0python.exe" "%~dp0{name}-script.py" %*\n', encoding="utf-8")


async def import_roots(
    exec_env: ExecEnv, checkout: Path, files: Iterable[str], commands: Iterable[str]
) -> list[Path]:
    """The folders of the tree to put on PYTHONPATH, because Python would find their code elsewhere."""
    sources = {file for file in files if file.endswith(".py")}
    if not sources:
        return []
    packages = top_level_names(sources)
    answers = await asyncio.gather(
        *(_ask(exec_env, python, packages) for python in _interpreters(exec_env, commands))
    )
    folders = {str(parent) for file in sources for parent in PurePosixPath(file).parents}
    roots: dict[str, None] = {}
    for search_path, origins in answers:
        for entry in map(Path, search_path):
            if entry.is_relative_to(checkout) and entry.relative_to(checkout).as_posix() in folders:
                roots[entry.relative_to(checkout).as_posix()] = None
        for name, origin in origins.items():
            if origin and not Path(origin).is_relative_to(exec_env.path):
                roots |= dict.fromkeys(_shadowed(name, Path(origin), packages[name], checkout))
    return [exec_env.path / root for root in roots]


def _shadowed(name: str, origin: Path, homes: list[str], checkout: Path) -> list[str]:
    """Returns the folders that hold `name`, and whose code the installed `origin` would be imported in place of."""
    editable = [home for home in homes if origin.is_relative_to(checkout / home / name)]
    editable += [home for home in homes if origin == checkout / home / f"{name}.py"]
    if editable or name in _NEVER_THE_PROJECT:
        return editable
    # An installed copy. A package deep in the tree is more likely a vendored one.
    return [home for home in homes if home in (".", "lib", "python") or home.rpartition("/")[2] == "src"][:1]


def top_level_names(sources: set[str]) -> dict[str, list[str]]:
    homes: dict[str, list[str]] = {}
    for file in map(PurePosixPath, sorted(sources)):
        module = file.parent if file.name == "__init__.py" else file.with_suffix("")
        is_candidate = file.name == "__init__.py" or file.parent.name in ("", "src")
        if is_candidate and module.name.isidentifier() and str(module.parent / "__init__.py") not in sources:
            homes.setdefault(module.name, []).append(str(module.parent))
    return homes


def _interpreters(exec_env: ExecEnv, commands: Iterable[str]) -> set[str]:
    """The Python on PATH, and the one beside each program that a command starts."""
    path = exec_env.env.get("PATH", "")
    words = [word.strip("'\"") for command in commands for word in command.split()]
    programs = [shutil.which(word, path=path) for word in words if re.search(r"(^|/)py[\w.]*$", word)]
    folders = [path, *(str(Path(program).parent) for program in programs if program)]
    found = (shutil.which("python3", path=f) or shutil.which("python", path=f) for f in folders)
    return {python for python in found if python}


async def _ask(
    exec_env: ExecEnv, python: str, names: Iterable[str]
) -> tuple[list[str], dict[str, str | None]]:
    done = await exec_env.run([python, "-c", _PROBE], stdin=json.dumps(list(names)), timeout=30)
    try:
        answer = json.loads(done.output.splitlines()[-1])
    except (IndexError, ValueError):
        return [], {}  # A Python that cannot run this cannot import the old code either.
    return answer["path"], answer["origins"]
