"""The files that detection reads, and what it finds in them."""

import json
import posixpath
import re
import tomllib
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

Reader = Callable[[str], Awaitable[bytes | None]]
_LARGEST_FILE = 512 * 1024
_RECIPES = re.compile(
    r"tox\.ini|pyproject\.toml|(GNUm|m|M)akefile|[jJ]ustfile|\.pre-commit-config\.yaml|\.gitlab-ci\.yml"
    r"|\.github/workflows/[^/]+\.ya?ml|scripts/(lint|check|test)[^/]*"
)
_MOST_RECIPES = 20


@dataclass(frozen=True)
class Detected:
    tests: str | None
    # Checks that belong to the tests wherever those run, such as that no migration is missing.
    companions: tuple[str, ...] = ()
    # Linters and type checkers that the project configures, and that `setup` installs.
    linters: tuple[str, ...] = ()
    # Linters that the project configures, but that nothing installs.
    optional_linters: tuple[str, ...] = ()
    setup: str | None = None
    # The program that `setup` needs.
    manager: str | None = None
    # What starts a command in the manager's environment, such as "uv run ".
    prefix: str = ""
    # The packages that the project asks for, by the name under which each is imported.
    declared: frozenset[str] = frozenset()
    # Makes the files that the project ignores, such as dist/.
    build: str | None = None

    @property
    def checks(self) -> tuple[str, ...]:
        commands = filter(None, (self.tests, *self.companions, *self.linters))
        return tuple(self.prefix + command for command in commands)

    @property
    def essential(self) -> tuple[str, ...]:
        """The checks of a run with no configuration, without the prefix. Linters count only in place of tests."""
        return (self.tests, *self.companions) if self.tests else (*self.companions, *self.linters)


@dataclass(frozen=True)
class Project:
    """One folder of a commit. Paths are relative to that folder."""

    all_files: Collection[str]
    reader: Reader
    folder: str = ""

    @cached_property
    def files(self) -> frozenset[str]:
        prefix = f"{self.folder}/" if self.folder else ""
        return frozenset(file.removeprefix(prefix) for file in self.all_files if file.startswith(prefix))

    @property
    def upwards(self) -> list["Project"]:
        """This folder, then its parents. A workspace keeps its lock file at its top."""
        above = (
            Project(self.all_files, self.reader, "/".join(p.parts))
            for p in PurePosixPath(self.folder).parents
        )
        return [self, *above]

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.files))

    async def text(self, path: str) -> str:
        content = await self.reader(posixpath.join(self.folder, path)) if path in self.files else None
        return (content or b"")[:_LARGEST_FILE].decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    async def data(self, path: str) -> dict[str, Any]:
        """Parses a JSON or TOML file. A missing or malformed file gives an empty table."""
        try:
            return table((json.loads if path.endswith(".json") else tomllib.loads)(await self.text(path)))
        except (ValueError, RecursionError):
            return {}

    async def recipes(self) -> str:
        """Returns the text of the scripts and CI files that show how the project runs its tools."""
        return "\n".join([await self.text(path) for path in self.matching(_RECIPES.pattern)[:_MOST_RECIPES]])

    async def make_target(self) -> Detected | None:
        """Returns `make test` or `make check`, if a Makefile has such a target."""
        for makefile in ("GNUmakefile", "makefile", "Makefile"):
            if targets := re.findall(r"^(test|check)\s*:(?!=)", await self.text(makefile), re.MULTILINE):
                return Detected(f"make {max(targets)}")
        return None


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the table under these keys, or an empty one where a manifest holds anything else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
