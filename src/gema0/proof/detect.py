"""Guesses a repository's check from its files, for a person who gave none."""

import json
import os
import re
from collections.abc import Awaitable, Callable, Collection
from pathlib import PurePosixPath

Reader = Callable[[str], Awaitable[bytes | None]]

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_PYTHON_PROJECT = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}
_FOR_PYTEST = re.compile(rb"pytest|^(async )?def test|^class Test\w*(\((object)?\))?:", re.MULTILINE)
_MOST_READ = 50
_NODE_TOOLS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


async def detect_check(files: Collection[str], read: Reader) -> str | None:
    python_tests = [file for file in files if _PYTHON_TEST.search(file)]
    if python_tests and not _PYTHON_PROJECT.isdisjoint(files):
        return await _python_check(python_tests, files, read)
    if _has_test_script(await read("package.json")):
        return f"{next((tool for lock, tool in _NODE_TOOLS.items() if lock in files), 'npm')} test"
    if "Cargo.toml" in files:
        return "cargo test"
    if "go.mod" in files:
        return "go test ./..."
    for makefile in ("GNUmakefile", "makefile", "Makefile"):
        targets = re.findall(rb"^(test|check)\s*:(?!=)", await read(makefile) or b"", re.MULTILINE)
        if targets:
            return f"make {max(targets).decode()}"
    return await _python_check(python_tests, files, read) if python_tests else None


async def _python_check(tests: list[str], files: Collection[str], read: Reader) -> str:
    """pytest runs both kinds, so unittest is chosen only where nothing asks for pytest and no test is lost."""
    if len(tests) > _MOST_READ or not all(_unittest_finds(PurePosixPath(test), files) for test in tests):
        return "pytest"
    for name in (*_PYTHON_PROJECT.intersection(files), *tests):
        text = await read(name) or b""
        if name == "pytest.ini" or _FOR_PYTEST.search(text) or (name in tests and b"TestCase" not in text):
            return "pytest"
    return f"{'python' if os.name == 'nt' else 'python3'} -m unittest"


def _unittest_finds(test: PurePosixPath, files: Collection[str]) -> bool:
    return test.name.startswith("test") and all(
        f"{folder}/__init__.py" in files for folder in test.parents[:-1]
    )


def _has_test_script(manifest: bytes | None) -> bool:
    try:
        return "no test specified" not in json.loads(manifest or b"")["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return False
