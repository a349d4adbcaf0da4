"""Reads the requirements in Python's manifests and lock files."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

# A requirement, and whether the checks need it. An optional one only counts where it is installed.
Row = tuple[str, bool]

_LIST = re.compile(r"(requirements|constraints)[^/]*(/.*)?\.(txt|in)$")
_FOR_CHECKS = re.compile(r"(^|/)requirements(/(base|main|common|prod\w*))?\.txt$|(\b|_)test(s|ing)?(\b|_)")
_SOURCE_OPTION = re.compile(
    r"^(?:-[if]\b|--(?:(?:extra-)?index-url|find-links|no-index|pre)\b).*", re.MULTILINE
)


def requirements(path: str, content: bytes) -> dict[Requirement, bool]:
    """Returns a manifest's requirements, and none for any other file or one that does not parse."""
    found: dict[Requirement, bool] = {}
    with suppress(ValueError, TypeError, AttributeError, KeyError, configparser.Error):
        for spelled, is_needed in _rows(path, _decoded(content)):
            with suppress(InvalidRequirement):
                requirement = Requirement(spelled.strip())
                found[requirement] = is_needed or found.get(requirement, False)
    return found


def source_options(root: Path, path: str, content: bytes) -> list[str]:
    """Returns the options that say where packages come from, with local folders as absolute URLs."""

    def located(link: re.Match[str]) -> str:
        folders = ((root / path).parent / link[2], root / link[2])
        return link[1] + next((folder.as_uri() for folder in folders if folder.exists()), link[2])

    lines = _SOURCE_OPTION.findall(_decoded(content)) if _LIST.search(path) else []
    return [re.sub(r"^(-f\s*|--find-links[\s=]+)(\S+)", located, line) for line in lines]


def _decoded(content: bytes) -> str:
    # `pip freeze >` writes UTF-16 in PowerShell.
    return content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig", errors="replace")


def _rows(path: str, text: str) -> Iterator[Row]:
    name = path.rpartition("/")[2]
    if _LIST.search(path):
        for line in re.sub(r"\\\r?\n", " ", text).splitlines():
            yield re.split(r"(?:^|\s)(?:#|--)", line)[0], bool(_FOR_CHECKS.search(path))
    elif name == "pyproject.toml":
        yield from _pyproject(tomllib.loads(text))
    elif name in ("uv.lock", "poetry.lock", "pdm.lock"):
        yield from _locked(tomllib.loads(text).get("package", []))
    elif name == "Pipfile.lock":
        for group in ("default", "develop"):
            yield from ((n + about.get("version", ""), False) for n, about in json.loads(text)[group].items())
    elif name == "Pipfile":
        yield from _table(tomllib.loads(text).get("packages", {}), True)
    elif name == "setup.cfg":
        (parser := configparser.RawConfigParser()).read_string(text)
        yield from ((line, True) for line in parser["options"]["install_requires"].splitlines())
    elif name == "setup.py" and (listed := re.search(r"(?is)install_requires\s*=\s*\[(.*?['\",\s])\]", text)):
        yield from ((spelled, True) for _, spelled in re.findall(r"""(["'])(.*?)\1""", listed[1]))


def _pyproject(document: dict[str, Any]) -> Iterator[Row]:
    project, poetry = document.get("project", {}), document.get("tool", {}).get("poetry", {})
    yield from ((spelled, True) for spelled in project.get("dependencies", []))
    groups = [
        *project.get("optional-dependencies", {}).items(),
        *document.get("dependency-groups", {}).items(),
    ]
    for group, listed in groups:
        yield from ((row, bool(_FOR_CHECKS.search(group))) for row in listed if isinstance(row, str))
    yield from _table(poetry.get("dependencies", {}), True)
    yield from _table(poetry.get("dev-dependencies", {}), False)
    for group, about in poetry.get("group", {}).items():
        yield from _table(about.get("dependencies", {}), bool(_FOR_CHECKS.search(group)))


def _locked(packages: list[dict[str, Any]]) -> Iterator[Row]:
    names = [package["name"] for package in packages]
    for package in packages:
        # Which of several versions applies is the resolver's business, and the project itself is no package.
        is_local = {"editable", "virtual", "directory"} & {*package.get("source", {})}
        if names.count(package["name"]) == 1 and not is_local and "version" in package:
            yield f"{package['name']}=={package['version']}", False


def _table(table: dict[str, Any], is_needed: bool) -> Iterator[Row]:
    """Yields the requirements in a table of Poetry or Pipenv, such as `name = "^1.2"`."""
    for name, value in table.items():
        about = value if isinstance(value, dict) else {"version": value}
        is_conditional = {"optional", "python", "platform", "markers", "sys_platform"} & about.keys()
        if name != "python" and isinstance(version := about.get("version"), str):
            specifiers = ",".join(filter(None, map(_specifier, version.replace(" ", "").split(","))))
            yield name + specifiers, is_needed and not is_conditional


def _specifier(constraint: str) -> str:
    if not (found := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)(.*)", constraint)):
        return f"=={constraint}" if constraint[:1].isdigit() else constraint.removeprefix("*")
    numbers = [int(number) for number in found[2].split(".")]
    first_nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    place = first_nonzero if found[1] == "^" else min(1, len(numbers) - 1)
    return f">={found[2]}{found[3]},<{'.'.join(map(str, [*numbers[:place], numbers[place] + 1]))}"
