"""Linters that fail before any change, which the agent would have to mend too."""

import re

from gema0.core.verdict import Verdict
from gema0.proof.preflight.advice import line

_LINTER = re.compile(
    r"^(?!.*(test|spec)\b).*(lint|\b(ruff|flake8|black|isort|mypy|\w*pyright|ty|tsc|type-?check|types|biome"
    r"|format|fmt|prettier|clippy|vet|makemigrations)\b)"
)
_PREPARES = re.compile(r"\s*((cd|export)\s|$)")


def is_linter(command: str) -> bool:
    """True if a command does nothing but lint, as `cd web && eslint .` does, and `eslint . && jest` does not."""
    parts = [part for part in re.split(r"[;&|\n]+(?!\d)", command) if not _PREPARES.match(part)]
    return bool(parts) and all(map(_LINTER.search, parts))


def without_red(baseline: Verdict) -> list[str] | None:
    """Returns the other checks, if linters fail on the base."""
    red = [c.command for c in baseline.checks if c.exit_code and is_linter(c.command)]
    return [check.command for check in baseline.checks if red and check.command not in red] or None


def warning(baseline: Verdict) -> str | None:
    """Names the linters that fail on the base, and the `checks` line without them."""
    if not (others := without_red(baseline)):
        return None
    red = [check.command for check in baseline.checks if check.command not in others]
    return (
        f"`{'` and `'.join(red)}` {'fails' if len(red) == 1 else 'fail'} before any change, so the agent must "
        f"mend that too. If it is beside the goal, set this in gema0.toml: {line('checks', others)}"
    )
