"""A part of the test suite. A runner may run more than is selected, and its other results are then ignored."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gema0.proof.results import family_of, file_of, folder_of

# More would not fit on a command line, and would save little.
MOST_NAMES = 300


@dataclass(frozen=True)
class Selection:
    files: frozenset[str] = frozenset()  # With all their tests.
    families: frozenset[str] = frozenset()  # Test functions, with all their cases.

    @classmethod
    def of(cls, tests: Iterable[str]) -> "Selection":
        ids = set(tests)
        files = {test for test in ids if "::" not in test}
        return cls(frozenset(files), frozenset(map(family_of, ids - files)))

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(self.files | other.files, self.families | other.families)

    def __bool__(self) -> bool:
        return bool(self.files or self.families)

    def __contains__(self, test: str) -> bool:
        """True if the test is selected. A file or a package that does not load stands for its tests."""
        if "::" not in test:
            return test in self.paths or test in self._folders
        return (
            file_of(test) in self.files or folder_of(test) in self.files or family_of(test) in self.families
        )

    @cached_property
    def paths(self) -> frozenset[str]:
        return self.files | frozenset(map(file_of, self.families))

    @cached_property
    def _folders(self) -> frozenset[str]:
        return frozenset(map(folder_of, self.paths))

    def names(self, suffix: str) -> list[str]:
        """Returns the names of the selected functions in files with this suffix."""
        return sorted({test.rpartition("::")[2] for test in self.families if file_of(test).endswith(suffix)})
