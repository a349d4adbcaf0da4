"""Users, their tokens and attempts to log in, and the audit log."""

import hashlib
import secrets
import time

from sqlalchemy import Connection, Double, delete, func, insert, select

from gema0.core.accounts import AuditEntry, Token, User
from gema0.store.records import Records
from gema0.store.schema import link, optional, required, table

users = Records(
    "users",
    User,
    "user",
    required("login", unique=True),  # The name, case-folded.
    optional("password_hash"),
    optional("oidc_subject", unique=True),
)
tokens = Records(
    "tokens", Token, "token", link("user_id", "users", index=True), required("digest", unique=True)
)
audit = Records("audit", AuditEntry, "audit entry")
login_attempts = table("login_attempts", required("source", index=True), required("at", Double))


def named(tx: Connection, name: str) -> User | None:
    return users.first(tx, users.c.login == name.strip().casefold())


def add_user(tx: Connection, user: User, **unread: object) -> User:
    return users.add(tx, user, login=user.name.casefold(), **unread)


def password_hash(tx: Connection, user_id: str) -> str | None:
    return tx.scalar(select(users.c.password_hash).where(users.c.id == user_id))


def digest(secret: str) -> str:
    # A token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(tx: Connection, token: Token, secret: str | None = None) -> str:
    secret = secret or f"g0_{secrets.token_urlsafe(32)}"
    tokens.remove(tx, tokens.c.expires_at < time.time())
    tokens.add(tx, token, digest=digest(secret))
    return secret


def bearer(tx: Connection, secret: str, *kinds: str) -> User | None:
    is_fresh = tokens.c.expires_at.is_(None) | (tokens.c.expires_at > time.time())
    owner = select(tokens.c.user_id).where(
        tokens.c.digest == digest(secret), tokens.c.kind.in_(kinds), is_fresh
    )
    return users.first(tx, users.c.id == owner.scalar_subquery(), ~users.c.disabled)


def revoke(tx: Connection, secret: str) -> None:
    tokens.remove(tx, tokens.c.digest == digest(secret))


def admit_attempt(tx: Connection, allowances: dict[str, int], window: float) -> bool:
    """Counts an attempt against each source, unless one of them has had its share of the window."""
    now = time.time()
    tx.execute(delete(login_attempts).where(login_attempts.c.at < now - window))
    for source, most in allowances.items():
        if tx.scalars(select(func.count()).where(login_attempts.c.source == source)).one() >= most:
            return False
    tx.execute(insert(login_attempts), [{"source": source, "at": now} for source in allowances])
    return True


def forget_attempts(tx: Connection, source: str) -> None:
    tx.execute(delete(login_attempts).where(login_attempts.c.source == source))
