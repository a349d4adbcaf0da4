"""What lies beside the user's checkout, and must lie beside a tree too, where `../money` leads to it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gema0.workspace import local_secrets, platform
from gema0.workspace.git import Git

# A version manager reads the nearest of these, from the working folder upwards.
VERSION_FILES = (
    *(".tool-versions", ".python-version", ".nvmrc", ".node-version", ".ruby-version", ".go-version"),
    *(".java-version", ".sdkmanrc", "rust-toolchain", "rust-toolchain.toml"),
)


def links(checkout: Path, tree: Path, paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Yields each link, with its target, that makes a path lie to the tree as it lies to the checkout."""
    for path in paths:
        place = Path(os.path.normpath(tree / os.path.relpath(path, checkout)))
        if place != path and not (place.is_relative_to(tree) or tree.is_relative_to(place)):
            yield place, path


def version_files(checkout: Path) -> Iterator[Path]:
    """Yields the files that choose a toolchain's version for the checkout, committed or not."""
    folders = list(
        map(str, (checkout, *checkout.parents))
    )  # This runs for every command, and pathlib is slow.
    for name in VERSION_FILES:
        files = (Path(each, name) for each in folders if os.path.isfile(os.path.join(each, name)))  # noqa: PTH113, PTH118
        if file := next((each for each in files if not each.is_symlink()), None):
            yield file


def make_links(wanted: Iterable[tuple[Path, Path]], folder: Path) -> None:
    """Makes real links, where no sandbox can lay them out. Only `folder` is Gema0's to write them in."""
    for place, target in wanted:
        if place.is_relative_to(folder) and not os.path.lexists(place):
            with suppress(FileExistsError):  # Another tree of the run wants it too.
                place.parent.mkdir(parents=True, exist_ok=True)
                platform.link_or_copy(target, place)


async def login_files(folder: Path) -> list[Path]:
    """Returns a neighbour's files that hold logins. What its git tracks is a sample."""
    untracked = [folder]
    if (folder / ".git").exists():
        listed = await Git(folder)("ls-files", "-z", "--others", "--directory", ok=(0, 128))
        untracked = [folder / path for path in listed.split("\0")[:-1]]
    found = local_secrets.small_files(untracked)
    return [file for file in found if local_secrets.is_login_file(file.as_posix())]
