"""Guesses a repository's check from its files, for a person who gave none."""

import json
import re
from collections.abc import Awaitable, Callable, Collection

Reader = Callable[[str], Awaitable[bytes | None]]

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_PYTHON_PROJECT = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"}
_NODE_TOOLS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


async def detect_check(files: Collection[str], read: Reader) -> str | None:
    has_python_tests = any(_PYTHON_TEST.search(file) for file in files)
    if has_python_tests and not _PYTHON_PROJECT.isdisjoint(files):
        return "pytest"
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
    return "pytest" if has_python_tests else None


def _has_test_script(manifest: bytes | None) -> bool:
    try:
        return "no test specified" not in json.loads(manifest or b"")["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return False
