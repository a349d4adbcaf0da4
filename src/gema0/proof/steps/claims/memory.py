"""Remembers what came of a claim about one version of the code, so that asking again is no second chance.

One that holds is kept on disk, and so outlasts a stop. After a stop the others are checked anew, since the person
may have mended the machine.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from gema0.core.claims import Claim
from gema0.proof.change.delta import Delta, digest
from gema0.proof.checks.checker import Checker
from gema0.proof.steps.claims.protocol import Ruling
from gema0.workspace.files import write_atomic

_STORED = TypeAdapter(list[Ruling], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


@dataclass(frozen=True)
class Memory:
    claim: Claim
    checker: Checker
    delta: Delta

    def recall(self) -> Ruling | None:
        if isinstance(known := self.checker.rulings.get(self._file.name), Ruling):
            return known
        return _STORED.validate_json(self._file.read_bytes())[0] if self._file.exists() else None

    def keep(self, ruling: Ruling) -> None:
        self.checker.rulings[self._file.name] = ruling
        if ruling.holds:
            write_atomic(self._file, _STORED.dump_json([ruling]))

    @cached_property
    def _file(self) -> Path:
        rules = self.checker.policy.model_dump_json(exclude={"claims", "claim_timeout"})
        key = repr((self.claim.line, self.delta.base, digest(self.delta.edits), rules))
        return self.checker.private_git.path / "claims" / hashlib.sha256(key.encode()).hexdigest()
