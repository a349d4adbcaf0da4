"""Every refusal has one shape: {"error": {"code", "message"}}."""

import html
import json
import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from gema0.core.errors import Gema0Error, InputError
from gema0.core.frozen import Frozen
from gema0.core.masking import Masker
from gema0.core.text import one_line, printable
from gema0.workspace.environment import secret_values

LARGEST_BODY = 8 * 1024 * 1024
STATUS = {
    "UNAUTHORIZED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "CONFLICT": 409,
    "TOO_LARGE": 413,
    "VALIDATION_ERROR": 422,
    "TOO_MANY_ATTEMPTS": 429,
    "PATH_TRAVERSAL": 400,
    "REPO_PATH_INVALID": 400,
    "SSH_KEY_REQUIRED": 400,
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


class Refusal(Frozen):
    error: Problem


def refusal(code: str, message: str) -> JSONResponse:
    problem = {"code": code, "message": Masker(secret_values()).mask(printable(message))}
    headers = {"WWW-Authenticate": "Bearer"} if code == "UNAUTHORIZED" else None
    return JSONResponse({"error": problem}, STATUS.get(code, 400), headers)


def install(api: FastAPI) -> None:
    for kind in (Gema0Error, OSError, RequestValidationError, HTTPException, Exception):
        api.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    refused = _refusal_of(error)
    # A person who followed a link, such as a used login link, is shown a page.
    if request.headers.get("sec-fetch-mode") != "navigate":
        return refused
    message = json.loads(bytes(refused.body))["error"]["message"]
    return HTMLResponse(_PAGE.format(html.escape(message)), refused.status_code)


def _refusal_of(error: Exception) -> JSONResponse:
    match error:
        case InputError():
            return refusal(error.code, str(error))
        case RequestValidationError():
            # The value is left out: it may be a key or a password.
            faults = [
                f"{_place(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}"
                for fault in error.errors()
            ]
            return refusal(
                "VALIDATION_ERROR",
                "; ".join(faults[:5]).replace("Extra inputs are not permitted", "no such field") + ".",
            )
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
