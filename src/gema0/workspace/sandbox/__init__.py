"""Confines a command: it sees the system, the toolchains and what it was handed, and writes where it is told."""

from gema0.workspace.sandbox.bubblewrap import command_line, obstacle, overlays_work, why_unconfined
from gema0.workspace.sandbox.rules import Mount, Sandbox
from gema0.workspace.sandbox.view import View

__all__ = ["Mount", "Sandbox", "View", "command_line", "obstacle", "overlays_work", "why_unconfined"]
