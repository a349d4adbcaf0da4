"""What changed between the base and the head, sorted into the product and what tests it."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from gema0.core.findings import Finding, Kind
from gema0.proof.change.blobs import read_blobs
from gema0.proof.change.roles import Role, role_of
from gema0.proof.languages import LANGUAGES, file_pattern, language_of
from gema0.proof.languages.protocol import Language
from gema0.proof.results import Results, file_of
from gema0.workspace.private_git import SUBMODULE, Change, Entry, PrivateGitDir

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

    def finding(self, kind: Kind, message: str, *, is_note: bool = False, **about: object) -> Finding:
        """Returns a finding about this version of the file. An approval of it covers no later version."""
        return Finding.of(kind, message, is_note=is_note, path=self.path, change=digest([self]), **about)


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
        """Reads the change. The base's `results` and `recipes` show which files are tests, whatever their names."""
        changes = await private_git.changes(base, head)
        texts = await read_blobs(
            private_git, [entry for c in changes for entry in (c.before, c.after) if entry]
        )
        tested = {file_of(test) for test in results if not language_of(file_of(test)).may_be_inline(test)}
        started = {path for recipe in recipes for path in started_scripts(recipe)}
        edits: list[Edit] = []
        for change in changes:
            before, after = (
                texts.get(entry, b"") if entry else b"" for entry in (change.before, change.after)
            )
            role = role_of(change.path)
            if role == "product" and (language := _sharing_config(change.path)):
                is_same = language.test_settings(change.path, before) == language.test_settings(
                    change.path, after
                )
                role = "product" if is_same else "config"
            elif role == "product" and change.path in tested:
                role = "test"
            elif role == "product" and change.before and change.path in started:
                role = "config" if _is_check_script(change.path, before, recipes) else role
            edit = Edit(change, role, before, after)
            if role == "product" and language_of(change.path).has_inline_tests:
                edits += await _inline_test_edit(private_git, edit)
            edits.append(edit)
        unread = [c.path for c in changes if c.after and c.after not in texts and c.after.mode != SUBMODULE]
        return cls(private_git, base, head, edits, renames, unread)

    @property
    def changes(self) -> list[Change]:
        """Returns one change for each file, although a file with inline tests may have two edits."""
        return list({edit.path: edit.change for edit in self.edits}.values())

    def moved(self, test: str) -> str:
        """Returns the id that a test of the base has after its file was renamed."""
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

    async def files_matching(self, tree: str, pattern: str) -> list[str]:
        """Returns the text files of a tree that match an extended regular expression."""
        rows = await self.private_git.git.fields("grep", "-zIlE", pattern, tree, ok=(0, 1))
        return [row.partition(":")[2] for row in rows]

    async def old_tests_on_new_code(self) -> tuple[str, dict[str, bytes]]:
        """Returns a tree, and the files to lay over that tree."""
        merged_files = {
            edit.path: merged
            for edit in self.test_side
            if (language := _sharing_config(edit.path))
            and (merged := language.with_old_test_settings(edit.path, edit.before, edit.after))
        }
        restored = {edit.path: edit.change.before for edit in self.test_side if edit.path not in merged_files}
        return await self.private_git.edited(self.head, restored), merged_files

    async def new_tests_on_old_code(self) -> str:
        return await self.private_git.edited(
            self.base, {edit.path: edit.on_base or edit.change.after for edit in self.test_side}
        )


def started_scripts(commands: str) -> list[str]:
    return _STARTED.findall(commands)


def digest(edits: Iterable[Edit]) -> str:
    contents = [(edit.path, edit.change.after and edit.change.after.object_id) for edit in edits]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


async def _inline_test_edit(private_git: PrivateGitDir, edit: Edit) -> list[Edit]:
    """Returns the change to the tests inside a product file, as an edit of its own."""
    versions = language_of(edit.path).grammar.inline_test_edit(edit.before, edit.after)
    if not (edit.change.after and edit.after and versions):
        return []
    mode = edit.change.after.mode
    change = Change(
        edit.path, await private_git.store(mode, versions.old_tests_on_new_code), edit.change.after
    )
    on_base = await private_git.store(mode, versions.new_tests_on_old_code) if edit.change.before else None
    return [Edit(change, "test", edit.before, edit.after, on_base)]


def _is_check_script(path: str, text: bytes, recipes: Iterable[str]) -> bool:
    """True if a started script is a test, as in `sh check.sh`, and not the product, as in `./app | grep ok`."""
    is_whole_check = any(re.search(rf"^\S*\s*(\./)?{re.escape(path)}\s*$", r.split("\n")[0]) for r in recipes)
    judges = re.search(rb"\b(assert|pytest|unittest|jest|vitest|grep|diff|cmp|test|exit)\b", text)
    return bool(_VERIFIES.search(path) or (is_whole_check and judges))


def _sharing_config(path: str) -> Language | None:
    """Returns the language in which this file configures both the product and the checks."""
    return next((each for each in LANGUAGES if file_pattern(each.shared_config_files).search(path)), None)
