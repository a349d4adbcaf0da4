"""What the checks depend on besides the code: the rules, the variables and what is installed."""

import hashlib
import json
import os
import re
from pathlib import Path

from gema0.proof.checks.compiled import BUILD_CACHES
from gema0.proof.languages import LANGUAGES
from gema0.workspace import environment
from gema0.workspace.worktree import WorkTree

_RULES = {"checks", "setup", "carry", "junit", "check_network", "readable", "writable", "workdir"}


def fingerprint(work: WorkTree, *facts: object) -> str:
    """Returns a cache key for something that was found out in these surroundings."""
    return hashlib.sha256(json.dumps([facts, rules(work), times(work)], sort_keys=True).encode()).hexdigest()


def rules(work: WorkTree) -> list[object]:
    root, variables = work.tree.private_git.repo.root, environment.inherited(work.policy.pass_env)
    return [str(root), work.policy.model_dump(include=_RULES), variables, bool(work.sandbox)]


def times(work: WorkTree) -> list[int]:
    """Returns when the tools, the packages and the carried paths were last changed."""
    policy, root = work.policy, work.tree.private_git.repo.root
    variables = environment.inherited(policy.pass_env)
    # Programs that a command names, but not the files that it writes.
    named = [Path(p) for check in policy.checks for p in re.findall(r"(?<![>\w./])(?<!> )/[\w./+-]+", check)]
    tools = [Path(folder) for folder in variables.get("PATH", "").split(os.pathsep)]
    carried = [root / path for path in work.tree.kept if path not in BUILD_CACHES]
    prefixes = [*(tool.parent for tool in tools), *(path.parent.parent for path in named), *carried]
    packages = [path for language in LANGUAGES for path in language.install_locations(prefixes, variables)]
    programs = [*filter(Path.is_file, named), *(path for folder in tools for path in _standing_for(folder))]
    return list(map(_modified_at, [*programs, *carried, *packages, *work.confinement.readable]))


def _standing_for(folder: Path) -> list[Path]:
    """pyenv and its like put a lock file among their shims whenever a shell starts."""
    return sorted(folder.glob("[!.]*")) if folder.name == "shims" else [folder]


def _modified_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
