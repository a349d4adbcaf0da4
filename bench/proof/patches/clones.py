"""The folder of clones from which the benchmark reads, and the way it calls git."""

import os
import subprocess
from pathlib import Path


def git(repo: Path, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    """Runs git without the user's settings, which could change a diff or a commit's id."""
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | variables
    command = ["git", "-C", str(repo), *arguments]
    return subprocess.run(command, input=stdin, env=env, capture_output=True, check=True).stdout


def lines(repo: Path, *arguments: str, **variables: str) -> list[str]:
    return git(repo, *arguments, stdin=b"", **variables).decode(errors="replace").splitlines()


def clone_of(clones: Path, name: str) -> Path:
    """Returns the clone of GitHub's `owner/name`, and makes a bare one if the folder has none."""
    if not (clone := clones / name.replace("/", "+")).exists():
        subprocess.run(["git", "clone", "--bare", f"https://github.com/{name}.git", str(clone)], check=True)
    return clone
