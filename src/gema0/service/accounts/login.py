"""From a token, a password or a login link to a user."""

import asyncio
import time
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection

from gema0.core.accounts import AuditEntry, Token, User
from gema0.core.errors import InputError, UnauthorizedError
from gema0.service.installation import Installation
from gema0.store import accounts, switches
from gema0.store.accounts import audit, tokens, users

COOKIE_SECONDS = 14 * 86400
_LINK_SECONDS = 3600
_WINDOW, _TRIES_PER_NAME, _TRIES_PER_ADDRESS = 300, 5, 50
_FROM_ENVIRONMENT = "GEMA0_API_TOKEN"
_TOKEN_IS_OWED = "first_token"
_hasher = PasswordHasher()


async def authenticate(app: Installation, secret: str | None) -> User:
    if secret and (user := await app.db.read(accounts.bearer, secret, "api", "cookie")):
        return user
    cause = "The token is unknown, revoked or expired" if secret else "Nobody is logged in"
    raise UnauthorizedError(f"{cause}. Log in, or send `Authorization: Bearer TOKEN`.")


async def operator(app: Installation) -> User:
    """Returns the first admin, as whom anyone acts who can open the database from a shell."""
    return await app.db.read(_first_admin) or await app.db.write(ensure_admin)


async def first_token(app: Installation) -> str | None:
    """Gives the admin GEMA0_API_TOKEN. If that is unset, the first call makes a token and returns it."""
    given = app.settings.api_token and app.settings.api_token.get_secret_value().strip()

    def provide(tx: Connection) -> str | None:
        admin, is_owed = ensure_admin(tx), switches.is_on(tx, _TOKEN_IS_OWED)
        switches.turn(tx, _TOKEN_IS_OWED, False)
        if not given:
            return accounts.issue(tx, Token(user_id=admin.id, name="first")) if is_owed else None
        if not tokens.first(tx, tokens.c.digest == accounts.digest(given)):
            tokens.remove(tx, tokens.c.user_id == admin.id, tokens.c.name == _FROM_ENVIRONMENT)
            accounts.issue(tx, Token(user_id=admin.id, name=_FROM_ENVIRONMENT), given)
        return None

    return await app.db.write(provide)


async def new_link(app: Installation, user: User) -> str:
    """The path of a link that logs the user in once."""
    token = Token(user_id=user.id, name="link", kind="link", expires_at=time.time() + _LINK_SECONDS)
    return f"/api/v2/auth/link?code={await app.db.write(accounts.issue, token)}"


async def by_link(app: Installation, code: str) -> str:
    def redeem(tx: Connection) -> str:
        if (user := accounts.bearer(tx, code, "link")) is None:
            raise UnauthorizedError("This login link is used or expired. `gema0 user link` prints a new one.")
        accounts.revoke(tx, code)
        return new_cookie(tx, user)

    return await app.db.write(redeem)


async def by_token(app: Installation, token: str) -> User:
    if (user := await app.db.read(accounts.bearer, token, "api")) is None:
        raise UnauthorizedError("That token is unknown or revoked. Ask an admin for another.", field="token")
    await app.db.write(audit.add, AuditEntry(user=user.name, action="login"))
    return user


async def by_password(app: Installation, name: str, password: str, address: str) -> tuple[User, str]:
    by_name = f"name {name.casefold()}"
    # Counted before the slow check, so that attempts sent all at once gain nothing.
    allowances = {by_name: _TRIES_PER_NAME, f"address {address}": _TRIES_PER_ADDRESS}
    if not await app.db.write(accounts.admit_attempt, allowances, _WINDOW):
        raise InputError(
            f"Too many attempts to log in. Wait {_WINDOW // 60} minutes.", code="TOO_MANY_ATTEMPTS"
        )
    user = await app.db.read(accounts.named, name)
    if not await has_password(app, user, password) or user is None or user.disabled:
        await app.db.write(
            audit.add,
            AuditEntry(user=user.name if user else "", action="login.refused", data={"address": address}),
        )
        raise UnauthorizedError("The name or the password is wrong. Try again.")
    await app.db.write(accounts.forget_attempts, by_name)
    return user, await app.db.write(new_cookie, user)


async def log_out(app: Installation, cookie: str) -> None:
    await app.db.write(tokens.remove, tokens.c.digest == accounts.digest(cookie), tokens.c.kind == "cookie")


async def has_password(app: Installation, user: User | None, password: str) -> bool:
    stored = await app.db.read(accounts.password_hash, user.id) if user else None
    try:
        # An unknown name takes as long as a wrong password.
        await asyncio.to_thread(lambda: _hasher.verify(stored or _decoy(), password))
    except VerificationError:
        return False
    return stored is not None


async def hashed(password: str) -> str:
    return await asyncio.to_thread(_hasher.hash, password)


def new_cookie(tx: Connection, user: User) -> str:
    audit.add(tx, AuditEntry(user=user.name, action="login"))
    return accounts.issue(
        tx, Token(user_id=user.id, name="login", kind="cookie", expires_at=time.time() + COOKIE_SECONDS)
    )


@cache
def _decoy() -> str:
    return _hasher.hash("")


def _first_admin(tx: Connection) -> User | None:
    return users.first(tx, users.c.role == "admin", ~users.c.disabled)


def ensure_admin(tx: Connection) -> User:
    return _first_admin(tx) or accounts.add_user(tx, User(name="admin", role="admin"))
