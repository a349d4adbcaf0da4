"""Users, and what each may do."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from gema0.core.fields import AnyCase, Record
from gema0.core.frozen import Frozen

ServerRole = Annotated[Literal["admin", "lead", "user", "auditor"], AnyCase]
MemberRole = Annotated[Literal["view", "edit", "manage"], AnyCase]
# A cookie and a login link are tokens too, and expire.
TokenKind = Literal["api", "cookie", "link"]

_RANK: dict[MemberRole | None, int] = {None: 0, "view": 1, "edit": 2, "manage": 3}

Right = Literal["write", "operate", "administer", "oversee", "audit"]
ROLES_WITH: Mapping[Right, tuple[ServerRole, ...]] = {
    "write": ("admin", "lead", "user"),
    "operate": ("admin", "lead"),  # Agents, keys and autonomy.
    "administer": ("admin",),
    "oversee": ("admin", "lead", "auditor"),  # See every project, the users and the server's state.
    "audit": ("admin", "auditor"),  # See everything, also what is in no project.
}


class User(Record):
    name: str
    role: ServerRole
    disabled: bool = False

    def may(self, right: Right) -> bool:
        return self.role in ROLES_WITH[right]

    def role_in_project(self, owner_id: str, membership: MemberRole | None) -> MemberRole | None:
        if not self.may("write"):
            return "view"
        if self.may("administer") or self.id == owner_id:
            return "manage"
        return membership or ("view" if self.may("oversee") else None)


class Me(User):
    """The caller, with the rights that their role gives."""

    rights: list[Right]

    @classmethod
    def of(cls, user: User) -> "Me":
        return cls(**dict(user), rights=[right for right in ROLES_WITH if user.may(right)])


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
