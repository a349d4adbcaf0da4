"""Where the supervisor's projects come from."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from gema0.notes.folder import stamp
from gema0.service import launch, rules
from gema0.service.installation import Installation
from gema0.service.supervisor.post import Post
from gema0.service.supervisor.registry import REGISTRY, Registry, read_registry

Source = Callable[[], Awaitable[Registry]]


async def chosen(app: Installation, registry: Path | None) -> Source:
    """The named registry; or one in this folder or the home folder; or else the current repository."""
    found = filter(Path.exists, (Path.cwd() / REGISTRY, app.home.path / REGISTRY))
    if file := registry or next(found, None):
        return _from_file(file)
    only = Registry([await post_of_repository(app, None)], [])

    async def fixed() -> Registry:
        return only

    return fixed


async def post_of_repository(app: Installation, path: Path | None) -> Post:
    repo = await rules.open_repository(app, path)
    return Post(repo.root.name, repo.root, launch.notes_folder(repo, app.settings.notes_dir))


def _from_file(file: Path) -> Source:
    read: dict[str | None, Registry] = {}

    async def current() -> Registry:
        if (saved := stamp(file.resolve())) not in read:
            read.clear()
            read[saved] = read_registry(file)
        return read[saved]

    return current
