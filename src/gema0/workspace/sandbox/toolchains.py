"""Finds the compilers, interpreters and programs that a user has installed outside the system's folders.

A folder on PATH is not shown with everything around it: tools such as Pulumi and Fly keep their logins there.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gema0.workspace.files import text_or_empty, user_path
from gema0.workspace.sandbox.named_paths import paths_in

# Version managers, whose shims lead to any of their installations. `$DATA` is XDG_DATA_HOME.
_MANAGERS = """~/.pyenv ~/.nvm ~/.config/nvm ~/.rustup ~/.asdf ~/.rbenv ~/.nodenv ~/.goenv ~/.jenv ~/.volta ~/.fnm
~/.sdkman ~/.jdks ~/.ghcup ~/.opam ~/.rvm ~/.rubies ~/.gem/ruby ~/.conda/envs ~/.conda/environments.txt ~/.pixi/envs
~/.nix-profile ~/.cargo/env ~/.dotnet/sdk ~/.dotnet/shared ~/.dotnet/host ~/.dotnet/packs ~/sdk ~/Android/Sdk
$DATA/mise $DATA/fnm $DATA/uv/python $DATA/uv/tools $DATA/pipx/shared $DATA/gem/ruby
~/.local/pipx/shared ~/.local/lib"""
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_LIBRARY_FOLDERS = ("lib", "lib64", "libexec", "include")
# A folder that has one of these paths holds a toolchain and nothing else.
_INSTALLED = (
    "pyvenv.cfg",
    "conda-meta",
    "lib/node_modules",
    "lib/rustlib",
    "pkg/tool",
    "lib/modules",
    "bin/cache",
)
_IMPORTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_MOST_MODULES, _LARGEST_WRAPPER = 100, 8 * 1024
_SYSTEM = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
_REDIRECT = re.compile(r".*\.(pth|egg-link)|__editable__.*\.py|_editable_impl_.*\.py")
_LARGEST_REDIRECT = 256 * 1024


def of_managers(env: Mapping[str, str]) -> list[Path]:
    data = env.get("XDG_DATA_HOME") or "~/.local/share"
    return [user_path(name.replace("$DATA", data)) for name in _MANAGERS.split()]


def on_path(folder: Path) -> tuple[Path, ...]:
    """What the programs in one folder of PATH need."""
    try:
        return () if str(folder) in _SYSTEM else _on_path(folder, folder.stat().st_mtime_ns, folder.resolve())
    except OSError:
        return ()


def of_program(program: Path) -> Iterator[Path]:
    """Yields a program and its installation."""
    yield program
    real = Path(os.path.realpath(program))
    if packages := [folder for folder in real.parents if folder.name == "node_modules"]:
        yield packages[-1]
    elif re.search(r"\d\.\d", real.parent.name):  # One release among several.
        yield real.parent
    elif real.suffix in _IMPORTS and real.parent != Path.home().resolve():
        yield from _code_in(real.parent, real.suffix)
    for folder in {program.parent, real.parent}:
        if folder.name in _PROGRAM_FOLDERS:
            yield from _installation(folder)


def wrapper_text(file: Path) -> str:
    """The text of a short shell script, or nothing."""
    text = text_or_empty(file, _LARGEST_WRAPPER)
    return text if re.match(r"#!.*sh\b", text) or file.suffix == ".sh" else ""


def of_environment(venv: Path) -> Iterator[Path]:
    """What a Python environment needs from elsewhere: its interpreter, and packages that are installed editable."""
    python = venv / "bin" / "python"
    if _is_program(python) and (real := python.resolve()).parent.parent != venv.resolve():
        yield python
        if not (real.parent.parent / "pyvenv.cfg").exists():
            yield from of_program(real)
    for packages in venv.glob("lib/python*/site-packages"):
        yield from _editable_packages(packages)


@lru_cache(maxsize=512)
def _on_path(folder: Path, _changed: int, real: Path) -> tuple[Path, ...]:
    found = [folder]
    if packages := [above for above in real.parents if above.name == "node_modules"]:
        found.append(packages[-1])
    if real.name in _PROGRAM_FOLDERS:
        found += _installation(real)
    with os.scandir(folder) as entries:
        links = [Path(entry.path) for entry in entries if entry.is_symlink()]
    for link in links:
        if _is_program(link) and link.resolve().parent != real:
            found += of_program(link)
    if real.parent.name == ".local" or real.parent == Path.home().resolve():  # Where people keep wrappers.
        found += (path for file in folder.iterdir() for path in _started_by(file))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=512)
def _installation_at(programs: Path, _changed: int) -> tuple[Path, ...]:
    prefix = programs.parent
    if str(prefix) in ("/", "/usr"):
        return ()
    is_shared = prefix.name == ".local" or Path.home().resolve().is_relative_to(prefix.resolve())
    if os.path.lexists(prefix / ".git"):
        return (programs,)
    has_toolchain = any((prefix / name).exists() for name in _INSTALLED) or any(
        prefix.glob("lib/python*/os.py")
    )
    if has_toolchain and not is_shared:
        return prefix, *of_environment(prefix)
    is_hidden = is_shared or prefix.name.startswith(".")
    return programs, *(
        prefix / name for name in (*_LIBRARY_FOLDERS, *(() if is_hidden else ("share", "conf", "boot")))
    )


def _installation(programs: Path) -> tuple[Path, ...]:
    try:
        folders = [programs, *programs.parent.glob("lib/python*/site-packages")]
        return _installation_at(programs, max(folder.stat().st_mtime_ns for folder in folders))
    except OSError:
        return ()


def _editable_packages(packages: Path) -> Iterator[Path]:
    """Yields the importable code of editable packages, and not what lies beside it in their checkouts."""
    with suppress(OSError):
        for file in [packages / name for name in os.listdir(packages) if _REDIRECT.fullmatch(name)]:  # noqa: PTH208
            for folder in paths_in(text_or_empty(file, _LARGEST_REDIRECT)):
                if (folder / "__init__.py").is_file() or folder.name == "site-packages":
                    yield folder
                elif folder.is_dir() and folder != Path.home():
                    yield from _code_in(folder, ".py")
                else:
                    yield Path(f"{folder}.py")


def _started_by(wrapper: Path) -> Iterator[Path]:
    """Yields the programs that a wrapper starts. A script that it only sources may hold keys, and is left out."""
    for path in paths_in(re.sub(r"(?m)^\s*(#|\.\s|source\s).*", "", wrapper_text(wrapper))):
        if (_is_program(path) and path.suffix != ".env") or (
            path.suffix in (*_IMPORTS, ".jar") and path.is_file()
        ):
            yield from of_program(path)


def _code_in(folder: Path, suffix: str) -> Iterator[Path]:
    """The modules and packages that can be imported from a folder, and none of its other files."""
    with suppress(OSError):
        for entry in sorted(folder.iterdir())[:_MOST_MODULES]:
            is_package = entry.name.isidentifier() and any(
                any(entry.glob(f"{d}*{suffix}")) for d in ("", "*/")
            )
            if entry.suffix == suffix or is_package or entry.name == "package.json":
                yield entry


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113 - it never raises
