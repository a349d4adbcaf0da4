"""What changed between the base and the head, sorted into the product and what tests it."""

import configparser
import hashlib
import json
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from gema0.proof.census import Census, file_of
from gema0.proof.roles import Role, role_of
from gema0.workspace.ledger import SUBMODULE, Change, Entry, Ledger

# Larger files are replayed, but their text is not examined.
LARGEST_SOURCE = 1024 * 1024
_CHECKERS = re.compile(r"pytest|tox|coverage|ruff|mypy|pyright|flake8|pylint|poe|scripts|envs|tasks")
_PACKAGE_KEYS = ("scripts", "jest", "vitest", "mocha", "ava", "c8", "nyc", "eslintConfig", "config")
_SHARED = re.compile(r"(^|/)(pyproject\.toml|setup\.cfg|package\.json|vite\.config\.\w+)$")
# A script that a command starts, as opposed to a file that the command examines.
_STARTED = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:sh|bash|zsh|source|python[\d.]*|node|tsx|ruby|perl)\b|\s(?:-f|-c|--config)\b)
    (?=[\s=@]*(?:-[a-z]\s+)*(?:\./)?([\w.-][\w./-]*))""",
    re.VERBOSE,
)
_VERIFIES = re.compile(r"(\b|_)(tests?|checks?|verify|lint|smoke|accept\w*|grade|ci)(\b|_)|\.(ini|cfg|toml)$")


@dataclass(frozen=True)
class Edit:
    change: Change
    role: Role
    before: bytes
    after: bytes

    @property
    def path(self) -> str:
        return self.change.path


@dataclass(frozen=True)
class Delta:
    ledger: Ledger
    base: str
    head: str
    edits: list[Edit]

    @classmethod
    async def read(
        cls,
        ledger: Ledger,
        base: str,
        head: str,
        changes: list[Change],
        census: Census,
        recipes: Iterable[str],
    ) -> Self:
        """`census` and `recipes` are the base's: they tell what its checks run, whatever its name."""
        texts = await read_blobs(ledger, [entry for c in changes for entry in (c.before, c.after) if entry])
        # A module whose examples run as doctests is still the product.
        tested = {file_of(test) for test in census if not re.search(r"\.py(::[\w.]+)?$", test)}
        tested |= {file_of(test) for test in census if re.search(r"::test\w*(\[|$)", test)}
        started = {path for recipe in recipes for path in _STARTED.findall(recipe)}
        edits = []
        for change in changes:
            before, after = (
                texts.get(entry, b"") if entry else b"" for entry in (change.before, change.after)
            )
            role = role_of(change.path)
            if role == "product" and _SHARED.search(change.path):
                is_same = _runner_settings(change.path, before) == _runner_settings(change.path, after)
                role = "product" if is_same else "config"
            elif role == "product" and change.path in tested and not change.path.endswith(".rs"):
                role = "test"
            elif role == "product" and change.before and change.path in started:
                role = "config" if _is_check_script(change.path, before, recipes) else role
            edits.append(Edit(change, role, before, after))
        return cls(ledger, base, head, edits)

    @property
    def product(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.role == "product"]

    @property
    def test_side(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.role != "product"]

    def edit_of(self, path: str) -> Edit | None:
        return next((edit for edit in self.edits if edit.path == path), None)

    async def old_tests_on_new_code(self) -> tuple[str, dict[str, bytes]]:
        """A tree, and the files to lay over it."""
        packages = {
            edit.path: merged
            for edit in self.test_side
            if edit.path.endswith("package.json") and (merged := _with_old_scripts(edit))
        }
        restored = {edit.path: edit.change.before for edit in self.test_side if edit.path not in packages}
        return await self.ledger.edited(self.head, restored), packages

    async def new_tests_on_old_code(self) -> str:
        return await self.ledger.edited(self.base, {edit.path: edit.change.after for edit in self.test_side})


def digest(edits: Iterable[Edit]) -> str:
    contents = [(edit.path, edit.change.after and edit.change.after.object_id) for edit in edits]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


async def read_blobs(ledger: Ledger, entries: Iterable[Entry]) -> dict[Entry, bytes]:
    """The content of each file that is small enough, in two git calls however many there are."""

    def request(wanted: list[Entry]) -> bytes:
        return "".join(f"{entry.object_id}\n" for entry in wanted).encode()

    files = [entry for entry in set(entries) if entry.mode != SUBMODULE]
    sizes = await ledger.git("cat-file", "--batch-check=%(objectsize)", stdin=request(files))
    small = {
        entry: int(size)
        for entry, size in zip(files, sizes.splitlines(), strict=True)
        if size.isdigit() and int(size) <= LARGEST_SOURCE
    }
    stream = await ledger.git.raw("cat-file", "--batch=", stdin=request(list(small)))
    texts, start = {}, 1
    for entry, length in small.items():
        texts[entry] = stream[start : start + length]
        start += length + 2
    return texts


def _is_check_script(path: str, text: bytes, recipes: Iterable[str]) -> bool:
    """`python app.py | grep ok` starts the product; `sh check.sh` starts a test."""
    is_whole_check = any(re.search(rf"^\S*\s*(\./)?{re.escape(path)}\s*$", r.split("\n")[0]) for r in recipes)
    judges = re.search(rb"\b(assert|pytest|unittest|jest|vitest|grep|diff|cmp|test|exit)\b", text)
    return bool(_VERIFIES.search(path) or (is_whole_check and judges))


def _runner_settings(path: str, content: bytes) -> Any:
    """The part of a shared file that steers the checks; the rest belongs to the product."""
    try:
        text = content.decode("utf-8-sig")
        if path.endswith(".json"):
            package = json.loads(text or "{}")
            return [package.get(key) for key in _PACKAGE_KEYS]
        if path.endswith(".toml"):
            project = tomllib.loads(text)
            tools = {k: v for k, v in project.get("tool", {}).items() if _CHECKERS.search(f"{k} {list(v)}")}
            return tools, project.get("project", {}).get("entry-points", {}).get("pytest11")
        if path.endswith(".cfg"):
            parser = configparser.RawConfigParser()
            parser.read_string(text)
            return {name: dict(parser[name]) for name in parser.sections() if _CHECKERS.search(name)}
    except (ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
        pass
    return content


def _with_old_scripts(edit: Edit) -> bytes | None:
    """The new package.json, since the code needs its `type` and `exports`, with the old way to test."""
    try:
        old, new = json.loads(edit.before), json.loads(edit.after)
        merged = {key: value for key, value in new.items() if key not in _PACKAGE_KEYS}
        return json.dumps(merged | {key: old[key] for key in _PACKAGE_KEYS if key in old}, indent=2).encode()
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None
