"""Writes a view of the file system as a profile for macOS's `sandbox-exec`. It has not been run on a Mac.

Whatever the profile does not allow is denied. Of the rules that match, the last one decides.
"""

from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import PurePosixPath

_PROCESSES = """(allow process-exec process-fork ipc-posix-sem ipc-posix-shm pseudo-tty system-socket)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-read* (literal "/") (literal "/dev") (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db$"))
(allow file-read* file-write-data file-ioctl
  (regex #"^/dev/(null|zero|u?random|ptmx|tty|dtracehelper|autofs_nowait|std(in|out|err)|fd(/[0-9]+)?)$"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))"""
# No service that starts a program or opens a file, since that would run outside the sandbox.
_SERVICES = """system.opendirectoryd.libinfo system.opendirectoryd.membership system.notification_center system.logger
logd bsd.dirhelper PowerManagement.control FSEvents fonts FontObjectsServer trustd trustd.agent"""
_NETWORK_SERVICES = (
    "SystemConfiguration.configd SystemConfiguration.DNSConfiguration dnssd.service networkd ocspd"
)
_KEYCHAIN_SERVICES = "SecurityServer securityd.xpc"
_OPEN = """(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))"""
# macOS has no network namespaces, so this loopback is the machine's.
_CLOSED = """(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_LINKS_OF_THE_SYSTEM = ("/etc", "/tmp", "/var")


class Right(Enum):
    NONE = "(deny file-read* file-write* network-bind network-inbound network-outbound {0})"
    READ = "(allow file-read* network-outbound {0})\n(deny file-write* network-bind {0})"
    WRITE = "(allow file-read* file-write* network-bind network-inbound network-outbound {0})"


def profile(rights: Mapping[str, Right], links: list[str], *, network: bool, keychain: bool) -> str:
    """Returns the profile. Of the `rights`, by real path, the deepest decides. `links` may be followed."""
    names = " ".join([_SERVICES, _NETWORK_SERVICES * network, _KEYCHAIN_SERVICES * keychain]).split()
    services = " ".join(f'(global-name "com.apple.{name}")' for name in names)
    head = ["(version 1)", "(deny default)", _PROCESSES, f"(allow mach-lookup {services})"]
    return "\n".join([*head, _OPEN if network else _CLOSED, *_files(rights, links), ""])


def _files(rights: Mapping[str, Right], links: list[str]) -> Iterator[str]:
    for path in sorted(rights, key=lambda path: len(PurePosixPath(path).parts)):
        yield rights[path].value.format(f"(subpath {_quoted(path)})")
    shown = [path for path, right in rights.items() if right is not Right.NONE]
    for path in sorted({*_LINKS_OF_THE_SYSTEM, *links, *_folders_above([*shown, *links])}):
        yield f"(allow file-read-metadata (literal {_quoted(path)}))"
    # A rule holds for a path, so renaming a folder above that path would lift it.
    writable = tuple(f"{path}/" for path, right in rights.items() if right is Right.WRITE)
    guarded = [path for path, right in rights.items() if right is not Right.WRITE]
    for path in sorted(folder for folder in _folders_above(guarded) if f"{folder}/".startswith(writable)):
        yield f"(deny file-write-unlink (literal {_quoted(path)}))"


def _folders_above(paths: list[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}


def _quoted(path: str) -> str:
    return '"{}"'.format(path.replace("\\", "\\\\").replace('"', '\\"'))
