"""The commit hooks that the user has installed."""

import json
import os
import re
import shutil
from pathlib import Path

from gema0.workspace.files import read_record, remove, write_atomic
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository

PRE_COMMIT, COMMIT_MSG = STAGES = ("pre-commit", "commit-msg")
_OTHER_HOOK = re.compile(r"(?!pre-commit)(pre|post|prepare|push|reference|applypatch)-.*|update|.*\.sample")
_LARGEST_FILE = 1024 * 1024
_CONFIGURED = "configured-hooks"


async def folder_of(repo: Repository) -> Path:
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    rows = await repo.git.fields(*query, ok=(0, 1))
    # Gema0's own calls switch hooks off, in the scope of the command.
    configured = [value for scope, value in zip(rows[::2], rows[1::2], strict=True) if scope != "command"]
    return repo.root / configured[-1] if configured else repo.git_dir / "hooks"


def copies(private_git: PrivateGitDir) -> Path:
    """The folder into which `freeze` copies the hooks and what lies beside them. It is laid over a tree's .git."""
    return private_git.path / "commit-hooks"


def copy_of(private_git: PrivateGitDir, stage: str) -> Path:
    """The copy of the hook that git would run, if there is one."""
    configured = copies(private_git) / _CONFIGURED
    return (configured if configured.is_dir() else copies(private_git) / "hooks") / stage


async def freeze(private_git: PrivateGitDir) -> dict[str, str]:
    """Copies the hooks, once. Returns by stage the path in the checkout that the hook has, or links to."""
    record, repo = private_git.path / "commit-hooks.json", private_git.repo
    if not record.exists():
        folder, root = await folder_of(repo), repo.root.resolve()
        remove(copies(private_git))
        # A hook in core.hooksPath often goes on to the repository's own, so each keeps a place of its own.
        places = {folder: _CONFIGURED} | {repo.git_dir / "hooks": "hooks"}
        for source, name in places.items():
            (copies(private_git) / name).mkdir(parents=True)
            if any((source / stage).is_file() for stage in STAGES):
                _copy(source, copies(private_git) / name)
        real = {stage: Path(os.path.realpath(folder / stage)) for stage in STAGES}
        inside = {
            stage: p.relative_to(root).as_posix() for stage, p in real.items() if p.is_relative_to(root)
        }
        write_atomic(record, json.dumps(inside))
    return dict(read_record(record, {}))


def _copy(folder: Path, target: Path) -> None:
    for file in (*folder.glob("*"), *folder.glob("*.d/*")):
        name = file.relative_to(folder)
        is_wanted = file.is_file() and not _OTHER_HOOK.fullmatch(name.parts[0]) and os.access(file, os.R_OK)
        if is_wanted and (file.name in STAGES or file.stat().st_size <= _LARGEST_FILE):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / name)
