"""What the project's own scripts and samples provide for its tests, which a bare test command goes without."""

import posixpath
import re
from pathlib import Path

from gema0.proof.languages import detection
from gema0.proof.preflight.differences import Difference, Kind
from gema0.workspace import environment
from gema0.workspace.worktree import WorkTree

_MOST_VARIABLES = 30
_SAMPLE = r"\.?env[.-](example|sample|template|dist)|(example|sample)\.env"
# As a shell, make, tox or a CI file sets one. A value that is computed is left out.
_ASSIGNMENT = re.compile(
    r"""(?m)(?:^|\s)([A-Z][A-Z0-9]*_[A-Z0-9_]+)(?: ?= ?|: )(["']?)([\w.,:/@+=-]+)\2(?=\s|$)"""
)


async def differences(work: WorkTree, base: str) -> list[Difference]:
    project = await detection.project_at(work.tree.private_git, base, work.policy.workdir)
    found, values = [], dict[str, str]()
    for folder in project.upwards:
        root = Path(work.tree.private_git.repo.root, folder.folder)
        samples = [] if (root / ".env").exists() or ".env" in folder.files else folder.matching(_SAMPLE)
        for sample in samples[:1]:
            name = posixpath.relpath(posixpath.join(folder.folder, sample), work.policy.workdir or ".")
            found.append(Difference(Kind.SAMPLE, name, (root / sample,)))
        for name, _, value in _ASSIGNMENT.findall(await folder.recipes()):
            values.setdefault(name, value)
    given = environment.inherited(work.policy.pass_env)
    settings = [
        f"{name}={value}" for name, value in values.items() if name not in given and name[:6] != "GEMA0_"
    ]
    return found + [Difference(Kind.SETTING, each) for each in settings[:_MOST_VARIABLES]]
