from typing import Literal

from pydantic import ValidationInfo, field_validator

from gema0.core.findings import Finding
from gema0.core.frozen import Frozen
from gema0.core.globs import matches
from gema0.core.option_types import Seconds, validator_of
from gema0.core.options import LimitOptions, ProofOptions

# The options that allow a change of a test beforehand.
ALLOWANCES = ("allow_test_changes", "allow_test_edits")
SandboxMode = Literal["auto", "on", "off"]


class Policy(ProofOptions, Frozen):
    """The rules by which a commit is judged. They are fixed before any agent runs."""

    check_timeout: Seconds = LimitOptions.check_timeout
    # The folder in which agents, checks and `setup` start. Other paths here are relative to the root.
    workdir: str = ""
    # What the user's manifests name outside the repository. No agent's edit of a manifest adds to it.
    neighbours: tuple[str, ...] = ()

    @field_validator("claims", "claim_timeout", mode="before")
    @classmethod
    def _as_typed(cls, value: object, info: ValidationInfo) -> object:
        """A resume sets these as the person typed them."""
        return validator_of(str(info.field_name)).validate_python(value) if value else value

    def allowance_for(self, finding: Finding) -> str | None:
        """The option that allows this change of a test beforehand; the narrower one, if both do."""
        allowances = {
            "--allow-test-edits": self.allow_test_edits if finding.is_test_edit else (),
            "--allow-test-changes": self.allow_test_changes if finding.approvable else (),
        }
        path, test = finding.path or "", finding.test
        return next((name for name, globs in allowances.items() if matches(path, globs, test)), None)
