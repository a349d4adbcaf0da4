"""Users, their API tokens, and the audit log."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, update

from gema0.core.accounts import AuditEntry, ServerRole, Token, User
from gema0.core.errors import ConflictError, ForbiddenError, NotFoundError
from gema0.core.fields import Change, Name, Page, Paging
from gema0.core.frozen import Frozen
from gema0.service.accounts import access, login
from gema0.service.installation import Installation
from gema0.store import accounts, events
from gema0.store.accounts import audit, tokens, users
from gema0.store.projects import projects
from gema0.store.sessions import sessions

Password = Annotated[str, Field(min_length=8, max_length=1024, repr=False)]
MOST_TOKENS = 100


class NewUser(Frozen):
    name: Name
    role: ServerRole = "user"
    password: Password | None = None


class UserChange(Change):
    name: Name = ""
    role: ServerRole = "user"
    disabled: bool = False
    password: Password = Field("", repr=False)
    # Needed to replace a password of your own.
    current_password: str = Field("", max_length=1024, repr=False)


class UserWithToken(User):
    token: str


class NewToken(Frozen):
    name: Name = "token"


class IssuedToken(Token):
    token: str


async def create(app: Installation, caller: User, new: NewUser) -> UserWithToken:
    access.require(caller, "administer", "add a user")
    password_hash = await login.hashed(new.password) if new.password else None

    def add(tx: Connection) -> UserWithToken:
        _refuse_taken(tx, new.name)
        user = accounts.add_user(tx, User(name=new.name, role=new.role), password_hash=password_hash)
        access.announce(tx, caller, "user.created", name=user.name, role=user.role)
        return UserWithToken(**dict(user), token=accounts.issue(tx, Token(user_id=user.id, name="first")))

    return await app.db.write(add)


async def listed(app: Installation, caller: User, paging: Paging) -> Page[User]:
    access.require(caller, "oversee", "list users")
    return await app.db.read(users.page, paging)


async def get(app: Installation, caller: User, user_id: str) -> User:
    return await app.db.read(_seen, caller, user_id)


async def find(app: Installation, name: str) -> User:
    """Finds a user by name, for the command line."""
    if user := await app.db.read(accounts.named, name):
        return user
    raise NotFoundError(f'There is no user "{name}". `gema0 user list` shows them.')


async def change(
    app: Installation, caller: User, user_id: str, params: UserChange, *, cookie: str = ""
) -> User:
    """Changes a user. A new password ends their other logins."""
    user, values = await get(app, caller, user_id), params.named(but=("password", "current_password"))
    if values or user_id != caller.id:
        access.require(caller, "administer", "change a user")
    if params.password:
        has_one = await app.db.read(accounts.password_hash, user_id)
        if (
            has_one
            and not caller.may("administer")
            and not await login.has_password(app, user, params.current_password)
        ):
            raise ForbiddenError(
                "That is not your current password. Give it, or ask an admin for a new one.",
                field="current_password",
            )
        values["password_hash"] = await login.hashed(params.password)

    def apply(tx: Connection) -> User:
        params.refuse_stale(user := users.get(tx, user_id))
        if params.name and params.name.casefold() != user.name.casefold():
            _refuse_taken(tx, params.name)
            values["login"] = params.name.casefold()
        if params.password:
            others = tokens.c.digest != accounts.digest(cookie)
            tokens.remove(tx, tokens.c.user_id == user_id, tokens.c.kind != "api", others)
        changed = users.change(tx, user_id, **values)
        _keep_an_admin(tx)
        access.announce(
            tx, caller, "user.changed", name=changed.name, role=changed.role, **access.changed(params, user)
        )
        if changed.role != user.role:
            events.emit(tx, access.ROLE_CHANGED, None, user_id=user_id, role=changed.role)
            access.end_overlaps(tx, caller)
        return changed

    return await app.db.write(apply)


async def delete(app: Installation, caller: User, user_id: str) -> None:
    """Deletes a user. Their projects and sessions pass to the admin who does so."""

    def remove(tx: Connection) -> None:
        user = _seen(tx, caller, user_id)
        access.require(caller, "administer", "delete a user")
        if user.id == caller.id:
            raise ConflictError("You cannot delete yourself. Ask another admin.")
        for table in (projects.table, sessions.table):
            tx.execute(update(table).where(table.c.owner_id == user_id).values(owner_id=caller.id))
        users.remove(tx, users.c.id == user_id)
        _keep_an_admin(tx)
        access.announce(tx, caller, "user.deleted", name=user.name, role=user.role)

    await app.db.write(remove)


async def list_tokens(app: Installation, caller: User, user_id: str, paging: Paging) -> Page[Token]:
    await get(app, caller, user_id)
    if user_id != caller.id:
        access.require(caller, "audit", "see another user's tokens")
    return await app.db.read(tokens.page, paging, tokens.c.user_id == user_id, tokens.c.kind == "api")


async def create_token(app: Installation, caller: User, user_id: str, new: NewToken) -> IssuedToken:
    def add(tx: Connection) -> IssuedToken:
        user, token = _token_owner(tx, caller, user_id), Token(user_id=user_id, name=new.name)
        tokens.refuse_more_than(tx, MOST_TOKENS, tokens.c.user_id == user_id, tokens.c.kind == "api")
        access.announce(tx, caller, "token.created", id=token.id, name=token.name, owner=user.name)
        return IssuedToken(**dict(token), token=accounts.issue(tx, token))

    return await app.db.write(add)


async def revoke_token(app: Installation, caller: User, user_id: str, token_id: str) -> None:
    def remove(tx: Connection) -> None:
        user = _token_owner(tx, caller, user_id)
        is_named = (
            tokens.c.id.endswith(token_id, autoescape=True) if len(token_id) > 5 else tokens.c.id == token_id
        )
        if (token := tokens.first(tx, is_named, tokens.c.user_id == user_id)) is None:
            raise tokens.missing(token_id)
        tokens.remove(tx, tokens.c.id == token.id)
        access.announce(tx, caller, "token.revoked", id=token_id, name=token.name, owner=user.name)

    await app.db.write(remove)


async def audit_log(app: Installation, caller: User, paging: Paging) -> Page[AuditEntry]:
    access.require(caller, "audit", "read the audit log")
    return await app.db.read(audit.page, paging, newest_first=True)


def _seen(tx: Connection, caller: User, user_id: str) -> User:
    if not caller.may("oversee") and user_id != caller.id:
        raise users.missing(user_id)
    return users.get(tx, user_id)


def _token_owner(tx: Connection, caller: User, user_id: str) -> User:
    user = _seen(tx, caller, user_id)
    if user_id != caller.id:
        access.require(caller, "administer", "manage another user's tokens")
    return user


def _refuse_taken(tx: Connection, name: str) -> None:
    if accounts.named(tx, name):
        raise ConflictError(f'There is already a user "{name}". Choose another name.', field="name")


def _keep_an_admin(tx: Connection) -> None:
    if not users.first(tx, users.c.role == "admin", ~users.c.disabled):
        raise ConflictError("That would leave no admin. Make another user an admin first.")
