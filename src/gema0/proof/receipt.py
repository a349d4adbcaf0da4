"""The signed verdict of a finished run."""

import base64
import hashlib
import json
from datetime import datetime
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from gema0.core.agent import Usage
from gema0.core.auto_land import AutoLandRule
from gema0.core.frozen import Frozen
from gema0.core.report import RunReport
from gema0.core.sections import Attachment
from gema0.core.turns import Turns
from gema0.core.verdict import WORDING, Verdict


class Receipt(Frozen):
    format: int = 1
    run: str
    goal: str
    agent: str
    turns: Turns = ()
    branch: str
    base: str
    head: str
    acceptance_tests: str | None  # The commit with the tests that an architect wrote first.
    commits: list[str]
    report: RunReport | None = None  # The agent's word.
    verdict: Verdict
    approvals: list[str]
    # What people approved or changed, with who and when; and their messages, which add to the goal.
    decisions: list[str] = []
    messages: list[str] = []
    attachments: list[Attachment] = []  # The agent's own files.
    auto_land: AutoLandRule | None = None  # The rule by which the work may land with no review.
    usage: Usage
    seconds: float
    sandboxed: bool
    not_proven: list[str]
    finished_at: datetime


class SigningKey:
    def __init__(self, secret: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())

    @property
    def public(self) -> str:
        return base64.b64encode(self._key.public_key().public_bytes_raw()).decode()

    def sign(self, receipt: Receipt) -> str:
        content = receipt.model_dump(mode="json", exclude={"verdict": WORDING})
        if (
            receipt.auto_land is None
        ):  # The git bus carries no rule, and its peers refuse a field they do not know.
            del content["auto_land"]
        signature = base64.b64encode(self._key.sign(_canonical(content))).decode()
        return (
            json.dumps({"receipt": content, "public_key": self.public, "signature": signature}, indent=2)
            + "\n"
        )


def signature_problem(document: str, public_key: str) -> str | None:
    """Returns why a signed receipt cannot be trusted, or None. The key that it names proves nothing by itself."""
    try:
        signed = json.loads(document)
        if signed["public_key"] != public_key:
            return f"it was signed with another key ({signed['public_key']})"
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key))
        key.verify(base64.b64decode(signed["signature"], validate=True), _canonical(signed["receipt"]))
    except InvalidSignature:
        return "it was changed after it was signed"
    except (ValueError, LookupError, TypeError, RecursionError):
        return "it is not a signed receipt"
    return None


def content_of(document: str) -> Receipt:
    return Receipt.model_validate(json.loads(document)["receipt"])


def _canonical(content: Any) -> bytes:
    return json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
