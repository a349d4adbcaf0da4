"""SSH keys: reading and making them, and lending one to git without writing it to disk."""

import base64
import hashlib
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gema0.core.errors import Gema0Error, InputError
from gema0.workspace import clock, environment
from gema0.workspace.process import ExecEnv

_TIMEOUT = 30


@dataclass(frozen=True)
class PrivateKey:
    text: str = field(repr=False)
    passphrase: str | None = field(repr=False)
    public: str
    _opened: bytes = field(repr=False)

    @classmethod
    def read(cls, pasted: str, passphrase: str | None) -> Self:
        text = _tidied(pasted)
        load = keys.load_ssh_private_key if "BEGIN OPENSSH" in text else keys.load_pem_private_key
        key: Any
        try:
            try:
                key, passphrase = load(text.encode(), None), None
            except TypeError:  # The library's word for "encrypted".
                if not passphrase:
                    raise InputError("The key is protected by a passphrase. Give it.") from None
                try:
                    key = load(text.encode(), passphrase.encode())
                except ValueError:
                    raise InputError("The passphrase is wrong for this key. Type it again.") from None
            public = key.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH).decode()
            return cls(text, passphrase, public, _serialised(key, None))
        except (ValueError, UnsupportedAlgorithm):
            raise InputError(
                "The private key is damaged, or of a kind that SSH cannot use. Copy the whole file again."
            ) from None

    @classmethod
    def generate(cls, passphrase: str | None) -> Self:
        return cls.read(_serialised(Ed25519PrivateKey.generate(), passphrase).decode(), passphrase)

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(base64.b64decode(self.public.split()[1])).digest()
        return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"

    @asynccontextmanager
    async def lent(self, exec_env: ExecEnv, known_hosts: Path) -> AsyncIterator[ExecEnv]:
        """Yields the environment with an ssh-agent of its own that holds this key alone."""
        if not all(map(shutil.which, ("ssh", "ssh-agent", "ssh-add"))):
            raise InputError("SSH is not installed. Install it (apt install openssh-client), then try again.")
        known_hosts.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        known_hosts.touch()
        with tempfile.TemporaryDirectory(prefix="gema0-ssh-") as folder:
            socket = f"{folder}/agent"
            keeper = ExecEnv(
                Path(folder), environment.inherited() | {"SSH_AUTH_SOCK": socket}, owner=exec_env.owner
            )
            async with keeper.spawn(["ssh-agent", "-D", "-a", socket]) as agent:
                await clock.wait_for(agent.stdout.readline(), _TIMEOUT)  # ssh-agent prints once it listens.
                added = await keeper.run(
                    ["ssh-add", "-q", "-"], stdin=self._opened.decode(), timeout=_TIMEOUT
                )
                if added.exit_code:
                    raise Gema0Error(f"ssh-add did not take the key: {added.output.strip()}")
                command = shlex.join(["ssh", "-F", "none", *_options(socket, known_hosts)])
                lent = exec_env.with_env({"GIT_SSH_COMMAND": command, "GIT_SSH_VARIANT": "ssh"})
                yield lent.with_access(writable=[Path(folder), known_hosts])


def _options(socket: str, known_hosts: Path) -> list[str]:
    options = {
        "BatchMode": "yes",
        "IdentityAgent": f'"{socket}"',
        "IdentityFile": "none",
        "UserKnownHostsFile": f'"{known_hosts}"',
        "HashKnownHosts": "no",
        "UpdateHostKeys": "no",
        "StrictHostKeyChecking": "accept-new",
        "ConnectTimeout": _TIMEOUT,
        "ServerAliveInterval": _TIMEOUT,
    }
    return [f"-o{name}={value}" for name, value in options.items()]


def _serialised(key: Any, passphrase: str | None) -> bytes:
    cipher = keys.BestAvailableEncryption(passphrase.encode()) if passphrase else keys.NoEncryption()
    text: bytes = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.OpenSSH, cipher)
    return text


def _tidied(pasted: str) -> str:
    """The key as a tool wrote it, whatever indented it, joined its lines or put words around it."""
    parts = pasted.replace("\\n", "\n").split("-----")
    start = next(
        (i for i, part in enumerate(parts[:-2]) if part.startswith("BEGIN") and "PRIVATE" in part), None
    )
    if start is None:
        if "PuTTY" in pasted:
            raise InputError("That is a PuTTY key. Export it from PuTTYgen as an OpenSSH key.")
        if any(sign in pasted for sign in ("ssh-ed25519", "ssh-rsa", "ecdsa-sha2", "PUBLIC KEY")):
            raise InputError("That is a public key. Give the private one: the file without .pub.")
        raise InputError("That is not a whole private key. Copy it from its BEGIN line to its END line.")
    begin, body = parts[start], parts[start + 1]
    # Only the old encrypted form has header lines, which an empty line must follow.
    headers = [line.strip() for line in body.splitlines() if ":" in line]
    data = "".join("".join(line.split()) for line in body.splitlines() if ":" not in line)
    width = 70 if "OPENSSH" in begin else 64
    lines = [data[at : at + width] for at in range(0, len(data), width)]
    end = begin.replace("BEGIN", "END")
    return "\n".join(
        [f"-----{begin}-----", *headers, *([""] if headers else []), *lines, f"-----{end}-----", ""]
    )
