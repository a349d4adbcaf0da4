"""The panel's page and its files. They hold no data, so they need no login."""

import secrets
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from gema0.api.context import App, secret_of
from gema0.api.security import POLICY
from gema0.core.errors import Gema0Error, NotFoundError, UnauthorizedError
from gema0.service.accounts import login
from gema0.service.installation import STATIC

router = APIRouter(include_in_schema=False)
_PLACES = ("install", "console", "settings", "projects", "sessions", "runs", "stats")
# Named here because Windows takes them from its registry, where they may be wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}
# Browsers ask for Brotli only over HTTPS and on localhost.
_ENCODINGS = {"br": ".br", "gzip": ".gz"}
_NOT_BUILT = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Gema0</title>
<link rel="icon" href="data:,">
<style nonce="{nonce}">body { max-width: 36em; margin: 15vh auto; padding: 1em; font: 16px/1.6 system-ui }</style>
<h1>The panel is not installed</h1>
<p>Gema0 was installed where Node was missing or could not build it. The command line and the API work without it.
<p>To get the panel, install Node 20.19 or later with npm. Then run one of these in Gema0's source folder, and reload:
<pre>pip install --force-reinstall --no-deps .
uv tool install --reinstall .</pre>
<p>In a checkout, <code>./dev serve</code> builds it too.
</html>
"""


async def show_page(app: App, request: Request) -> HTMLResponse:
    # Dialogs and the editor add style elements of their own. Scripts get no such exception.
    nonce, is_signed_in, user_id = secrets.token_urlsafe(16), "true", ""
    with suppress(Gema0Error):  # With the database down the page still loads, and says so.
        try:
            user_id = (await login.authenticate(app, secret_of(request))).id
        except UnauthorizedError:
            is_signed_in = "false"
    index = STATIC / "index.html"
    page = index.read_text("utf-8") if index.exists() else _NOT_BUILT
    policy = POLICY.replace("style-src 'self'", f"style-src 'self' 'nonce-{nonce}'")
    return HTMLResponse(
        page.replace("{nonce}", nonce).replace("{signed_in}", is_signed_in).replace("{user}", user_id),
        headers={"Content-Security-Policy": policy},
    )


for path in ("/", *(f"/{place}{rest}" for place in _PLACES for rest in ("", "/{rest:path}"))):
    router.add_api_route(path, show_page)


@router.get("/assets/{name}")
def get_asset(name: str, request: Request) -> Response:
    files = {file.name: file for file in STATIC.glob("assets/*")}
    if name not in files:
        raise NotFoundError("The panel has no such file. Reload the page.")
    # Each name holds a digest of its content.
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    file = files[name]
    for encoding, suffix in _ENCODINGS.items():
        if name + suffix in files and encoding in request.headers.get("accept-encoding", ""):
            file, headers["Content-Encoding"] = files[name + suffix], encoding
            break
    return FileResponse(file, media_type=_TYPES.get(Path(name).suffix), headers=headers)
