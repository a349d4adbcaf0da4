"""The rule by which work lands with no review, and what came of it for one run."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from gema0.core.frozen import Frozen, WithDerivedFields, derived_field
from gema0.core.option_types import Globs

Destination = Literal["branch", "pull_request", "nowhere"]
Status = Literal["waiting", "held_back", "would_land", "landed", "published"]
Condition = Literal[
    "assurance",
    "paths",
    "max_lines",
    "unmeasured",
    "sensitive_path",
    "veto",
    "approval",
    "question",
    "requirement",
    "claim",
    "waived",
    "revert",
    "folder",
    "checkout",
    "repositories",
    "race",
    "dependency",
    "plan",
    "pull_request",
    "autonomy",
    "target",
    "merge",
]
# The work has left Gema0, and no person had seen it.
WENT_OUT: tuple[Status, ...] = ("landed", "published")
_FATES = {
    "branch": "lands on the branch",
    "pull_request": "lands as a pull request",
    "nowhere": "is only recorded",
}


def _as_name(value: object) -> object:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


class AutoLandRule(Frozen):
    """`[auto_land]` in a gema0.toml."""

    to: Annotated[Destination, BeforeValidator(_as_name)]
    paths: Globs = ("**",)
    max_lines: int = Field(200, ge=1)  # Added and removed.

    @field_validator("paths")
    @classmethod
    def _allowing_some(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        if all(glob.startswith(("!", "#")) for glob in paths):
            raise ValueError('it allows no path. Begin with those that may change, such as "src/**" or "**"')
        return paths

    @field_validator("max_lines", mode="before")
    @classmethod
    def _no_switch(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("it must be a number, such as 200")
        return value

    @property
    def described(self) -> str:
        paths = ", ".join(f"`{glob}`" for glob in self.paths)
        return f"proven work of at most {self.max_lines} lines in {paths} {_FATES[self.to]}"


class Hold(Frozen):
    """A condition that a run does not meet."""

    condition: Condition
    text: str


class AutoLanding(WithDerivedFields):
    """What the rule has made of a finished run."""

    rule: AutoLandRule
    status: Status
    held_back: tuple[Hold, ...] = ()
    at: float

    @derived_field
    def summary(self) -> str:
        return {
            "waiting": "Waits to be judged by the rule"
            if self.rule.to == "nowhere"
            else "Waits to land by itself",
            "held_back": "Would not have landed by itself" if self.rule.to == "nowhere" else "Held back",
            "would_land": "Would have landed by itself",
            "landed": "Landed by itself",
            "published": "Opened its pull request by itself",
        }[self.status]

    @property
    def sentence(self) -> str:
        return " ".join([f"{self.summary}.", *(hold.text for hold in self.held_back)])
