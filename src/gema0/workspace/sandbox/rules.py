"""What a confined command is given, as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self


class Confined(NamedTuple):
    """A command as it is started."""

    argv: list[str]
    env: Mapping[str, str]
    descriptors: Sequence[int] = ()  # It must inherit them.


@dataclass(frozen=True)
class Mount:
    """A folder that is writable in the sandbox, but whose changes go elsewhere."""

    path: Path
    lower: Path | None  # What an overlay shows. With None, `store` is mounted as it is.
    store: Path | None  # Takes the changes. With None, they are dropped when the command ends.
    cache: Path | None = None  # While the sandbox hides this folder, no change is kept.
    is_read_only: bool = False


@dataclass(frozen=True)
class Sandbox:
    """What a command may see and write, besides the system and the toolchains. The deepest rule decides."""

    # Out of sight, whatever else names them.
    hidden: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    network: bool = True
    mounts: tuple[Mount, ...] = ()
    # Out of sight like the home folder, apart from what another rule shows.
    checkouts: tuple[Path, ...] = ()
    # Folders that start empty and writable, as the home folder does.
    emptied: tuple[Path, ...] = ()
    # The user's own commands. The programs that they name are shown.
    commands: tuple[str, ...] = ()
    # False if others can write the repository. Paths in its commands are then not shown.
    trusts_repository: bool = True
    # Files that are shown with this content in place of their own.
    files: tuple[tuple[Path, bytes], ...] = ()
    # Symbolic links, each with its target. They show nothing themselves.
    links: tuple[tuple[Path, Path], ...] = ()
    # False drops whatever a command adds to a package cache.
    keeps_caches: bool = True
    # Whether the settings of package managers keep the logins of the user's mirrors.
    mirror_logins: bool = False
    # Whatever a command writes to the home folder is lost when the command ends.
    home_is_writable: bool = True
    # Where private copies may be kept; the system's temporary folder by default.
    scratch: Path | None = None

    def keeps(self, mount: Mount) -> bool:
        return mount.cache is None or (self.keeps_caches and mount.cache not in self.hidden)

    def plus(
        self,
        *,
        hidden: Iterable[Path] = (),
        readable: Iterable[Path] = (),
        writable: Iterable[Path] = (),
        mounts: Iterable[Mount] = (),
        commands: Iterable[str] = (),
        files: Iterable[tuple[Path, bytes]] = (),
        links: Iterable[tuple[Path, Path]] = (),
    ) -> Self:
        return replace(
            self,
            hidden=(*self.hidden, *hidden),
            readable=(*self.readable, *readable),
            writable=(*self.writable, *writable),
            mounts=(*self.mounts, *mounts),
            commands=(*self.commands, *commands),
            files=(*self.files, *files),
            links=(*self.links, *links),
        )
