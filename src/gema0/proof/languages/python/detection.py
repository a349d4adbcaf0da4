"""Finds a Python project's tests, linters and type checkers."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from gema0.proof.languages.project import Detected, Project, table
from gema0.proof.languages.python.dependencies import Dependencies
from gema0.workspace.platform import PYTHON

_TEST = r"(.*/)?(test_[^/]*|[^/]*_test|conftest)\.py"
_PROJECT_FILES = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}
_FOR_PYTEST = re.compile(r"pytest|^(async )?def test|^class Test\w*(\((object)?\))?:", re.MULTILINE)
_MOST_READ = 50
# Each tool's own configuration files. It may also have a section in a shared one.
_LINTERS = {
    "ruff": r"\.?ruff\.toml",
    "flake8": r"\.flake8",
    "black": "",
    "isort": r"\.isort\.cfg",
    "pylint": r"\.?pylintrc",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "basedpyright": "",
    "ty": r"ty\.toml",
}
# The value of such an option is a path, but not one to check.
_PATH_OPTION = re.compile(r"--((extend-)?(exclude|skip)|config(-file)?|settings-(path|file)|rcfile) +\S+")


def is_project(project: Project) -> bool:
    return not project.files.isdisjoint({*_PROJECT_FILES, "manage.py", "Pipfile"})


async def detect(project: Project, also: Collection[str] = ()) -> Detected | None:
    needs = await Dependencies.read(project)
    if (tests := await _tests(project, needs.packages)) is None and not is_project(project):
        return None
    recipes = await project.recipes()
    linters = await _linters(project, recipes)
    # An undeclared ruff needs nothing but its version. A type checker would lack the project's stubs.
    undeclared = ["pytest"] if tests == "pytest" and "pytest" not in needs.packages else []
    for tool in linters.keys() - needs.packages if needs.manager in ("uv", "pip") else ():
        if tool == "ruff" or (needs.manager == "uv" and not re.search(rf"id: *{tool}\b", recipes)):
            undeclared.append(tool + _hook_version(tool, recipes))
    installed = needs.packages | {name.partition("=")[0] for name in undeclared}
    prefix = "" if needs.manager == "pip" else f"{needs.manager} run "
    if needs.manager == "uv":
        prefix += "".join(f"--with {name} " for name in sorted(undeclared))
    tools = [*["pytest"] * (tests == "pytest"), "django", *linters, *needs.providing(also)]
    has_src = needs.is_installable and project.matching(r"src/.*\.py")
    needs_setup = needs.manager != "pip" or needs.packages or has_src or (linters.keys() & installed)
    return Detected(
        tests,
        companions=tuple(_migrations_check(project, tests)),
        linters=tuple(line for tool, lines in linters.items() if tool in installed for line in lines),
        optional_linters=tuple(
            line for tool, lines in linters.items() if tool not in installed for line in lines
        ),
        setup=needs.setup(tools, sorted(undeclared)) if needs_setup else None,
        manager=PYTHON if needs.manager == "pip" else needs.manager,
        prefix=prefix,
        declared=needs.modules,
    )


async def _tests(project: Project, packages: Collection[str]) -> str | None:
    if "pytest-django" not in packages and (django := await _django_tests(project, packages)):
        return django
    if not (tests := project.matching(_TEST)):
        # pytest would not collect a file of this name.
        if "TestCase" in await project.text("tests.py") + await project.text("test.py"):
            return f"{PYTHON} -m unittest"
        settings = [
            await project.text(name) for name in ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
        ]
        return "pytest" if re.search(r"\bpython_files\b|--doctest-", "".join(settings)) else None
    # pytest runs both kinds, so unittest is chosen only where nothing asks for pytest and no test is lost.
    if len(tests) > _MOST_READ or not all(_unittest_finds(PurePosixPath(t), project.files) for t in tests):
        return "pytest"
    for name in (*_PROJECT_FILES.intersection(project.files), *tests):
        text = await project.text(name)
        if name == "pytest.ini" or _FOR_PYTEST.search(text) or (name in tests and "TestCase" not in text):
            return "pytest"
    return f"{PYTHON} -m unittest"


def _unittest_finds(test: PurePosixPath, files: Collection[str]) -> bool:
    return test.name.startswith("test") and all(
        f"{folder}/__init__.py" in files for folder in test.parents[:-1]
    )


async def _django_tests(project: Project, packages: Collection[str]) -> str | None:
    if "manage.py" in project.files:
        return None if "pytest.ini" in project.files else f"{PYTHON} manage.py test"
    if "django" not in packages or "pytest" in packages:
        return None
    for script in project.matching(r"(tests/)?run_?tests\.py"):
        return f"{PYTHON} {script}"
    for settings in project.matching(r"tests?/(test_)?settings\.py"):
        return f"{PYTHON} -m django test --settings={settings.removesuffix('.py').replace('/', '.')}"
    for script in project.matching(r"[\w-]+/manage\.py"):
        return f"{PYTHON} {script} test {script.partition('/')[0]}"
    return None


def _migrations_check(project: Project, tests: str | None) -> Iterator[str]:
    """Yields Django's check for a model that lacks its migration. Tests notice that only if they use the change."""
    if not project.matching(r"(.*/)?migrations/__init__\.py"):
        return
    check = "makemigrations --check --dry-run"
    if scripts := project.matching(r"manage\.py") or project.matching(
        r"(?!examples?/|demo)[\w-]+/manage\.py"
    ):
        yield f"{PYTHON} {scripts[0]} {check}"
    elif tests and " -m django test " in tests:
        yield tests.replace(" test ", f" {check} ")


async def _linters(project: Project, recipes: str) -> dict[str, list[str]]:
    """Returns the commands of each configured linter. None of them changes a file."""
    tools = table(await project.data("pyproject.toml"), "tool")
    shared = await project.text("setup.cfg") + "\n" + await project.text("tox.ini")
    found = {}
    for tool, own_files in _LINTERS.items():
        files = project.matching(own_files)
        section = re.search(rf"(?ms)^\[{tool}\].*?(?=^\[|\Z)", shared)
        # --verifytypes checks a package's interface. Its code may never have passed.
        is_for_interface = re.search(rf"\b{tool}\b.*--verifytypes", recipes)
        if is_for_interface or not (files or section or tool in tools):
            continue
        settings = "\n".join([*[await project.text(file) for file in files], section[0] if section else ""])
        keys = {*table(tools, tool), *re.findall(r"(?m)^\[?([\w-]+)", settings)}
        found[tool] = _commands(tool, keys, project, recipes)
    return found


def _commands(tool: str, settings: set[str], project: Project, recipes: str) -> list[str]:
    targets = _given(tool, project, recipes) or _sources(project)
    match tool:
        case "ruff":
            formats = "format" in settings or re.search(r"ruff[ -]format", recipes)
            # Files that the project leaves out of its own lint may never have passed.
            checked, formatted = (
                _given(f"ruff {verb}", project, recipes) or "." for verb in ("check", "format")
            )
            lint = f"ruff check --no-fix {checked}" if "fix" in settings else f"ruff check {checked}"
            return [lint, *([f"ruff format --check {formatted}"] if formats else [])]
        case "flake8":
            return [
                f"flake8 {targets}"
                if settings & {"extend-exclude", "extend_exclude"}
                else "flake8 --extend-exclude .venv"
            ]
        case "black" | "isort":
            return [f"{tool} --check {_given(tool, project, recipes) or '.'}"]
        case "mypy" | "pylint":
            return [tool if settings & {"files", "packages", "modules"} else f"{tool} {targets}"]
        case "ty":
            return ["ty check"]
    return [tool]


def _given(tool: str, project: Project, recipes: str) -> str | None:
    """Returns the paths that the project's own scripts give a tool."""
    tops = {file.partition("/")[0] for file in project.files}
    for line in re.findall(rf"""(?m)(?<![\w-]){tool} +([\w./ =-]+?)["']?$""", recipes):
        paths = [word for word in _PATH_OPTION.sub("", line).split() if not word.startswith("-")]
        if paths and all(path.removeprefix("./").partition("/")[0] in (*tops, ".") for path in paths):
            return " ".join(paths)
    return None


def _sources(project: Project) -> str:
    packages = [file.partition("/")[0] for file in project.matching(r"(?!tests?/|docs/)\w+/__init__\.py")]
    return "src" if project.matching(r"src/.*") else " ".join(packages) or "."


def _hook_version(tool: str, recipes: str) -> str:
    """Returns the version of a tool that pre-commit pins, also where `rev` is a hash with a comment."""
    found = re.search(
        rf"""/{tool}(?:-pre-commit)?\s+rev: *(?:\S+ +# *frozen: *)?["']?v?(\d+\.[\d.]+)""", recipes
    )
    return f"=={found[1]}" if found else ""
