"""Python, with pytest and unittest."""

import configparser
import os
import re
import shlex
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project
from gema0.proof.languages.protocol import Language
from gema0.workspace.files import changed_at, remove

if TYPE_CHECKING:
    from gema0.proof.runners.launch import Launch
    from gema0.workspace.process import ExecEnv

_CHECKERS = re.compile(
    r"pytest|tox|coverage|ruff|mypy|pyright|flake8|pylint|poe(?!try)|scripts|envs|tasks|plugins"
)
_NO_MODULE = re.compile(r"^\S*python[\d.]*(?:\.exe)?: No module named '?([\w.]+)", re.MULTILINE)


class Python(Language):
    name = "python"
    path_dependency_files = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile")
    suffixes = (".py",)

    test_files = r"test_[^/]*\.py | tests?\.py | [^/]*_(tests?|spec)\.py"
    support_files = r"conftest\.py"
    config_files = r"""\.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc | \.?mypy\.ini
        | \.?ruff\.toml | \.flake8 | \.?pylintrc | pyrightconfig\.json | (site|user)customize(\.py|/.*)
        | [^/]*\.pth | [^/]*\.(dist|egg)-info/entry_points\.txt | \.venv/.*
        | ^(_?pytest|unittest|pluggy|doctest|datetime|ruff|mypy|tox|coverage)(\.py|/__(init|main)__\.py)"""
    shared_config_files = r"pyproject\.toml | setup\.cfg"
    non_runtime_files = r"(setup|versioneer)\.py"
    metadata_files = r"""pyproject\.toml | setup\.cfg | MANIFEST\.in | [^/]*requirements[^/]*\.txt
        | py\.typed | [^/]*\.pyi"""
    # A folder of tests may list what they need, and is still no project.
    project_files = r"""pyproject\.toml | setup\.(py|cfg) | Pipfile | manage\.py
        | ^(?!(.*/)?(tests?|testing|e2e)/)(.*/)?requirements\.txt"""
    manifest_files = r"""pyproject\.toml | setup\.(py|cfg) | Pipfile | (uv|poetry|pdm|Pipfile)\.lock
        | [^/]*(requirements|constraints)[^/]*(/.*)?\.(txt|in)"""

    no_results_causes = {
        r"PYTEST_ADDOPTS=|no:junitxml": "it turns off the JUnit report that Gema0 asks pytest for",
        r"(?s)^(?=.*\bunittest\b).*PYTHONPATH *:?=": (
            "it replaces PYTHONPATH, through which Gema0 records unittest's results. Keep $PYTHONPATH in the new value"
        ),
    }
    import_error = r"ImportError | ModuleNotFoundError"
    name_error = r"has\ no\ attribute | NameError"
    interface_error = r"AttributeError | NameError | unexpected\ keyword\ argument"
    missing_package = r"No\ module\ named\ '(\w+)'"
    downloads = {r"uv\.lock": "uv sync --no-install-workspace --all-groups"}
    compiled_folders = ("__pycache__", ".mypy_cache")
    selects_functions = shows_hidden_names = is_observed_within = ends_hung_tests = True
    importing_files = ("*.py",)

    def test_settings(self, path: str, content: bytes) -> object:
        with suppress(ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
            text = content.decode("utf-8-sig")
            if path.endswith(".cfg"):
                parser = configparser.RawConfigParser()
                parser.read_string(text)
                return {name: dict(parser[name]) for name in parser.sections() if _CHECKERS.search(name)}
            project = tomllib.loads(text)
            tools = {
                (name, key): value
                for name, table in project.get("tool", {}).items()
                for key, value in table.items()
                if _CHECKERS.search(f"{name} {key}")
            }
            return tools, project.get("project", {}).get("entry-points", {}).get("pytest11")
        return content

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        from gema0.proof.languages.python import detection

        return await detection.detect(project, also) if detection.is_project(project) else None

    async def detect_loose_tests(self, project: Project, also: Collection[str]) -> Detected | None:
        from gema0.proof.languages.python import detection

        return await detection.detect(project, also)

    def prepare(self, launch: "Launch") -> None:
        from gema0.proof.languages.python.interpreter import add_packages

        if folder := launch.packages.get(self.name):
            add_packages(launch, folder)

    def why_cannot_start(self, output: str, tree: Path) -> str | None:
        module = _NO_MODULE.search(output)
        if module and not (tree / module[1].partition(".")[0]).exists():
            return f'Python has no module "{module[1]}"'
        usage = re.search(r"error: (unrecognized arguments: .*)", output)
        return usage[1] if usage and "pytest" in output else None

    def drop_stale(self, folder: Path) -> None:
        # Python and pytest trust a file's size and the second of its last change, which two versions can share.
        for file in folder.iterdir() if folder.name == "__pycache__" else ():
            source = changed_at(folder.with_name(f"{file.name.partition('.')[0]}.py"))
            if not 0 < source < changed_at(file):
                remove(file)

    def test_commands(self, path: str, recipe: str, exec_env: "ExecEnv") -> Iterable[str]:
        python, file = self.script_runner(path, recipe, exec_env), shlex.quote(path)
        commands = {
            "pytest": f'{python} -m pytest -m "" {file}',
            "unittest": f"{python} -m unittest {file}",
        }
        if manage := re.search(r"[\w./-]*manage\.py test\b", recipe):
            module = shlex.quote(path.removesuffix(".py").replace("/", "."))
            commands = {manage[0]: f"{python} {manage[0]} {module}", **commands}
        return [commands[name] for name in sorted(commands, key=lambda name: name not in recipe)]

    def script_runner(self, path: str, recipe: str, exec_env: "ExecEnv") -> str:
        from gema0.proof.languages.python.interpreter import python_command

        return python_command(recipe, exec_env)

    def may_be_inline(self, test: str) -> bool:
        return bool(re.search(r"\.py(::[\w.]+)?$", test)) and not re.search(r"::test\w*(\[|$)", test)

    def is_doctest(self, test: str) -> bool:
        return bool(re.search(r"\.py::(\w+\.[\w.]+|(?!test)\w+)$", test))

    def package_folder_caches(self, folder: Path) -> Sequence[str] | None:
        return () if (folder / "pyvenv.cfg").exists() else None

    def install_locations(self, prefixes: Sequence[Path], env: Mapping[str, str]) -> Iterable[Path]:
        for prefix in (*prefixes, Path.home() / ".local", *Path.home().glob(".pyenv/versions/*")):
            yield from (*prefix.glob("[lL]ib/python*/*-packages"), prefix / "Lib" / "site-packages")
        yield from (Path(folder) for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder)
