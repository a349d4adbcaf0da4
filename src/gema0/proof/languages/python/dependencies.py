"""What a Python project depends on, and the command with which its package manager installs that."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

from gema0.proof.languages.project import Project, strings, table
from gema0.workspace import platform

_MANAGERS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile"}
_REQUIREMENTS = r"((requirements|tests?)/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt"
_ALWAYS_REQUIRED = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
_FOR_TESTS = re.compile(r"(^|[\W_])test(s|ing)?($|[\W_])")
_FOR_DEVELOPMENT = re.compile(r"(^|[\W_])(dev(elop(ment)?)?|local)($|[\W_])")
_IMPORTED_AS = {
    "pyyaml": "yaml",
    "pillow": "pil",
    "beautifulsoup4": "bs4",
    "scikit-learn": "sklearn",
    "pyjwt": "jwt",
    "attrs": "attr",
    "djangorestframework": "rest_framework",
    "opencv-python": "cv2",
}


@dataclass(frozen=True)
class Source:
    """An optional list of packages: a dependency group, an extra or a requirements file."""

    kind: str
    name: str
    requirements: tuple[str, ...]
    is_default: bool = False  # The manager installs it unasked.

    @property
    def packages(self) -> set[str]:
        return _names(self.requirements)


@dataclass
class Dependencies:
    manager: str
    required: set[str] = field(default_factory=set)
    sources: list[Source] = field(default_factory=list)
    is_installable: bool = False
    is_workspace: bool = False

    @classmethod
    async def read(cls, project: Project) -> Self:
        pyproject = await project.data("pyproject.toml")
        found = cls(await _manager(project, pyproject))
        found._add_pyproject(pyproject)
        found._add_setup_files(await project.text("setup.cfg"), await project.text("setup.py"))
        pipfile = await project.data("Pipfile")
        found.required |= _names([*table(pipfile, "packages"), *table(pipfile, "dev-packages")])
        if found.manager == "pip":
            for file in project.matching(_REQUIREMENTS):
                lines = await _requirement_lines(project, file)
                found.sources.append(Source("file", file, lines, is_default=file in _ALWAYS_REQUIRED))
            deps = _setting(await project.text("tox.ini"), "testenv", "deps")
            plain = tuple(line for line in deps if re.fullmatch(r"\w[\w.,<>=~!\[\] -]*", line))
            found.sources.append(Source("list", "tox", plain, is_default=True))
        return found

    @property
    def packages(self) -> set[str]:
        return self.required.union(*(source.packages for source in self.sources))

    @property
    def modules(self) -> frozenset[str]:
        return frozenset(module for package in self.packages for module in _modules_of(package))

    def providing(self, modules: Collection[str]) -> list[str]:
        return sorted(name for name in self.packages if not _modules_of(name).isdisjoint(modules))

    def setup(self, tools: Iterable[str], undeclared: Collection[str]) -> str:
        """Installs the project, what its tests need, and these tools."""
        chosen = [source for source in self._chosen(tools) if self.manager == "pip" or not source.is_default]

        def options(**flags: str) -> list[str]:
            return [word for s in chosen if s.kind in flags for word in (flags[s.kind], s.name)]

        match self.manager:
            case "uv":
                members = ["--all-packages"] if self.is_workspace else []
                words = ["uv", "sync", *members, *options(group="--group", extra="--extra")]
            case "poetry":
                words = ["poetry", "install", *options(group="--with", extra="--extras")]
            case "pdm":
                words = ["pdm", "install", *options(group="--group", extra="--group")]
            case "pipenv":
                words = ["pipenv", "install", "--dev"]
            case _:
                extras = ",".join(source.name for source in chosen if source.kind == "extra")
                itself = ["-e", f".[{extras}]" if extras else "."] if self.is_installable else []
                # An older pip has no --group.
                listed = [line for s in chosen if s.kind in ("group", "list") for line in s.requirements]
                python = PurePath(".venv", platform.VENV_BIN, "python")
                install = _joined([*itself, *options(file="-r"), *dict.fromkeys([*listed, *undeclared])])
                return f"{platform.PYTHON} -m venv .venv && {python} -m pip install {install}"
        more = f" && {self.manager} run python -m pip install {_joined(undeclared)}"
        return _joined(words) + (more if undeclared and self.manager in ("poetry", "pipenv") else "")

    def _chosen(self, tools: Iterable[str]) -> list[Source]:
        for_tests = [s for s in self.sources if _FOR_TESTS.search(s.name) and s.requirements]
        usual = [s for s in self.sources if _FOR_DEVELOPMENT.search(s.name)]
        # Several lists for tests are often alternatives, such as test-mysql and test-postgres.
        first = sorted(for_tests, key=lambda source: len(source.name))[:1] or usual[:1]
        chosen = [source for source in self.sources if source.is_default or source in first]
        for tool in tools:
            offers = [source for source in self.sources if tool in source.packages]
            if offers and tool not in self.required and not any(source in chosen for source in offers):
                chosen.append(min(offers, key=lambda source: len(source.requirements)))
        return chosen

    def _add_pyproject(self, pyproject: dict[str, Any]) -> None:
        project, poetry = table(pyproject, "project"), table(pyproject, "tool", "poetry")
        uv, groups = table(pyproject, "tool", "uv"), table(pyproject, "dependency-groups")
        self.is_installable = bool(project or poetry) and "build-system" in pyproject
        self.is_workspace = "workspace" in uv
        self.required |= _names([*strings(project.get("dependencies")), *strings(uv.get("dev-dependencies"))])
        self.required |= _names([*table(poetry, "dependencies"), *table(poetry, "dev-dependencies")]) - {
            "python"
        }
        by_pdm = table(pyproject, "tool", "pdm", "dev-dependencies").values()
        self.required |= _names(line for lines in by_pdm for line in strings(lines))
        for name in dict.fromkeys([*groups, *table(poetry, "group")]):
            lines = (*_group(groups, name), *table(poetry, "group", name, "dependencies"))
            is_default = self.manager in ("poetry", "pdm") and not table(poetry, "group", name).get(
                "optional"
            )
            if self.manager == "uv":
                is_default = not {name, "all"}.isdisjoint(strings(uv.get("default-groups", "dev")))
            self.sources.append(Source("group", name, lines, is_default))
        for name, lines in (table(project, "optional-dependencies") | table(poetry, "extras")).items():
            is_listed = self.manager == "pip" and not self.is_installable
            self.sources.append(Source("group" if is_listed else "extra", name, tuple(strings(lines))))
        if self.manager == "pip" and not self.is_installable:
            self.sources.append(
                Source("list", "", tuple(strings(project.get("dependencies"))), is_default=True)
            )

    def _add_setup_files(self, setup_cfg: str, setup_py: str) -> None:
        self.is_installable |= "setup(" in setup_py
        self.required |= _names(_setting(setup_cfg, "options", "install_requires"))
        for name in ("test", "tests", "testing", "dev"):
            lines = _setting(setup_cfg, "options.extras_require", name)
            if lines := lines or _quoted_list(setup_py, rf"""["']{name}["']\s*:"""):
                self.sources.append(Source("extra", name, tuple(lines)))
        self.required |= _names(_quoted_list(setup_py, r"install_requires\s*="))


async def _manager(project: Project, pyproject: dict[str, Any]) -> str:
    by_lock = (name for name, lock in _MANAGERS.items() if lock in project.files)
    by_table = (name for name in _MANAGERS if name in table(pyproject, "tool"))
    if found := next(by_lock, None) or next(by_table, None):
        return found
    for above in project.upwards[1:] if pyproject else ():
        if "workspace" in table(await above.data("pyproject.toml"), "tool", "uv"):
            return "uv"
    return "pip"


def _group(groups: dict[str, Any], name: str, seen: tuple[str, ...] = ()) -> list[str]:
    entries = groups[name] if isinstance(groups.get(name), list) and name not in seen else []
    included = (other for entry in entries for other in strings(table(entry).get("include-group")))
    return [*strings(entries), *(line for other in included for line in _group(groups, other, (*seen, name)))]


async def _requirement_lines(project: Project, file: str, depth: int = 3) -> tuple[str, ...]:
    lines = (await project.text(file)).splitlines()
    for other in re.findall(r"(?m)^(?:-r|--requirement)[ =]*(\S+)", "\n".join(lines)) if depth else ():
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file), other))
        lines += await _requirement_lines(project, path, depth - 1)
    return tuple(lines)


def _setting(ini: str, section: str, key: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    with suppress(configparser.Error):
        parser.read_string(ini)
    return list(filter(None, map(str.strip, parser.get(section, key, fallback="").splitlines())))


def _quoted_list(source: str, label: str) -> list[str]:
    found = re.search(rf"{label}\s*\[([^\]]*)\]", source)
    return re.findall(r"""["'](\w[^"']*)["']""", found[1]) if found else []


def _names(requirements: Iterable[str]) -> set[str]:
    found = (re.match(r"\s*([A-Za-z0-9][\w.-]*)", line) for line in requirements)
    return {re.sub(r"[-_.]+", "-", name[1]).lower() for name in found if name}


def _modules_of(package: str) -> set[str]:
    """Returns the names, in lower case, under which a package is likely to be imported."""
    bare = re.sub(r"^(python|django|py)-|-(python|binary|py)$", "", package)
    return {name.replace("-", "_") for name in (package, bare, _IMPORTED_AS.get(package, package))}


def _joined(words: Iterable[str]) -> str:
    """Joins words into a command. It prefers double quotes, which work in both sh and cmd.exe."""
    return " ".join(
        f'"{word}"'
        if shlex.quote(word) != word and re.fullmatch(r"[\w.,;<>=~!*'\[\] /-]+", word)
        else shlex.quote(word)
        for word in words
    )
