"""Answers a hook whose checkout is unchanged. It runs at every prompt and stop, so it imports almost nothing."""

import os
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

from gema0.service.hooks import state as states
from gema0.service.hooks.protocols import Event
from gema0.service.hooks.state import HEADS, REMOTES, Opening, SessionState
from gema0.workspace import linked_trees
from gema0.workspace.platform import GIT_NULL

_OF_OUR_AGENTS = ("GEMA0_RUN", "GEMA0_ROLE", "GEMA0_PROCESS_TAG")


def to_examine(agent: str, event: Event) -> dict[Path, Path]:
    """Answers the event for unchanged work trees. Returns the others, each with its session folder."""
    home, project = _home(), linked_trees.root_of(event.folder)
    if project is None or project.is_relative_to(home / "runs") or any(map(os.environ.get, _OF_OUR_AGENTS)):
        return {}
    roots = _roots(event, project, states.folder_of(home, agent, event.session_id, project))
    folders = {root: states.folder_of(home, agent, event.session_id, root) for root in roots}
    if not all(map(states.load, folders.values())):
        return folders  # One that is new to the session needs the others as they were when the turn opened.
    left = {}
    for root, folder in folders.items():
        state = states.load(folder)
        if state is None or (event.kind != "stop" and not may_take_baseline(state, event)):
            continue
        now = opening_of(root)
        has_committed = event.kind == "stop" and _branches(now) != _branches(state.opening)
        is_settled = state.is_index_settled and not has_committed
        if is_settled and _is_unchanged(folder / states.PRIVATE_GIT, root, state.not_work):
            states.save(folder, after(state, event)._replace(opening=now))
        else:
            left[root] = folder
    return left


def opening_of(root: Path) -> Opening:
    query = ["git", "for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)", HEADS, REMOTES]
    env = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith("GIT_CONFIG")}
    at, listed = time.time(), subprocess.run(query, cwd=root, env=env, capture_output=True).stdout
    rows = [(row[0], *row[1:].split(" ")) for row in os.fsdecode(listed).split("\n") if row]
    return Opening(
        at,
        next((ref for mark, _, ref, _ in rows if mark == "*"), ""),
        {ref: tip for _, tip, ref, target in rows if not target},
        list(map(str, linked_trees.all_of(linked_trees.git_dir_of(root)))),
    )


def _roots(event: Event, project: Path, folder: Path) -> list[Path]:
    """The work tree that the agent is in, and those that the session began in, has been in, or has just made."""
    present = linked_trees.all_of(linked_trees.git_dir_of(project))
    if len(present) < 2:
        return [project]
    here = next((each for each in (event.cwd, *event.cwd.parents) if each in present), project)
    known = [state for state in (states.load(folder), *states.siblings(folder).values()) if state]
    others = {project, *(Path(state.root) for state in known if Path(state.root) in present)}
    for state in known if event.kind == "stop" else ():
        others |= {root for root in present if str(root) not in state.opening.work_trees}
    since = max((state.opening.at for state in known), default=time.time())
    # One in which another session has begun or ended a turn meanwhile is left to that.
    taken = {Path(s.root) for s in states.of_other_sessions(folder).values() if s.opening.at > since}
    return [here, *sorted(others - taken - {here})]


def _branches(opening: Opening) -> tuple[str, dict[str, str]]:
    return opening.branch, {ref: tip for ref, tip in opening.tips.items() if ref.startswith(HEADS)}


def may_take_baseline(state: SessionState, event: Event) -> bool:
    """True between turns. An agent may announce a refusal as a prompt, and an interrupted turn has had no stop."""
    return state.turn == "ended" or (state.turn == "not_begun" and event.kind == "prompt")


def after(state: SessionState, event: Event) -> SessionState:
    """Returns the session's state after an event that was not refused."""
    if event.kind == "stop":
        return ended(state)
    return state._replace(turn="open" if event.kind == "prompt" else "not_begun")


def ended(state: SessionState) -> SessionState:
    return state._replace(turn="ended", refusals=0, sent_back=[], disputed_tree="")


def _home() -> Path:
    """Returns the home folder as `Settings.home` does, whose module is slow to import."""
    if given := os.environ.get("GEMA0_HOME"):
        return Path(given).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("gema0", appauthor=False).resolve()


def _is_unchanged(private_git: Path, root: Path, not_work: list[str]) -> bool:
    """Compares the files with the index of the last snapshot, so the user's index can hide nothing."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
        "GIT_DIR": str(private_git),
        "GIT_WORK_TREE": str(root),
        "GIT_INDEX_FILE": str(private_git / "checkout.index"),
        "GIT_CONFIG_GLOBAL": GIT_NULL,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    query = ["git", "ls-files", "-z", "--modified", "--others", "--exclude-standard"]
    listed = subprocess.run(query, cwd=root, env=env, capture_output=True)
    submodules = {unquote(folder.name): folder for folder in private_git.glob("modules/*")}
    skipped = tuple(f"{path}/" for path in (*not_work, *submodules))
    return (
        listed.returncode == 0
        and all(
            f"{path}/".startswith(skipped) or linked_trees.is_second_tree(root / path, root)
            for path in os.fsdecode(listed.stdout).split("\0")[:-1]
        )
        and all(
            (root / path).is_dir() and _is_unchanged(folder, root / path, [])
            for path, folder in submodules.items()
        )
    )
