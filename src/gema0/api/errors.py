"""Every refusal has one shape: {"error": {"code", "message", "fields", "current"}}."""

import html
import json
import logging
from typing import Any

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
STATUS = {
    "UNAUTHORIZED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "CONFLICT": 409,
    "NOT_PROVEN": 409,
    "TOO_LARGE": 413,
    "VALIDATION_ERROR": 422,
    "MISSING_FROM_TREE": 422,
    "TOO_MANY_ATTEMPTS": 429,
    "PATH_TRAVERSAL": 400,
    "REPO_PATH_INVALID": 400,
    "SSH_KEY_REQUIRED": 400,
    "FORGE_TOKEN_REQUIRED": 409,
    "WORKSPACE_NOT_SET": 409,
    "WORKSPACE_OUTSIDE_ROOT_CONFIRM_REQUIRED": 409,
    "WORKSPACE_OUTSIDE_ROOT_DENIED": 403,
    "INTERNAL_ERROR": 500,
    "UNAVAILABLE": 503,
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
    return JSONResponse({"error": problem}, STATUS.get(code, 400), headers)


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
