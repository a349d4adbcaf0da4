"""The parts of the operating system that every confined command sees."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from gema0.workspace.platform import IS_MACOS

_FOLDERS = """/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /gnu /nix/store /nix/var/nix/profiles
/run/current-system /run/opengl-driver /home/linuxbrew/.linuxbrew /var/cache/fontconfig /var/lib/alternatives
/var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/lib/ghc /var/lib/rpm /var/lib/texmf /var/lib/sss/mc
/var/lib/sss/pipes /etc/resolv.conf /etc/hosts /etc/localtime"""
_OF_MACOS = """/System/Library /System/Cryptexes /System/Volumes/Preboot /System/iOSSupport /Library /Applications
/var/db/timezone /var/db/dyld /var/db/mds /var/db/xcode_select_link /var/select"""
# A database's socket is a way to a service on this machine, as a port is.
_SERVICES = "/run/postgresql /run/mysqld /run/redis /var/run/postgresql /var/run/mysqld /run/systemd/resolve"


@cache
def folders(*, network: bool) -> tuple[Path, ...]:
    return tuple(map(Path, f"{_FOLDERS} {_OF_MACOS * IS_MACOS} {_SERVICES * network}".split()))


@cache
def private_settings() -> tuple[str, ...]:
    """What this account can read in /etc and others cannot, such as root's host keys."""
    return tuple(path for path in _not_for_everyone(os.path.realpath("/etc")) if os.access(path, os.R_OK))


def _not_for_everyone(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            status = entry.stat()
            if not status.st_mode & stat.S_IROTH:
                yield from [entry.path] if status.st_size else ()
            elif entry.is_dir():
                yield from _not_for_everyone(entry.path)
