"""Chooses among the login methods and session modes that an agent offers."""

from collections.abc import Iterable, Mapping
from typing import Any

from gema0.core.session import Mode

# Ways to log in that need no person, each with a variable that it needs. Gemini CLI's are left out:
# it finds its key by itself, and choosing a method deletes the stored login of another.
_UNATTENDED_LOGINS = (
    ("cursor_login", None),
    ("api-key", "CODEX_API_KEY"),
    ("api-key", "OPENAI_API_KEY"),
    ("codex-api-key", "CODEX_API_KEY"),
    ("openai-api-key", "OPENAI_API_KEY"),
    ("factory-api-key", "FACTORY_API_KEY"),
)
# Modes that ask before each write: Claude Code's and Gemini CLI's, then Codex's, despite its name.
_ASKING_MODES = ("default", "read-only")
# The modes in which Cursor and OpenCode do not edit.
_READING_MODES = ("plan", "ask")
_WORKING_MODES = ("agent", "build", "default")
# Codex without its own sandbox, which cannot always start inside Gema0's.
_FULL_ACCESS_MODES = ("agent-full-access", "full-access")
_SANDBOXED_MODES = ("workspace-write", "agent", "auto")


def unattended_login(methods: object, env: Mapping[str, str]) -> str | None:
    usable = (name for name, variable in _UNATTENDED_LOGINS if not variable or variable in env)
    return _first_offered(usable, methods)


def mode_to_set(session: dict[str, Any], mode: Mode, *, is_confined: bool, own: str | None) -> str | None:
    """Returns the mode to switch a new session to, or None to leave it. `own` is the preset's choice."""
    match session:
        case {"modes": {"availableModes": offers, "currentModeId": current}}:
            best = _first_offered((own,) if own else _preferred_modes(mode, current, is_confined), offers)
            return None if best == current else best
    return None


def _preferred_modes(mode: Mode, current: object, is_confined: bool) -> tuple[str, ...]:
    able_to_edit = _WORKING_MODES if current in _READING_MODES else ()
    if mode != "auto":
        return _ASKING_MODES + (_READING_MODES if mode == "plan" else able_to_edit)
    if is_confined:
        return _FULL_ACCESS_MODES + able_to_edit
    return _SANDBOXED_MODES if current in _FULL_ACCESS_MODES else able_to_edit


def _first_offered(preferred: Iterable[str], offers: object) -> str | None:
    ids = [each.get("id") for each in offers if isinstance(each, dict)] if isinstance(offers, list) else []
    return next((name for name in preferred if name in ids), None)
