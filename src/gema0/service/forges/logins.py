"""Whose login a forge sees: the user's own in their terminal, and on a server only the project's token."""

import base64
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import StringConstraints
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ForbiddenError
from gema0.core.fields import explained
from gema0.core.frozen import Frozen
from gema0.service.accounts import access
from gema0.service.forges import addresses
from gema0.service.forges.github import GitHub
from gema0.service.forges.gitlab import GitLab
from gema0.service.forges.protocol import Address, Api, Forge, ForgeError
from gema0.service.installation import Installation
from gema0.store.projects import forge_secrets
from gema0.workspace import environment
from gema0.workspace.git import users_environment
from gema0.workspace.repository import Repository

Kind = Literal["github", "gitlab"]
_HOST_ALONE = explained(rf"(?i)^{addresses.HOST}(:\d+)?$", "Give just the host, such as github.com.")
_TOKEN = explained(r"^\S+$", "A token has no spaces. Copy it again.")


class ForgeGrant(Frozen):
    # The token is sent to this host alone.
    host: Annotated[
        str,
        StringConstraints(strip_whitespace=True, to_lower=True, max_length=260, pattern=_HOST_ALONE),
    ]
    kind: Kind


class NewForgeGrant(ForgeGrant):
    token: Annotated[
        str,
        StringConstraints(
            strip_whitespace=True,
            min_length=8,
            max_length=2000,
            pattern=_TOKEN,
        ),
    ]


@dataclass(frozen=True)
class Login:
    """A login at a forge. With no grant, it is the user's own."""

    grant: NewForgeGrant | None = field(default=None, repr=False)

    def forge(self, address: Address) -> Forge:
        if self.grant and self.grant.host != address.host:
            raise ForbiddenError(
                f"The project's token is for {self.grant.host}, not for {address.host}. Grant it one for that."
            )
        env = users_environment()
        if self.grant:
            # With no home folder, the programs find no other login.
            env = {
                name: value
                for name, value in environment.inherited().items()
                if not re.match("HOME|USERPROFILE|XDG_|.*APPDATA", name)
            }
            env |= dict.fromkeys(("GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"), self.grant.token)
        if (self.grant.kind if self.grant else _kind_of(address)) == "gitlab":
            return GitLab(
                Api(
                    "glab",
                    env
                    | {
                        "GITLAB_HOST": address.host,
                        "GLAB_CHECK_UPDATE": "false",
                        "GLAB_SEND_TELEMETRY": "false",
                    },
                ),
                address,
            )
        quiet = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
        return GitHub(Api("gh", env | quiet | {"GH_HOST": address.host}), address)

    async def locate(self, repo: Repository, url: str) -> Address:
        """Returns the repository that a remote's URL means. Where that is unclear, the forge has to know it."""
        own = filter(None, map(_host_in, ("GH_HOST", "GITLAB_HOST")))
        named = [self.grant.host] if self.grant else list(own)
        found = await addresses.candidates(repo, url, named)
        found = [each for each in found if each.host in named] or found
        if len(found) > 1 and not self.grant:
            for address in found:
                with suppress(ForgeError):
                    await self.forge(address).current_name(address)
                    return address
        return found[0]

    def git_variables(self) -> dict[str, str]:
        """Returns the variables for a push over HTTPS with the token, which stays out of the command line."""
        assert self.grant
        pair = base64.b64encode(f"x-access-token:{self.grant.token}".encode()).decode()
        return {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.https://{self.grant.host}/.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {pair}",
        }


async def of_project(app: Installation, project_id: str | None, *, or_own: bool = False) -> Login:
    """`or_own` is for what this machine's user has asked for in their own terminal."""
    if grant := await app.db.read(_stored, app, project_id or ""):
        return Login(grant)
    if or_own and not app.settings.is_managed:
        return Login()
    raise ForbiddenError(
        "This project has no token for GitHub or GitLab. Its owner can grant it one.",
        code="FORGE_TOKEN_REQUIRED",
    )


async def for_editor(app: Installation, caller: User, project_id: str) -> Login:
    await app.db.read(access.project, caller, project_id, "edit")
    return await of_project(app, project_id)


async def show(app: Installation, caller: User, project_id: str) -> ForgeGrant | None:
    await app.db.read(access.project, caller, project_id)
    found = await app.db.read(_stored, app, project_id)
    return found and ForgeGrant(host=found.host, kind=found.kind)


async def grant(app: Installation, caller: User, project_id: str, new: NewForgeGrant | None) -> None:
    """Stores a project's token for its forge. None takes the token away."""

    def save(tx: Connection) -> None:
        access.project(tx, caller, project_id, "manage")
        about, token = forge_secrets(project_id)
        host, before = new and new.host, _stored(tx, app, project_id)
        told = access.changed({"host": host}, {"host": before and before.host})
        app.vault.put(tx, about, new.model_dump_json(exclude={"token"}) if new else None)
        app.vault.put(tx, token, new.token if new else None)
        access.announce(tx, caller, "project.forge", project_id, host=host, **told)

    await app.db.write(save)


def _stored(tx: Connection, app: Installation, project_id: str) -> NewForgeGrant | None:
    about, token = (app.vault.get(tx, name) for name in forge_secrets(project_id))
    return NewForgeGrant(**json.loads(about), token=token) if about and token else None


def _kind_of(address: Address) -> Kind:
    return "gitlab" if "gitlab" in address.host or _host_in("GITLAB_HOST") == address.host else "github"


def _host_in(variable: str) -> str:
    return re.sub(r"^https?://|/+$", "", os.environ.get(variable, "")).lower()
