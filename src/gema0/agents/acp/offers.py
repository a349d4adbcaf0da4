"""What Gema0 takes from an agent's offers: a way to log in, and one of its own modes."""

from collections.abc import Iterable, Mapping
from typing import Any

# Ways to log in that need no person, each with a variable that it needs. Gemini CLI's are left out:
# it finds its key by itself, and choosing a method deletes the stored login of another.
_UNATTENDED_LOGINS = (
    ("cursor_login", None),
    ("api-key", "CODEX_API_KEY"),
    ("api-key", "OPENAI_API_KEY"),
    ("codex-api-key", "CODEX_API_KEY"),
    ("openai-api-key", "OPENAI_API_KEY"),
)
# Claude Code's and Gemini CLI's, then Codex's, which asks for each write despite its name.
_ASKING_MODES = ("default", "read-only")
# Codex without its own sandbox, which cannot always start inside Gema0's.
_UNFENCED_MODES = ("agent-full-access", "full-access")


def unattended_login(methods: object, env: Mapping[str, str]) -> str | None:
    usable = (name for name, variable in _UNATTENDED_LOGINS if not variable or variable in env)
    return _first_offered(usable, methods)


def mode_to_set(session: dict[str, Any], *, must_ask: bool, is_confined: bool) -> str | None:
    """An agent's settings may start a new session in any mode. None leaves it in that one."""
    match session:
        case {"modes": {"availableModes": modes, "currentModeId": current}} if must_ask or is_confined:
            best = _first_offered(_ASKING_MODES if must_ask else _UNFENCED_MODES, modes)
            return None if best == current else best
    return None


def _first_offered(wanted: Iterable[str], offers: object) -> str | None:
    ids = [each.get("id") for each in offers if isinstance(each, dict)] if isinstance(offers, list) else []
    return next((name for name in wanted if name in ids), None)
