"""What a fresh tree lacks, and the lines of gema0.toml that provide it."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from gema0.core.errors import InputError
from gema0.core.policy import Policy
from gema0.workspace.worktree import SetupError

Settings = Mapping[str, str | list[str]]


@dataclass(frozen=True)
class Lack:
    cause: str
    settings: Settings = field(default_factory=dict)
    # What builds a path that `settings` would only copy.
    build: str | None = None

    def text(self, policy: Policy) -> str:
        if not self.settings:
            return self.cause
        lines = [line(key, value) for key, value in self.settings.items()]
        if self.build:
            lines.append(
                f"A carried path is not built again. If it is made from the sources, set: {line('setup', self.build)}"
            )
        file = PurePosixPath(policy.workdir, "gema0.toml")
        return "\n  ".join([f"{self.cause} Set this at the top of {file}:", *lines])


class MissingFromTreeError(InputError):
    """The checks fail for lack of something that no change of the code would bring."""

    code = "MISSING_FROM_TREE"

    def __init__(self, lack: Lack, policy: Policy, *, after: Exception | None = None) -> None:
        advice = "`gema0 doctor --fix` writes it for you." if lack.settings else ""
        super().__init__(f"{after}\n{lack.text(policy)}" if after else lack.text(policy), advice=advice)
        self.lack = lack


class MissingForSetupError(MissingFromTreeError, SetupError):
    """The same, for the `setup` command."""


def added(policy: Policy, key: str, names: Sequence[str]) -> Settings:
    """Returns a list's setting with more values. A subfolder's paths are relative to that folder."""
    values = list(dict.fromkeys([*getattr(policy, key), *names]))
    if key == "carry" and policy.workdir:
        values = [posixpath.relpath(path.lstrip("/"), policy.workdir) for path in values]
    return {key: values}


def line(key: str, value: str | Sequence[str]) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
