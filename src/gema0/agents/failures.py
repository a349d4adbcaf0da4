"""Classifies the errors that an agent's program reports. Model output is never treated as an error."""

import re

from gema0.agents.catalog import PROGRAMS
from gema0.agents.reset_time import seconds_until_reset
from gema0.core.agent import Failed, RateLimited
from gema0.core.text import one_line

# ACP's code for a missing login, and HTTP statuses, which Gemini CLI uses as codes.
AUTH_REQUIRED = -32000
_TRANSIENT_CODES = (429, 502, 503, 504, 529)
# No protocol has a code for these, so programs pass on their provider's words.
_NO_CREDIT = re.compile(
    r"insufficient.quota|credit balance|billing.error|quota exceeded\. check|add funds to continue"
    r"|(upgrade your plan|add a payment method) to continue",
    re.I,
)
_TRANSIENT = re.compile(
    r"rate.?limit|usage.?limit|too many requests|RESOURCE_EXHAUSTED|(hit|reached) your [\w -]{0,30}limit"
    r"|limit reached|out of (extra )?usage|exhausted your (daily quota|capacity)"
    r"|overloaded|at capacity|high (demand|load)|capacity is unavailable|no capacity available"
    r"|(service|temporarily) unavailable|bad gateway|gateway time-?out|\bRetriableError"
    r"|stream disconnected before completion|(error:|HTTP) (429|50[234]|529)\b",
    re.I,
)
_LOGIN = re.compile(
    r"authenticat|unauthori[sz]ed|api.?key|/login|not logged in|sign in to continue"
    r"|IneligibleTier|no longer supported for Gemini Code Assist|(error:|HTTP) 401\b",
    re.I,
)
# Cursor sends a failure as the last paragraph of its message, and then ends the turn normally.
_CURSOR_FAILURE = re.compile(
    r"(?:\A|\n\n)\s*+(?P<error>"
    r"(?:Error: )?(?:(?:Non)?Retriable|ActionRequired|Connect)Error: .*+(?:\n[ \t]++at .*+)*+"
    r"|(?:Error: )?(?:Please sign in|Upgrade your plan|Add a payment method|Check your settings) to continue\.?"
    r")\s*+\Z"
)


def classify(error: str, agent: str, *, code: object = None) -> RateLimited | Failed:
    shown = one_line(error, 400)
    if _NO_CREDIT.search(error):
        return Failed(
            detail=f"The agent's account is out of credit ({shown}). Add some, or use another agent."
        )
    if code in (AUTH_REQUIRED, 401) or "[unauthenticated]" in error:
        return not_logged_in(agent, shown)
    if code in _TRANSIENT_CODES or _TRANSIENT.search(error):
        return RateLimited(retry_after=seconds_until_reset(error), detail=shown)
    if _LOGIN.search(error):
        return not_logged_in(agent, shown)
    return Failed(detail=f"The agent reported an error ({shown}).")


def not_logged_in(agent: str, cause: str) -> Failed:
    remedy = PROGRAMS[agent].login if agent in PROGRAMS else "Log in with its own program"
    return Failed(
        detail=f"The agent is not logged in ({cause}). {remedy}. A key in another variable needs pass_env."
    )


def error_in_message(message: str, agent: str) -> str | None:
    """The failure at the end of a message from Cursor. An agent that is not a known preset may be Cursor."""
    found = None if agent in PROGRAMS.keys() - {"cursor"} else _CURSOR_FAILURE.search(message[-4000:])
    return found["error"] if found else None
