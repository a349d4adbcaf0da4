"""Users, and what each may do."""

from typing import Annotated, Any, Literal

from gema0.core.fields import AnyCase, Record
from gema0.core.frozen import Frozen

ServerRole = Annotated[Literal["admin", "lead", "user", "auditor"], AnyCase]
MemberRole = Annotated[Literal["view", "edit", "manage"], AnyCase]
# A cookie and a login link are tokens too, and expire.
TokenKind = Literal["api", "cookie", "link"]

_RANK: dict[MemberRole | None, int] = {None: 0, "view": 1, "edit": 2, "manage": 3}


class User(Record):
    name: str
    role: ServerRole
    disabled: bool = False

    @property
    def sees_all_projects(self) -> bool:
        return self.role != "user"

    @property
    def sees_everything(self) -> bool:
        return self.role in ("admin", "auditor")

    def role_in_project(self, owner_id: str, membership: MemberRole | None) -> MemberRole | None:
        if self.role == "auditor":
            return "view"
        if self.role == "admin" or self.id == owner_id:
            return "manage"
        return membership or ("view" if self.sees_all_projects else None)


def suffices(role: MemberRole | None, needed: MemberRole) -> bool:
    return _RANK[role] >= _RANK[needed]


class Token(Record):
    user_id: str
    name: str
    kind: TokenKind = "api"
    expires_at: float | None = None


class Member(Frozen):
    user_id: str
    name: str
    role: MemberRole
    is_owner: bool = False


class AuditEntry(Record):
    user: str
    action: str
    project_id: str | None = None
    data: dict[str, Any] = {}
