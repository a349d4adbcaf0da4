"""Makes sure that the checks run against the packages that a changed manifest asks for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from gema0.core.findings import Finding, Kind
from gema0.core.text import listed, one_line
from gema0.workspace.process import ExecEnv
from gema0.workspace.worktree import WorkTree


class ManifestEdit(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def before(self) -> bytes: ...
    @property
    def after(self) -> bytes: ...


class Checks(Protocol):
    """The tree in which the checks run."""

    work: WorkTree
    # By language, a folder of packages that take the place of the installed ones.
    extra_packages: dict[str, Path]

    @property
    def has_network(self) -> bool: ...
    def recipe(self, command: str) -> str: ...
    async def mark_changed(self) -> None: ...


class Installer(Protocol):
    # Whether a manifest serves only the code below its own folder.
    is_per_folder: bool

    async def provide(self, checks: Checks, edits: Sequence[ManifestEdit]) -> list[Finding]:
        """Installs what the changed manifests ask for. The findings name what was installed, or could not be."""

    def declared(self, path: str, content: bytes) -> set[str]:
        """Returns the packages that a manifest asks for, and none for a lock file."""

    async def modules(
        self, checks: Checks, packages: Collection[str], files: Collection[str]
    ) -> Mapping[str, list[str]]:
        """Returns the names under which a project with these files would import each package."""


class Unmet(NamedTuple):
    """A package that a manifest asks for, and that is missing or has another version."""

    path: str
    requirement: str
    installed: str | None

    def finding(self, cause: str) -> Finding:
        found = f"{self.installed} is installed" if self.installed else "it is not installed"
        message = f"It now asks for {self.requirement}, but {found}, so the checks did not test that. {cause}"
        return Finding.of(Kind.DEPENDENCIES_NOT_INSTALLED, message, path=self.path)

    def note(self) -> Finding:
        message = f"{self.requirement} was installed for this proof, and not in your checkout."
        return Finding.of(Kind.DEPENDENCIES_INSTALLED, message, path=self.path)


def in_use(versions: Iterable[tuple[str, str]]) -> list[Finding]:
    """Returns a note for each manifest on its changed packages that are in place, each given with its version."""
    by_manifest: dict[str, list[str]] = {}
    for path, package in sorted(set(versions)):
        by_manifest.setdefault(path, []).append(package)
    return [
        Finding.of(Kind.DEPENDENCIES_INSTALLED, f"The checks ran with {listed(packages)}.", path=path)
        for path, packages in by_manifest.items()
    ]


async def install(work: WorkTree, exec_env: ExecEnv, command: str) -> str | None:
    """Runs an installer. Returns a sentence on why it failed, or None."""
    # A package's install script could send out what the checks are kept from sending.
    if not work.policy.check_network:
        return "Nothing is installed while `check_network` is off."
    done = await exec_env.run(command, timeout=work.policy.check_timeout)
    if not done.exit_code:
        return None
    lines = [line for line in done.output.splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower() and len(line.split()) > 4] or lines[-3:]
    return f"Installing it failed: {one_line(' '.join(telling), 300) or 'the installer ran out of time'}"
