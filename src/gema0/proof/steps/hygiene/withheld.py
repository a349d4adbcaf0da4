"""Keeps secrets and huge files out of a run's commits.

They stay in the work tree. The commit's message names them in trailers, so that whoever judges it, on any
machine, knows that it is incomplete.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from gema0.core.findings import Finding, Kind
from gema0.core.masking import Masker
from gema0.core.text import printable
from gema0.proof.steps.hygiene.screening import screen
from gema0.workspace.credentials import redact
from gema0.workspace.environment import secret_values
from gema0.workspace.private_git import PrivateGitDir

_TRAILER = "Gema0-Withheld: "


class Committable(NamedTuple):
    tree: str
    findings: list[Finding]

    @property
    def trailers(self) -> str:
        """Lines for the end of the commit message."""
        fields = {"kind", "blocking", "path", "line", "message", "change"}
        return "".join(f"{_TRAILER}{finding.model_dump_json(include=fields)}\n" for finding in self.findings)


async def withhold(
    private_git: PrivateGitDir, snapshot: str, *, base: str, parent: str, approved: Collection[str] = ()
) -> Committable:
    """Returns the snapshot with each file that must not be committed left as it is in `parent`."""
    changes = await private_git.changes(base, snapshot)
    if not (findings := [f for f in await screen(private_git, changes, snapshot) if f.key not in approved]):
        return Committable(snapshot, [])
    # What a person committed to the branch is already there; the verdict reports it.
    committed = {change.path: change.before for change in await private_git.changes(parent, snapshot)}
    restored = {f.path: committed[f.path] for f in findings if f.path and f.path in committed}
    withheld = [f.replace(path=printable(f.path)) for f in findings if f.path and f.path in restored]
    return Committable(await private_git.edited(snapshot, restored), withheld)


def without_secrets(message: str) -> str:
    """Masks secrets in a commit message, since an agent's report may quote one that `withhold` has found."""
    return redact(Masker(secret_values()).mask(message))


async def findings_of(private_git: PrivateGitDir, commit: str, approved: Collection[str]) -> list[Finding]:
    trailers = (await private_git.git("cat-file", "commit", commit)).rpartition("\n\n")[2]
    findings = []
    for row in re.findall(rf"^{_TRAILER}(.*)", trailers, re.MULTILINE):
        with suppress(ValueError):
            findings.append(_explained(Finding.model_validate_json(row), approved))
    return findings


def _explained(finding: Finding, approved: Collection[str]) -> Finding:
    """Words the finding of a withheld file. It blocks even when approved, or the run could finish without it."""
    if finding.key in approved:
        message = "The file is approved, and the next save will commit it."
        return Finding.of(Kind.NOT_COMMITTED, message, path=finding.path)
    message = f"{finding.message} It was left out of the commit, and is still in the work tree."
    return finding.replace(message=message, blocking=True, approved=False)
