"""Which of an agent's own modes a session is put in. Its settings may start it in any of them."""

from typing import Any

# Claude Code's and Gemini CLI's, then Codex's, which asks for each write despite its name.
_ASKING = ("default", "read-only")
# Codex without its own sandbox, which cannot always start inside Gema0's.
_UNFENCED = ("agent-full-access", "full-access")


def switch_to(session: dict[str, Any], *, must_ask: bool, is_confined: bool) -> str | None:
    """The mode to set, given the answer to `session/new`; None leaves the agent's choice."""
    match session:
        case {"modes": {"availableModes": list(modes), "currentModeId": current}}:
            offered = [mode.get("id") for mode in modes if isinstance(mode, dict)]
            wanted = _ASKING if must_ask else _UNFENCED if is_confined else ()
            best = next((name for name in wanted if name in offered), None)
            return None if best == current else best
    return None
