"""Starts `ref_update`, and keeps a record from which its work is settled if it is killed.

Callers hold each repository's landing lock. The record names commands, so it is kept in the home folder.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from gema0.core.errors import ConflictError
from gema0.workspace import ref_update
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.git import users_environment
from gema0.workspace.home import Home
from gema0.workspace.ref_update import Update
from gema0.workspace.repository import Repository

STAGING_PREFIX = ".gema0-landing-"


class BranchMovedError(ConflictError):
    """Another process moved the branch first, or the step was killed. Trying again is safe."""


def lock_of(repo: Repository) -> Path:
    return repo.git_dir / "gema0-landing.lock"


def apply(home: Home, updates: Sequence[tuple[Repository, Update]]) -> None:
    records = [_records(home, repo) / f"{Path(update['folder']).name}.json" for repo, update in updates]
    with subprocess.Popen(
        [sys.executable, "-I", "-S", ref_update.__file__],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=users_environment(),
        start_new_session=True,
    ) as process:
        owner = [process.pid, psutil.Process(process.pid).create_time()]
        try:
            for record, (_, update) in zip(records, updates, strict=True):
                write_atomic(record, json.dumps({"owner": owner, "update": update}), durable=True)
        except OSError:
            for _, update in updates:
                remove(Path(update["folder"]))
            raise
        _, said = process.communicate(json.dumps([update for _, update in updates]).encode())
    have_moved = [_settle(record) for record in records]
    if process.returncode == 0 or all(have_moved):
        return
    why = said.decode(errors="replace").strip() or "Its last step was killed."
    if process.returncode == ref_update.REFUSED:
        raise ConflictError(f"Nothing was merged, because the checkout could not be changed. {why}")
    raise BranchMovedError(f"The branch could not be moved. Try again. {why}")


def recover(home: Home, repo: Repository) -> None:
    """Completes or undoes a landing that was cut short, and removes what one had only prepared."""
    for record in _records(home, repo).glob("*.json"):
        _settle(record)
    for place in (repo.git_dir, repo.root):
        for folder in place.glob(f"{STAGING_PREFIX}*"):
            remove(folder)


def unsettled(home: Home) -> set[Path]:
    """The checkouts in which a landing is under way, or was cut short."""
    found = set[Path]()
    for record in home.path.glob("landings/*/*.json"):
        with suppress(FileNotFoundError):
            found.add(Path(json.loads(record.read_bytes())["update"]["read"]["cwd"]))
    return found


def _records(home: Home, repo: Repository) -> Path:
    return home.path / "landings" / hashlib.sha256(os.fsencode(repo.git_dir)).hexdigest()[:16]


def _settle(record: Path) -> bool:
    about = json.loads(record.read_bytes())
    pid, started = about["owner"]
    with suppress(psutil.Error):  # Waits for `ref_update`, which outlives a killed Gema0.
        process = psutil.Process(pid)
        while abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    is_there = Path(about["update"]["read"]["cwd"]).is_dir()
    has_moved = is_there and ref_update.settle(about["update"], was_killed=True)
    record.unlink()
    return has_moved
