"""What an agent's protocol error means. What its model says or reads is never taken for one."""

import json
import re

from acp import RequestError

from gema0.core.agent import AgentSpec, Failed, RateLimited
from gema0.core.text import one_line

AUTH_REQUIRED, INTERNAL_ERROR = -32000, -32603
# ACP has no code for a rate limit: Gemini CLI uses the HTTP status, and others pass on the provider's words.
_RATE_LIMIT = re.compile(r"rate.?limit|usage.?limit|too many requests|overloaded|RESOURCE_EXHAUSTED", re.I)
_NO_CREDIT = re.compile(r"insufficient.quota|credit balance|billing.error|quota exceeded\. check", re.I)
_LOGIN = re.compile(r"authenticat|unauthori[sz]ed|api.?key|/login|not logged in", re.I)
_RETRY_AFTER = re.compile(
    r'(?:retry.?after"?:?|retry in|try again in) *"?(\d{1,6}(?:\.\d+)?) ?(?:s|[,}"]|$)', re.I
)
_LOGIN_COMMANDS = {
    "cursor": "agent login",
    "claude": "claude /login",
    "gemini": "gemini",
    "codex": "codex login",
    "opencode": "opencode auth login",
}


def explain(error: RequestError, spec: AgentSpec) -> RateLimited | Failed:
    said = one_line(f"{error} {json.dumps(error.data) if error.data else ''}", 400)
    if _NO_CREDIT.search(said):
        return Failed(
            detail=f"The agent's account is out of credit ({said}). Add some, or use another agent."
        )
    if error.code in (429, 529) or _RATE_LIMIT.search(said):
        wait = _RETRY_AFTER.search(said)
        return RateLimited(retry_after=float(wait[1]) if wait else None, detail=said)
    if error.code in (AUTH_REQUIRED, 401) or _LOGIN.search(said):
        return not_logged_in(spec, said)
    return Failed(detail=f"The agent reported an error ({said}).")


def not_logged_in(spec: AgentSpec, said: str) -> Failed:
    command = _LOGIN_COMMANDS.get(spec.name)
    remedy = f"Run `{command}` to log in" if command else "Log in with its own program"
    return Failed(detail=f"The agent is not logged in ({said}). {remedy}, or pass its API key with pass_env.")
