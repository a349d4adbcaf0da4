"""Gema0: a supervisor for coding agents. `__all__` is the public API; the rest is private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gema0.core.causes import Reason
    from gema0.core.errors import Gema0Error, InputError
    from gema0.core.findings import Finding
    from gema0.core.phases import Phase, Role
    from gema0.core.run import Run
    from gema0.core.verdict import Verdict
    from gema0.service.library import resume, run, verify

__all__ = [
    "Finding",
    "Gema0Error",
    "InputError",
    "Phase",
    "Reason",
    "Role",
    "Run",
    "Verdict",
    "resume",
    "run",
    "verify",
]

_MODULES = ("core.causes", "core.errors", "core.findings", "core.phases", "core.verdict", "service.library")


def __getattr__(name: str) -> object:
    # On demand, so that the command line does not pay for what it does not use.
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"gema0.{module}"), name, None):
                return found
    raise AttributeError(f"module 'gema0' has no attribute {name!r}")
