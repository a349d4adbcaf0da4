"""The sources of one tree, read and parsed when they are first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gema0.proof.change.blobs import read_blobs
from gema0.proof.languages import parse
from gema0.proof.results import family_of, file_of
from gema0.proof.source.syntax import Source
from gema0.proof.source.test_functions import TestFunction, find
from gema0.workspace.private_git import Entry, PrivateGitDir


@dataclass
class SourceTree:
    private_git: PrivateGitDir
    tree: str
    files: dict[str, Entry]
    sources: dict[str, Source | None] = field(default_factory=dict)
    _found: dict[str, list[TestFunction]] = field(default_factory=dict)

    @classmethod
    async def of(cls, private_git: PrivateGitDir, tree: str) -> "SourceTree":
        return cls(private_git, tree, await private_git.files(tree))

    async def load(self, tests: Iterable[str]) -> None:
        """Reads and parses the files of these tests."""
        paths = {path for path in map(file_of, tests) if path in self.files and path not in self.sources}
        for path, content in (await self.read(paths)).items():
            self.sources[path] = parse(path, content)

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        entries = {path: self.files[path] for path in paths}
        blobs = await read_blobs(self.private_git, entries.values()) if entries else {}
        return {path: blobs[entry] for path, entry in entries.items() if entry in blobs}

    def functions(self, test: str) -> list[TestFunction]:
        """Returns the functions that may define a test whose file is loaded."""
        if not (source := self.sources.get(file_of(test))):
            return []
        family = family_of(test)
        if family not in self._found:
            self._found[family] = find(source, test)
        return self._found[family]
