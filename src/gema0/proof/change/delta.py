"""What changed between the base and the head, sorted into the product and what tests it."""

import configparser
import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from gema0.proof.change.blobs import read_blobs
from gema0.proof.change.roles import Role, role_of
from gema0.proof.results import Results, file_of
from gema0.workspace.private_git import SUBMODULE, Change, Entry, PrivateGitDir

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
    # For tests inside a product file: the base's file with the head's tests.
    on_base: Entry | None = None

    @property
    def path(self) -> str:
        return self.change.path


@dataclass(frozen=True)
class Delta:
    private_git: PrivateGitDir
    base: str
    head: str
    edits: list[Edit]
    # The new path of each renamed file, by its old one.
    renames: Mapping[str, str]
    # Changed files that were too large to read.
    unread: list[str]

    @classmethod
    async def read(
        cls,
        private_git: PrivateGitDir,
        base: str,
        head: str,
        renames: Mapping[str, str],
        results: Results,
        recipes: Iterable[str],
    ) -> Self:
        """`results` and `recipes` are the base's: they tell what its checks run, whatever its name."""
        changes = await private_git.changes(base, head)
        texts = await read_blobs(
            private_git, [entry for c in changes for entry in (c.before, c.after) if entry]
        )
        # A module whose examples run as doctests is still the product.
        tested = {file_of(test) for test in results if not re.search(r"\.py(::[\w.]+)?$", test)}
        tested |= {file_of(test) for test in results if re.search(r"::test\w*(\[|$)", test)}
        started = {path for recipe in recipes for path in _STARTED.findall(recipe)}
        edits: list[Edit] = []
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
            edit = Edit(change, role, before, after)
            if role == "product" and change.path.endswith(".rs"):
                edits += await _inline_test_edit(private_git, edit)
            edits.append(edit)
        unread = [c.path for c in changes if c.after and c.after not in texts and c.after.mode != SUBMODULE]
        return cls(private_git, base, head, edits, renames, unread)

    @property
    def changes(self) -> list[Change]:
        """One for each file, although a Rust file may have two edits."""
        return list({edit.path: edit.change for edit in self.edits}.values())

    def moved(self, test: str) -> str:
        """The id that a test of the base has if it moved with its file."""
        file, separator, name = test.partition("::")
        return self.renames.get(file, file) + separator + name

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
        return await self.private_git.edited(self.head, restored), packages

    async def new_tests_on_old_code(self) -> str:
        return await self.private_git.edited(
            self.base, {edit.path: edit.on_base or edit.change.after for edit in self.test_side}
        )


def digest(edits: Iterable[Edit]) -> str:
    contents = [(edit.path, edit.change.after and edit.change.after.object_id) for edit in edits]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


async def _inline_test_edit(private_git: PrivateGitDir, edit: Edit) -> list[Edit]:
    """The change to the tests inside a Rust file, as an edit of its own."""
    from gema0.proof.source.rust import inline_tests, with_tests_of  # Only Rust projects need it.

    if not (edit.change.after and edit.after) or inline_tests(edit.before) == inline_tests(edit.after):
        return []
    mode = edit.change.after.mode

    async def stored(content: bytes) -> Entry:
        return Entry(mode, await private_git.git("hash-object", "-w", "--stdin", stdin=content))

    change = Change(edit.path, await stored(with_tests_of(edit.after, edit.before)), edit.change.after)
    on_base = await stored(with_tests_of(edit.before, edit.after)) if edit.change.before else None
    return [Edit(change, "test", edit.before, edit.after, on_base)]


def _is_check_script(path: str, text: bytes, recipes: Iterable[str]) -> bool:
    """`python app.py | grep ok` starts the product; `sh check.sh` starts a test."""
    is_whole_check = any(re.search(rf"^\S*\s*(\./)?{re.escape(path)}\s*$", r.split("\n")[0]) for r in recipes)
    judges = re.search(rb"\b(assert|pytest|unittest|jest|vitest|grep|diff|cmp|test|exit)\b", text)
    return bool(_VERIFIES.search(path) or (is_whole_check and judges))


def _runner_settings(path: str, content: bytes) -> Any:
    """The part of a shared file that configures the checks; the rest belongs to the product."""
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
