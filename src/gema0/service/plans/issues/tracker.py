"""A label's place on its forge, with the rights and the login on which Gema0 acts there."""

from dataclasses import dataclass
from typing import Self

from gema0.core.accounts import User
from gema0.core.backlog import IssueLabel
from gema0.core.errors import ConflictError, ForbiddenError
from gema0.core.project import Project
from gema0.core.run import RunSpec
from gema0.service import rules
from gema0.service.forges.protocol import Forge
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import Installation
from gema0.service.plans import branches
from gema0.service.projects import projects, repos
from gema0.store.accounts import users
from gema0.store.backlog import issues, labels


@dataclass(frozen=True)
class Start:
    """The forge's default branch. An issue's work begins there, so that its pull request holds nothing else."""

    branch: str
    commit: str

    def given_to(self, spec: RunSpec) -> RunSpec:
        return spec.replace(base_branch=self.branch, is_base_fetched=True)


@dataclass(frozen=True)
class Tracker:
    app: Installation
    label: IssueLabel
    user: User
    project: Project
    remotes: Remotes
    trusted: frozenset[str]  # Bots and outsiders who count as members.

    @classmethod
    async def of(cls, app: Installation, label: IssueLabel) -> Self:
        user = await app.db.read(users.first, users.c.id == (label.user_id or ""))
        if user is None or user.disabled:
            raise ForbiddenError(f'The user who imported "{label.name}" is gone. Import it again.')
        project = await projects.get(app, user, label.project_id, "edit")
        repo = await branches.repository(app, project, await repos.chosen(app, project, label.repo_path))
        remotes = await Remotes.for_label(app, repo, label)
        trusted = frozenset(
            name.lower() for name in (await rules.for_repository(app, repo)).trusted_reviewers
        )
        return cls(app, label.replace(address=remotes.addresses), user, project, remotes, trusted)

    @classmethod
    async def of_item(cls, app: Installation, item_id: str) -> Self | None:
        issue = await app.db.read(issues.first, issues.c.item_id == item_id)
        if issue is None:
            return None
        if (label := await app.db.read(labels.get, issue.label_id)).error:
            raise ConflictError(f"Its issue could not be read, and may have been closed. {label.error}")
        return await cls.of(app, label)

    @property
    def forge(self) -> Forge:
        return self.remotes.forge

    async def start(self) -> Start:
        branch = await self.forge.default_branch()
        if (commit := await self.remotes.target_tip(branch)) is None:
            raise ConflictError(f"{self.remotes.target} has no branch {branch}. Push it first.")
        return Start(branch, commit)
