"""The names that a file offers to other code. A language's `names.py` reads them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from gema0.proof.source.grammar import Grammar


class Parameter(NamedTuple):
    shape: str  # What a caller depends on: its place, and its name or its type.
    is_optional: bool = False
    default: str = ""


@dataclass(frozen=True)
class Definition:
    kind: str  # Such as "function". It is empty for a name that comes from outside the repository.
    path: str
    line: int
    shown: str = ""  # The signature as it is written.
    parameters: tuple[Parameter, ...] = ()
    result: str = ""
    # False for a name that can be imported, although it is not meant to be.
    is_public: bool = True

    def serves_users_of(self, old: "Definition") -> bool:
        """True if what used the old definition can use this one. It may have gained optional parameters."""
        if not (self.kind and old.kind):
            return True
        spare = {each.shape: each for each in self.parameters}
        for before in old.parameters:
            after = spare.pop(before.shape, None)
            if after is None or (before.is_optional and after != before):
                return False
        is_same_kind = (self.kind, self.result) == (old.kind, old.result)
        return is_same_kind and all(each.is_optional for each in spare.values())


Names = Mapping[str, Definition]


@dataclass
class Files:
    """The files of one commit. What a reader asks for in vain is `wanted`, and is there for its next attempt."""

    paths: Collection[str]
    contents: dict[str, bytes] = field(default_factory=dict)
    wanted: set[str] = field(default_factory=set)

    def root(self, path: str, grammar: Grammar) -> Node | None:
        if path in self.paths and path not in self.contents:
            self.wanted.add(path)
        return grammar.tree(path, self.contents[path]) if path in self.contents else None


class NameReader:
    def modules(self, path: str, files: Files) -> Iterable[str]:
        """Returns the modules whose names a change of this file may alter."""
        raise NotImplementedError

    def names(self, module: str, files: Files) -> Names:
        """Returns a module's names, with re-exported ones. A member is named `Type.member`."""
        raise NotImplementedError


def with_members(names: Names, name: str, alias: str) -> dict[str, Definition]:
    """Returns a name and its members, under another name."""
    return {alias + key[len(name) :]: each for key, each in names.items() if f"{key}.".startswith(f"{name}.")}
