"""What Gema0 remembers of one session in one work tree. It is a file, because opening the database takes too long."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gema0.workspace.files import write_atomic

PRIVATE_GIT = "ledger"
KEPT_SECONDS = 14 * 86400
HEADS, REMOTES = "refs/heads/", "refs/remotes/"


class Baseline(NamedTuple):
    """The checkout before the work that is to be judged."""

    commit: str  # With the uncommitted work.
    head: str
    # If it was pieced together, the states that it came from. A test may stay red only if it was in one of them.
    sides: list[str] = []


class Opening(NamedTuple):
    """The repository when a turn opened, or when the last one ended."""

    at: float
    branch: str  # Its ref, or nothing if HEAD is detached.
    tips: dict[str, str]
    work_trees: list[str]


class SessionState(NamedTuple):
    root: str
    opening: Opening
    baseline: Baseline
    # The frozen rules, or else why there are none.
    policy: dict[str, Any] | None
    problem: str
    not_work: list[str]
    # The person's last tree, and those verified since. Going back to one is no change.
    good_trees: list[str]
    # What changes while a turn is open is the agent's work, and anything else is the person's.
    turn: Literal["not_begun", "open", "ended"]
    # The tree of the last stop that was let through, and whether the private index still holds it.
    settled_tree: str
    is_index_settled: bool = True
    refusals: int = 0
    # The test changes that were sent back in this turn, and the keys of those that the person was shown.
    sent_back: list[str] = []
    shown: list[str] = []
    # What to ask the person if the agent delivers this tree again.
    disputed_tree: str = ""
    disputed_keys: list[str] = []
    question: str = ""


def sessions_folder(home: Path) -> Path:
    return home / "hooks" / "sessions"


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def folder_of(home: Path, agent: str, session_id: str, root: Path) -> Path:
    return sessions_folder(home) / f"{agent}-{digest(session_id)}-{digest(os.fspath(root))}"


def siblings(folder: Path) -> dict[Path, SessionState]:
    """Returns the states of the same session in its other work trees."""
    return _loaded(set(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*")) - {folder})


def of_other_sessions(folder: Path) -> dict[Path, SessionState]:
    session = folder.name.rpartition("-")[0]
    return _loaded({each for each in folder.parent.glob("*") if not each.name.startswith(session)})


def _loaded(folders: set[Path]) -> dict[Path, SessionState]:
    return {folder: state for folder in sorted(folders) if (state := load(folder))}


def load(folder: Path) -> SessionState | None:
    try:
        state = SessionState(**json.loads((folder / "state.json").read_bytes()))
        return state._replace(opening=Opening(*state.opening), baseline=Baseline(*state.baseline))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def save(folder: Path, state: SessionState) -> None:
    write_atomic(folder / "state.json", json.dumps(state._asdict()))
