"""The public names that a change has removed, or whose kind or signature it has changed."""

import asyncio
from collections.abc import Collection, Iterable
from typing import NamedTuple

from gema0.core.text import one_line
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.languages import language_of
from gema0.proof.source.public_names import Definition, Files, NameReader

_MOST_ROUNDS = 8  # Each follows the re-exports one step further.


class ChangedName(NamedTuple):
    name: str
    old: Definition
    new: Definition | None

    @property
    def path(self) -> str:
        return (self.new or self.old).path

    @property
    def place(self) -> str:
        return f"{self.path}:{self.new.line}" if self.new else self.path

    @property
    def sentence(self) -> str:
        what = f"the public {self.old.kind or 'name'} `{self.name}`"
        if not self.new:
            return f"{what} is gone"
        if self.new.kind != self.old.kind:
            return f"{what} is now {'an' if self.new.kind[0] in 'aeiou' else 'a'} {self.new.kind}"
        return f"{what} was `{one_line(self.old.shown, 150)}`, and is now `{one_line(self.new.shown, 150)}`"


async def changed_names(delta: Delta, edits: Iterable[Edit]) -> list[ChangedName]:
    paths = [edit.path for edit in edits if edit.change.before]
    trees = [await SourceTree.of(delta.private_git, commit) for commit in (delta.base, delta.head)]
    before, after = sides = [Files(tree.files) for tree in trees]
    for _ in range(_MOST_ROUNDS):
        found = await asyncio.to_thread(compare, paths, before, after)
        if not (before.wanted or after.wanted):
            break
        for tree, files in zip(trees, sides, strict=True):
            files.contents |= dict.fromkeys(files.wanted, b"") | await tree.read(files.wanted)
            files.wanted.clear()
    return found


def compare(paths: Collection[str], before: Files, after: Files) -> list[ChangedName]:
    """Returns each name once, although several modules may offer it, and no member of what is itself gone."""
    modules: dict[str, NameReader] = {}
    for path in paths:
        if reader := language_of(path).names:
            modules |= dict.fromkeys(reader.modules(path, before), reader)
    found: dict[tuple[str, int, str], ChangedName] = {}
    for module, reader in modules.items():
        old_names, new_names = reader.names(module, before), reader.names(module, after)
        for name, old in old_names.items():
            new, owner = new_names.get(name), name.rpartition(".")[0]
            # A class from outside the repository may have any member.
            is_told = owner in old_names and not (owner in new_names and new_names[owner].kind)
            if old.is_public and not (is_told or (new and new.serves_users_of(old))):
                found.setdefault((old.path, old.line, name.rpartition(".")[2]), ChangedName(name, old, new))
    return list(found.values())
