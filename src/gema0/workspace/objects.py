"""Gema0's own copies of the git objects that it writes.

`git gc --prune=now` deletes any object that had no ref when it began, also one that is being committed just then.
So git writes here, and objects reach the user's repository as hard links, which can be made again. Only what a commit
holds gets there, and never the rest of a snapshot.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.workspace.files import write_atomic


@dataclass(frozen=True)
class ObjectStore:
    git_dir: Path
    users_objects: Path
    # True for commits that are only judged: nothing is written to the user's repository.
    is_apart: bool = False

    @property
    def published(self) -> Path:
        return self.git_dir / "published"

    @property
    def lenders(self) -> list[Path]:
        """The folders in which a tree's own git finds every commit."""
        return [self.users_objects, *[self.published] * self.is_apart]

    def prepare(self) -> None:
        """Lets git read the published objects and the user's, wherever the repository is now."""
        self.published.mkdir(parents=True, exist_ok=True)
        file = self.git_dir / "objects" / "info" / "alternates"
        alternates = os.fsencode(f"../published\n{self.users_objects}\n")
        if not file.exists() or file.read_bytes() != alternates:
            write_atomic(file, alternates)

    @property
    def new_packs(self) -> list[Path]:
        """Returns the indexes of new packs. Git writes a huge file to a pack of its own."""
        return list(self.git_dir.glob("objects/pack/pack-*.idx"))

    def publish(self, ids: Iterable[str], packs: Iterable[Path]) -> None:
        """Adds these objects and packs to the user's repository, also those that a `git gc` has taken from it."""
        new = self.git_dir / "objects"
        names = [Path(each[:2], each[2:]) for each in ids]
        names += [Path("pack", pack.stem + suffix) for pack in packs for suffix in (".pack", ".idx")]
        for name in names:
            _link(new / name, self.published / name)
            (new / name).unlink(missing_ok=True)
            if not self.is_apart:
                _link(self.published / name, self.users_objects / name)

    def restore(self) -> None:
        """Publishes again whatever a `git gc` may have deleted."""
        if not self.is_apart:
            self._link_into(self.users_objects)

    def hand_to(self, git_dir: Path) -> None:
        """Lets another private git directory restore these objects too."""
        self._link_into(git_dir / "published")

    def lend(self, ids: Iterable[str], git_dir: Path) -> None:
        """Shares these objects with another private git directory, so that they take their disk space once."""
        for name in (Path(each[:2], each[2:]) for each in ids):
            _link(self.published / name, git_dir / "published" / name)

    def _link_into(self, objects: Path) -> None:
        for name in _objects_in(self.published):
            _link(self.published / name, objects / name)


def _objects_in(objects: Path) -> Iterator[Path]:
    # Git takes a pack for complete once its index is there.
    for pattern in ("[0-9a-f][0-9a-f]/[0-9a-f]*", "pack/pack-*.pack", "pack/pack-*.idx"):
        yield from [file.relative_to(objects) for file in objects.glob(pattern)]


def _link(source: Path, target: Path) -> None:
    # `git gc` removes a folder that it has emptied, possibly between any two of these steps.
    while not target.exists() and source.exists():
        with suppress(FileExistsError, FileNotFoundError):
            target.parent.mkdir(parents=True)
            shutil.copymode(target.parent.parent, target.parent)  # A repository may be shared by a group.
        with suppress(FileExistsError, FileNotFoundError):
            try:
                target.hardlink_to(source)
            except (FileExistsError, FileNotFoundError):
                raise
            except OSError:  # Another file system, or one with no hard links.
                _copy(source, target)


def _copy(source: Path, target: Path) -> None:
    draft = target.with_name(f"tmp_obj_{secrets.token_hex(4)}")
    try:
        with source.open("rb") as original, draft.open("xb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(copy.fileno())
        shutil.copymode(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
