"""What a person looks at besides a run's verdict: its attachments, and its work as a running application."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response

from gema0.api.context import V2, App, Caller
from gema0.service.runs import attachments
from gema0.service.runs.preview import Preview
from gema0.service.runs.previews import Previews

router = APIRouter(prefix=f"{V2}/runs")

# By their first bytes, the formats that a browser shows and that can hold no script.
_PICTURES = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_DOWNLOAD = "application/octet-stream"


async def _previews(request: Request) -> Previews:
    previews: Previews = request.state.previews
    return previews


Open = Annotated[Previews, Depends(_previews)]


@router.get(
    "/{run_id}/attachments/{digest}/{file}",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in (*_PICTURES.values(), "text/plain", _DOWNLOAD)}}},
)
async def get_attachment(app: App, caller: Caller, run_id: str, digest: str, file: str) -> Response:
    """`digest` and `file` are the last two parts of an attachment's `path`. HTML and SVG come as plain text."""
    content = await attachments.content(app, caller, run_id, f"{digest}/{file}")
    kind = next((kind for start, kind in _PICTURES.items() if content.startswith(start)), None)
    kind = kind or (_DOWNLOAD if b"\0" in content[:8000] else "text/plain")
    how = "attachment" if kind == _DOWNLOAD else "inline"
    headers = {
        "Content-Disposition": f"{how}; filename*=UTF-8''{quote(file)}",
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
        # Another page on this host could otherwise load a picture with the user's cookie.
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    return Response(content, media_type=kind, headers=headers)


@router.get("/{run_id}/preview")
async def get_preview(previews: Open, caller: Caller, run_id: str) -> Preview | None:
    """Null if none is open."""
    return await previews.get(caller, run_id)


@router.post("/{run_id}/preview")
async def start_preview(previews: Open, caller: Caller, run_id: str) -> Preview:
    """Starts the application on the run's work, and answers once it listens. `url` is on the server's localhost."""
    return await previews.start(caller, run_id)


@router.delete("/{run_id}/preview", status_code=204)
async def stop_preview(previews: Open, caller: Caller, run_id: str) -> None:
    await previews.stop(caller, run_id)
