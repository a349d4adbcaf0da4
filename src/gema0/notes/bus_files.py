"""The files on the bus's branch. Anyone who can push may change them, so only what is signed counts."""

import base64
import hmac
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from gema0.core.bus import PROTOCOL, Assignment, Progress, TaskList
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen

M = TypeVar("M", bound=Frozen)
LARGEST_FILE = 16 * 1024 * 1024
README = """\
# Gema0's git bus

A Gema0 server leaves tasks here, and `gema0 runner` reports on them. This branch holds no code: do not merge it.
What is changed by hand is ignored. If the branch is deleted, the server writes its open tasks again.
"""
_TOKEN = re.compile(r"gema0-bus\.([0-9a-f]{22})\.([0-9a-f]{64})\.([0-9a-f]{64})")


@dataclass(frozen=True)
class Key:
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)

    @property
    def public(self) -> str:
        return self._private.public_key().public_bytes_raw().hex()

    def sign(self, data: bytes) -> str:
        return base64.b64encode(self._private.sign(data)).decode()

    @property
    def _private(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self.secret))


@dataclass(frozen=True)
class Token:
    """A runner's credentials. With them it can check tasks and sign reports, but cannot sign a task."""

    bus_id: str
    server_key: str
    key: Key

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _TOKEN.search("".join(text.lower().split()))):
            raise InputError(
                "That is not a whole bus token. Copy all of the one that `gema0 bus connect` showed."
            )
        return cls(found[1], found[2], Key(found[3]))

    @property
    def text(self) -> str:
        return f"gema0-bus.{self.bus_id}.{self.server_key}.{self.key.secret}"

    @property
    def webhook_secret(self) -> str:
        return hmac.new(self.key.secret.encode(), b"webhook", "sha256").hexdigest()


@dataclass(frozen=True)
class Signed(Generic[M]):
    """A signed file on the bus. The signature covers the path, so the file is invalid under any other."""

    path: str
    model: type[M]

    def sealed(self, message: M, key: Key) -> str:
        content = {"protocol": PROTOCOL, **message.model_dump(mode="json")}
        return (
            json.dumps({"content": content, "signature": key.sign(self._signed_bytes(content))}, indent=2)
            + "\n"
        )

    def opened(self, text: str | None, public_key: str) -> M | None:
        """Parses the file. Returns None unless it is signed with this key, and written in this protocol."""
        content = self._verified(text, public_key)
        with suppress(ValueError):
            if content.pop("protocol", None) == PROTOCOL:
                return self.model.model_validate(content)
        return None

    def other_protocol(self, text: str | None, public_key: str) -> int | None:
        """Returns the protocol number of a well-signed text, or None if it is ours. Protocol 1 gave no number."""
        content = self._verified(text, public_key)
        number: int = content.get("protocol", 1)
        return number if content and number != PROTOCOL else None

    def _verified(self, text: str | None, public_key: str) -> dict[str, Any]:
        try:
            signed = json.loads(text or "")
            Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(
                base64.b64decode(signed["signature"], validate=True), self._signed_bytes(signed["content"])
            )
            return dict(signed["content"])
        except (InvalidSignature, ValueError, LookupError, TypeError, RecursionError):
            return {}

    def _signed_bytes(self, content: object) -> bytes:
        return json.dumps([self.path, content], sort_keys=True, separators=(",", ":")).encode()


def refusal(peer: str, protocol: int, own_side: str) -> str:
    """Tells a person that the `peer` speaks another protocol, and which side to upgrade."""
    older = peer if protocol < PROTOCOL else own_side
    return f"The {peer} speaks bus protocol {protocol}, and the {own_side} {PROTOCOL}. Upgrade Gema0 on the {older}."


def task_list(bus_id: str) -> Signed[TaskList]:
    return Signed(f"boards/{bus_id}.json", TaskList)


def assignment(task_id: str) -> Signed[Assignment]:
    return Signed(f"tasks/{task_id}/task.json", Assignment)


def state(task_id: str) -> Signed[Progress]:
    return Signed(f"tasks/{task_id}/state.json", Progress)


def receipt(task_id: str) -> str:
    return f"tasks/{task_id}/receipt.json"


def roadmap(task_id: str) -> str:
    """A copy of the task for people to read."""
    return f"tasks/{task_id}/00_ROADMAP.md"
