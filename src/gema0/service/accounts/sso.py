"""Login through an OpenID Connect provider: the code flow with PKCE. Authlib checks the ID token."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ForbiddenError, Gema0Error, UnauthorizedError
from gema0.core.text import one_line
from gema0.service.accounts import access, login
from gema0.service.installation import Installation
from gema0.service.settings import Settings
from gema0.store import accounts
from gema0.store.accounts import users

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

_SECRETS = ("state", "nonce", "code_verifier")
# Entra ID has only the second: the owner of the address's domain has been verified.
_VERIFIED_CLAIMS = ("email_verified", "xms_edov")


async def begin(app: Installation, callback: str) -> tuple[str, str]:
    """Returns the provider's address, and the state that the browser must bring back in a cookie."""
    with _explained():
        started = await _provider(app.settings).create_authorization_url(callback)
    return started["url"], ".".join(started[name] for name in _SECRETS)


async def finish(app: Installation, callback: str, answer: Mapping[str, str], kept: str) -> str:
    """Completes a login at the provider, and returns the login cookie."""
    provider, (state, nonce, verifier, *_) = _provider(app.settings), f"{kept}..".split(".")
    if not nonce or not secrets.compare_digest(state.encode(), answer.get("state", "").encode()):
        raise UnauthorizedError("This login was not begun in this browser, or took too long. Log in again.")
    if error := answer.get("error"):
        raise UnauthorizedError(f"The provider refused the login ({one_line(error)}). Try again.")
    with _explained():
        token = await provider.fetch_access_token(
            callback, code=answer.get("code", ""), code_verifier=verifier
        )
        claims: Mapping[str, Any] | None = await provider.parse_id_token(token, nonce)
    if claims is None:
        raise UnauthorizedError("The provider sent no ID token. Allow this client the scope openid there.")
    if not await app.db.read(_linked_user, claims):
        claims = await _with_userinfo(provider, token, claims)
    return await app.db.write(lambda tx: login.new_cookie(tx, _user(tx, app.settings, claims)))


async def _with_userinfo(
    provider: "StarletteOAuth2App", token: Mapping[str, Any], claims: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Adds the provider's user info to the claims, since an ID token may lack the address or its verification."""
    is_settled = "email" in claims and any(name in claims for name in _VERIFIED_CLAIMS)
    with _explained():
        if is_settled or "userinfo_endpoint" not in await provider.load_server_metadata():
            return claims
        about = await provider.userinfo(token=token)
    if about.get("sub") != claims["sub"]:
        raise UnauthorizedError("The provider described another account than it logged in. Log in again.")
    # The address and the statement about it must come from the same answer.
    email = {name: about.get(name) for name in ("email", *_VERIFIED_CLAIMS)}
    return {**claims, **email} if about.get("email") else claims


def _subject(claims: Mapping[str, Any]) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _linked_user(tx: Connection, claims: Mapping[str, Any]) -> User | None:
    return users.first(tx, users.c.oidc_subject == _subject(claims))


def _user(tx: Connection, settings: Settings, claims: Mapping[str, Any]) -> User:
    user = _linked_user(tx, claims) or _first_login(tx, settings, claims, _subject(claims))
    if user.disabled:
        raise ForbiddenError(f"The user {user.name} is disabled. Ask an admin.")
    return user


def _first_login(tx: Connection, settings: Settings, claims: Mapping[str, Any], subject: str) -> User:
    """Links a user to the provider's subject, which counts from then on. An address can pass to another person."""
    email = one_line(str(claims.get("email", "")), 200)
    stated = [str(claims[name]).lower() for name in _VERIFIED_CLAIMS if claims.get(name) is not None]
    if "@" not in email or not stated or not set(stated) <= {"true", "1"}:
        remedy = (
            "Verify it there first."
            if stated
            else "Ask an admin to have it send email and email_verified; in Entra ID, the optional claims "
            "email and xms_edov of the ID token."
        )
        raise ForbiddenError(f"The provider does not vouch for your email address. {remedy}")
    if known := accounts.named(tx, email):
        if not users.first(tx, users.c.id == known.id, users.c.oidc_subject.is_(None)):
            raise ForbiddenError(
                f"The user {email} belongs to another account at the provider. Ask an admin."
            )
        return users.change(tx, known.id, oidc_subject=subject)
    if email.rpartition("@")[2].lower() not in settings.oidc_domains.lower().replace(",", " ").split():
        raise ForbiddenError(f"There is no user {email}. Ask an admin to add one with that name.")
    user = accounts.add_user(tx, User(name=email, role="user"), oidc_subject=subject)
    access.announce(tx, user, "user.created", name=user.name, role=user.role)
    return user


@cache
def _provider(settings: Settings) -> "StarletteOAuth2App":
    if not settings.oidc_issuer:
        raise UnauthorizedError(
            "Single sign-on is not set up. Log in with a password, or set GEMA0_OIDC_ISSUER."
        )
    from authlib.integrations.starlette_client import OAuth

    provider: StarletteOAuth2App = OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value() if settings.oidc_client_secret else None,
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 15},
    )
    return provider


@contextmanager
def _explained() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from httpx2 import HTTPError

    try:
        yield
    except AuthlibBaseError as error:
        raise UnauthorizedError(f"The provider's answer was refused ({error}). Log in again.") from None
    except (HTTPError, ValueError) as error:
        raise Gema0Error(
            f"The login provider does not answer as one ({one_line(str(error), 200)}). Check GEMA0_OIDC_ISSUER."
        ) from None
