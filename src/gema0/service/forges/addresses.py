"""Reads a remote's URL. The host in it may be a nickname that only ssh or git knows."""

import os
import re
from collections.abc import Sequence

from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.service.forges.protocol import Address
from gema0.workspace import platform, remote
from gema0.workspace.git import users_environment
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository

HOST = r"[a-z0-9][a-z0-9.-]*"
_ALIAS, _PATH = r"\w[\w.+-]*", r"/*(?P<path>\w[\w.-]*(?:/[\w.-]+?)+)(?:\.git)?/*"
_WEB = rf"https?://(?:[^/@]*@)?(?P<host>{HOST}(?::\d+)?)/{_PATH}"
_SSH = (
    rf"(?:git\+)?ssh://(?P<user>[^/@]*@)?(?P<host>{_ALIAS})(?::\d+)?/{_PATH}",
    rf"(?P<user>[^/@]*@)?(?P<host>{_ALIAS}):{_PATH}",
)
# These serve only SSH, on port 443.
_WEB_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_SSH_SECONDS = 10


def address_of(url: str) -> Address:
    if found := _parsed(url):
        return Address(found["host"].lower(), found["path"])
    raise InputError(f'"{one_line(url)}" is no address on GitHub or GitLab. Point the remote at one.')


async def candidates(repo: Repository, url: str, named_hosts: Sequence[str]) -> list[Address]:
    """Returns what a remote's URL may mean, the likeliest first. `named_hosts` are known forges, with their ports."""
    url = remote.without_login(url)
    rewritten = remote.without_login(await repo.git("ls-remote", "--get-url", "--", url))
    ports = {host.partition(":")[0]: host for host in named_hosts}
    found = list[Address]()
    for match in filter(None, map(_parsed, dict.fromkeys([url, rewritten]))):
        hosts = [match["host"].lower()]
        if "user" in match.groupdict():
            real = await _ssh_host(repo, match["host"])
            # A number is more often a way to the host, such as a tunnel, than the name on its certificate.
            hosts.insert(bool(re.fullmatch(r"[\d.]+|localhost", real)), real)
            hosts = [ports.get(host) or _WEB_HOSTS.get(host, host) for host in hosts]
        found += [Address(host, match["path"]) for host in hosts]
    real_ones = [each for each in found if "." in each.host or each.host in named_hosts]
    return list(dict.fromkeys(real_ones or found)) or [address_of(url)]


def _parsed(url: str) -> re.Match[str] | None:
    matches = (re.fullmatch(form, url.strip(), re.IGNORECASE) for form in (_WEB, *_SSH))
    return next((found for found in matches if found and ".." not in found["path"].split("/")), None)


async def _ssh_host(repo: Repository, alias: str) -> str:
    """Asks the ssh that git would start. With -G it connects to nothing."""
    configured = await repo.git("config", "--get", "core.sshCommand", ok=(0, 1))
    ssh = os.environ.get("GIT_SSH_COMMAND") or configured
    command = f"{ssh or platform.shell_join([os.environ.get('GIT_SSH') or 'ssh'])} -G {alias}"
    done = await ExecEnv(repo.root, users_environment()).run(command, timeout=_SSH_SECONDS)
    said = re.search(rf"^hostname ({HOST})\s*$", done.output, re.MULTILINE | re.IGNORECASE)
    return (said[1] if said else alias).lower()
