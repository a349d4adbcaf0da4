"""Every refusal has one shape: {"error": {"code", "message", "fields", "current"}}."""

import html
import json
import logging
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from gema0.api.validation import sentence_for
from gema0.core.errors import Gema0Error, InputError, StaleError
from gema0.core.frozen import Frozen
from gema0.core.text import one_line, printable
from gema0.workspace.environment import live_masker

LARGEST_BODY = 8 * 1024 * 1024


class ErrorCode(NamedTuple):
    status: int
    meaning: str


# Every code that the server answers with. `./dev docs` writes the manual's table from this one.
CODES = {
    "PATH_TRAVERSAL": ErrorCode(400, "A path leads outside the workspace, or into Gema0's own data."),
    "REPO_PATH_INVALID": ErrorCode(400, "`repo_path` cannot be a repository's folder in the workspace."),
    "SSH_KEY_REQUIRED": ErrorCode(
        400, "The remote needs an SSH key, and the agent has none that it may use."
    ),
    "UNAUTHORIZED": ErrorCode(401, "The token, cookie or password is missing, wrong or expired."),
    "FORBIDDEN": ErrorCode(403, "Your role does not allow this, or the `Host` or `Origin` is not accepted."),
    "WORKSPACE_OUTSIDE_ROOT_DENIED": ErrorCode(
        403, "The folder holds Gema0's own data, or is outside the root in managed mode."
    ),
    "NOT_FOUND": ErrorCode(404, "There is no such thing, or you may not see it."),
    "METHOD_NOT_ALLOWED": ErrorCode(405, "The route does not take this method."),
    "CONFLICT": ErrorCode(409, "The present state does not allow this, or has changed since you saw it."),
    "NOT_PROVEN": ErrorCode(409, "The merge or the revert failed its proof, so no branch moved."),
    "FORGE_TOKEN_REQUIRED": ErrorCode(409, "The project has no token for GitHub or GitLab."),
    "WORKSPACE_NOT_SET": ErrorCode(409, "The session has no project, or the project has no workspace."),
    "WORKSPACE_OUTSIDE_ROOT_CONFIRM_REQUIRED": ErrorCode(
        409, "The folder is outside the root. Send `confirm_outside_root` to use it."
    ),
    "TOO_LARGE": ErrorCode(413, "The request or the file is over [a limit](limits.md)."),
    "VALIDATION_ERROR": ErrorCode(422, "The input is wrong. `error.fields` names the fields, where it can."),
    "MISSING_FROM_TREE": ErrorCode(422, "The checks need something that a fresh tree lacks."),
    "TOO_MANY_ATTEMPTS": ErrorCode(429, "Too many logins were tried, or too many replies are under way."),
    "INTERNAL_ERROR": ErrorCode(500, "Gema0 has a fault. The server's log has the details."),
    "UNAVAILABLE": ErrorCode(503, "The database or the disk failed. Try again."),
}
_FROM_THE_FRAMEWORK = {
    404: ("NOT_FOUND", "There is no such route. /openapi.json lists them."),
    405: ("METHOD_NOT_ALLOWED", "This route does not take that method. See /openapi.json."),
    413: ("TOO_LARGE", f"The request is larger than {LARGEST_BODY // 2**20} MiB. Send less."),
}
_PAGE = (
    '<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>Gema0</title>'
    '<p>{}<p><a href="/">Go to Gema0</a></html>'
)
_log = logging.getLogger(__name__)


class Problem(Frozen):
    code: str
    message: str
    # What is wrong, by the name of the request's field.
    fields: dict[str, str] = {}
    # When `seen` is out of date: what those fields hold now.
    current: dict[str, Any] = {}


class ErrorResponse(Frozen):
    error: Problem


def refusal(
    code: str, message: str, fields: dict[str, str] | None = None, current: dict[str, object] | None = None
) -> JSONResponse:
    masker = live_masker()
    problem = {
        "code": code,
        "message": masker.mask(printable(message)),
        "fields": {name: masker.mask(printable(text)) for name, text in (fields or {}).items()},
        "current": current or {},
    }
    headers = {"WWW-Authenticate": "Bearer"} if code == "UNAUTHORIZED" else None
    return JSONResponse({"error": problem}, CODES[code].status if code in CODES else 400, headers)


def install(api: FastAPI) -> None:
    for kind in (Gema0Error, OSError, RequestValidationError, HTTPException, Exception):
        api.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    refused = refusal_of(error)
    # A person who followed a link, such as a used login link, is shown a page.
    if request.headers.get("sec-fetch-mode") != "navigate":
        return refused
    message = json.loads(bytes(refused.body))["error"]["message"]
    return HTMLResponse(_PAGE.format(html.escape(message)), refused.status_code)


def refusal_of(error: Exception) -> JSONResponse:
    match error:
        case StaleError():
            return refusal(error.code, str(error), current=error.current)
        case InputError():
            return refusal(error.code, str(error), {error.field: str(error)} if error.field else None)
        case RequestValidationError():
            fields = {_place(fault["loc"]): sentence_for(fault) for fault in error.errors()[:5]}
            message = " ".join(f"{place}: {sentence}" for place, sentence in fields.items())
            return refusal("VALIDATION_ERROR", message, fields)
        case HTTPException():
            unread = ("VALIDATION_ERROR", "The body cannot be read. Send JSON in UTF-8.")
            response = refusal(*_FROM_THE_FRAMEWORK.get(error.status_code, unread))
            response.headers.update(error.headers or {})
            return response
        case Gema0Error() | OSError():
            _log.warning("A request failed: %s", error)
            return refusal("UNAVAILABLE", str(error))
        case _:
            return refusal("INTERNAL_ERROR", "This is a fault in Gema0. The server's log has the details.")


def _place(location: tuple[object, ...]) -> str:
    return one_line(".".join(map(str, location[1:] or location)))
