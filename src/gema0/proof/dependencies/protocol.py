"""What the package managers have in common."""

from typing import NamedTuple

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.workspace.process import ExecEnv
from gema0.workspace.worktree import WorkTree


class Unmet(NamedTuple):
    """A package that a manifest asks for, and that is missing or has another version."""

    path: str
    wanted: str
    installed: str | None

    def finding(self, cause: str) -> Finding:
        found = f"{self.installed} is installed" if self.installed else "it is not installed"
        return Finding.of(
            Kind.DEPENDENCIES_NOT_INSTALLED,
            f"It now asks for {self.wanted}, but {found}, so the checks did not test that. {cause}",
            path=self.path,
        )

    def note(self) -> Finding:
        message = f"{self.wanted} was installed for this proof, and not in your checkout."
        return Finding.of(Kind.DEPENDENCIES_INSTALLED, message, path=self.path)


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
