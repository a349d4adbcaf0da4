from dataclasses import dataclass, field
from pathlib import Path

from gema0.core.causes import Cause
from gema0.core.errors import InputError
from gema0.loop import pauses
from gema0.notes.folder import Notes
from gema0.service import managed
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.runs.launch import RunRequest
from gema0.store.projects import projects


@dataclass(frozen=True)
class WatchedFolder:
    """A notes folder that the supervisor watches, and the repository that its tasks work in."""

    name: str
    root: Path
    notes_dir: Path
    # Where its tasks work: `root`, or for a workspace that is no repository the only one inside it.
    code: Path | None
    project_id: str | None = None
    # Where a new cmd.md is pushed. With none, it is only written.
    window: str | None = None
    rules: Layer = field(default_factory=dict)

    @property
    def notes(self) -> Notes:
        return Notes(self.notes_dir)

    @property
    def key(self) -> str:
        """The folder's key in the database."""
        return str(self.notes_dir)

    @property
    def block_file(self) -> Cause | None:
        return pauses.block_file([self.code or self.root], self.notes_dir)

    def repository(self) -> Path:
        if self.code is None:
            raise InputError(
                f"{self.root} is no repository, and does not hold just one. Use a repository's own notes folder."
            )
        return self.code

    async def request(self, app: Installation, goal: str, flags: Layer) -> RunRequest:
        if self.project_id:
            await managed.vet_repository(
                app, self.repository(), await app.db.read(projects.get, self.project_id)
            )
        return RunRequest(
            goal, self.repository(), self.rules | flags, own_notes=self.notes_dir, project_id=self.project_id
        )
