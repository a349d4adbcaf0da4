"""Answers a hook that `quick.py` could not answer, in each work tree of its session."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gema0.service import rules
from gema0.service.hooks import quick, unverified
from gema0.service.hooks import state as states
from gema0.service.hooks.protocols import Answer, Event
from gema0.service.hooks.session import Session
from gema0.service.hooks.state import SessionState
from gema0.service.installation import Installation
from gema0.store import runs
from gema0.workspace import linked_trees, locks
from gema0.workspace.files import remove
from gema0.workspace.git import GitError
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository


async def answer(app: Installation, event: Event, folders: dict[Path, Path]) -> Answer:
    """Answers a hook's event. `folders` has the session's folder for each work tree to examine."""
    repo = await Repository.open(event.folder)
    # An agent in an editor works for a run without getting its variables.
    unfinished = await app.db.read(runs.unfinished)
    if any(
        run.pending and run.spec.executor.works_in_editor and Path(run.spec.repo) == repo.root
        for run in unfinished
    ):
        return Answer()
    known = states.siblings(first := next(iter(folders.values()))) | {first: states.load(first)}
    # The state by which to judge a work tree that the agent has entered in its turn.
    opened = next((s for s in known.values() if s and (event.kind == "stop" or s.turn == "open")), None)
    answers = {root: await _answer_in(app, event, repo, root, folders[root], opened) for root in folders}

    def joined(part: str) -> str:
        texts = {root: text for root, each in answers.items() if (text := getattr(each, part))}
        return "\n\n".join(
            text if root == repo.root else f"In {root}:\n{text}" for root, text in texts.items()
        )

    masker, refusal = await app.masker(), joined("refusal")
    for folder in (*states.siblings(first), first) if refusal else ():  # The turn goes on in all of them.
        if state := states.load(folder):
            states.save(folder, state._replace(turn="open"))
    needs_attention = any(each.needs_attention for each in answers.values())
    return Answer(masker.mask(refusal), masker.mask(joined("notice")), needs_attention)


async def reset(app: Installation, path: Path | None) -> None:
    """Forgets the repository's sessions and unverified work, so the next prompt takes each checkout as it is."""
    repo = await rules.open_repository(app, path)
    roots = set(map(str, (repo.root, *linked_trees.all_of(repo.git_dir))))
    for folder in states.sessions_folder(app.home.path).glob("*"):
        if (state := states.load(folder)) and state.root in roots:
            await asyncio.to_thread(remove, folder)
    await asyncio.to_thread(remove, unverified.folder_of(app.home.path, repo.git_dir))


async def _answer_in(
    app: Installation,
    event: Event,
    project: Repository,
    root: Path,
    folder: Path,
    opened: SessionState | None,
) -> Answer:
    start = root / project.start
    repo = project if root == project.root else await Repository.open(start if start.is_dir() else root)
    head = await repo.commit("HEAD")
    async with locks.holding([folder / "lock"]):
        if (state := states.load(folder)) is None:
            await asyncio.to_thread(_forget_old_sessions, folder.parent)
        else:
            states.save(folder, state._replace(is_index_settled=False))
        private_git = await PrivateGitDir.open(repo, folder / states.PRIVATE_GIT, is_apart=True)
        session = Session(app, private_git, folder, head, await asyncio.to_thread(quick.opening_of, root))
        if state is None:
            await _share_untracked_files(private_git, folder)
        if state is None and opened:
            state = await session.entered(opened)
        state, found = await (session.stop(state) if event.kind == "stop" else session.start(state, event))
        states.save(folder, state)
    return found


async def _share_untracked_files(private_git: PrivateGitDir, folder: Path) -> None:
    """Reuses the last session's copies of untracked files, so that each session need not store its own."""
    others = states.of_other_sessions(folder).items()
    earlier = [
        (state.opening.at, each, state) for each, state in others if Path(state.root) == private_git.repo.root
    ]
    for _, each, state in sorted(earlier)[-1:]:
        last = replace(private_git, path=each / states.PRIVATE_GIT)
        with suppress(GitError):
            last.objects.lend(await last.new_objects(state.baseline.commit), private_git.path)


def _forget_old_sessions(sessions: Path) -> None:
    for folder in sessions.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > states.KEPT_SECONDS:
                remove(folder)
