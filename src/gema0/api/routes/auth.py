from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from gema0.api.context import COOKIE, V2, App, Caller
from gema0.core.accounts import Me, User
from gema0.core.fields import Name, explained
from gema0.core.frozen import Frozen
from gema0.service.accounts import login, sso
from gema0.service.installation import Installation

router = APIRouter(prefix=V2)
_SSO_COOKIE = "gema0_sso"
_ASCII = explained(r"^[ -~]*$", "A token has only Latin letters, digits and punctuation. Copy it again.")


class Login(Frozen):
    name: Name
    password: str = Field(max_length=1024, repr=False)


class TokenLogin(Frozen):
    token: str = Field(max_length=1024, pattern=_ASCII, repr=False)


class LoginMethods(Frozen):
    # Where single sign-on begins, if it is set up.
    sso: str | None


@router.post("/auth/login")
async def log_in(app: App, given: Login, request: Request, response: Response) -> User:
    """Sets the login cookie."""
    user, cookie = await login.by_password(
        app, given.name, given.password, request.client.host if request.client else ""
    )
    set_cookie(app, request, response, cookie)
    return user


@router.post("/auth/token")
async def log_in_by_token(app: App, given: TokenLogin, request: Request, response: Response) -> User:
    """Makes an API token the login cookie, so that revoking it also ends the login."""
    user = await login.by_token(app, given.token)
    set_cookie(app, request, response, given.token)
    return user


@router.get("/auth/link", status_code=303)
async def follow_link(app: App, code: str, request: Request) -> RedirectResponse:
    """Where the link that `gema0 serve` prints leads. It works once."""
    response = RedirectResponse("/", 303)
    set_cookie(app, request, response, await login.by_link(app, code))
    return response


@router.get("/auth/methods")
async def get_login_methods(app: App) -> LoginMethods:
    return LoginMethods(sso=f"{V2}/auth/oidc" if app.settings.oidc_issuer else None)


@router.get("/auth/oidc", status_code=303)
async def begin_sso(app: App, request: Request) -> RedirectResponse:
    """Sends the browser to the OpenID Connect provider."""
    url, kept = await sso.begin(app, _callback(app, request))
    response = RedirectResponse(url, 303)
    response.set_cookie(_SSO_COOKIE, kept, max_age=600, httponly=True, secure=_is_tls(app, request))
    return response


@router.get("/auth/oidc/callback", status_code=303)
async def finish_sso(app: App, request: Request) -> RedirectResponse:
    """Where the provider sends it back. Register this address there."""
    kept, response = request.cookies.get(_SSO_COOKIE, ""), RedirectResponse("/", 303)
    set_cookie(
        app, request, response, await sso.finish(app, _callback(app, request), request.query_params, kept)
    )
    response.delete_cookie(_SSO_COOKIE)
    return response


@router.post("/auth/logout", status_code=204)
async def log_out(app: App, request: Request, response: Response) -> None:
    await login.log_out(app, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/me")
async def get_me(caller: Caller) -> Me:
    return Me.of(caller)


def set_cookie(app: Installation, request: Request, response: Response, cookie: str) -> None:
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=login.COOKIE_SECONDS,
        httponly=True,
        samesite="lax",
        secure=_is_tls(app, request),
    )


def _is_tls(app: Installation, request: Request) -> bool:
    return request.url.scheme == "https" or (app.settings.public_url or "").startswith("https:")


def _callback(app: Installation, request: Request) -> str:
    return f"{(app.settings.public_url or str(request.base_url)).rstrip('/')}{V2}/auth/oidc/callback"
