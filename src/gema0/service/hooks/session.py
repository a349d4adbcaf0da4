"""Answers a hook whose checkout has changed: takes a baseline, or judges the agent's work against it."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import Gema0Error, InputError
from gema0.core.policy import Policy
from gema0.core.text import clip
from gema0.proof.hygiene.screening import LARGEST_FILE
from gema0.service import rules
from gema0.service.config import Config
from gema0.service.hooks import baselines, judging, quick, stops
from gema0.service.hooks import state as states
from gema0.service.hooks.protocols import Answer, Event
from gema0.service.hooks.state import SessionState
from gema0.service.installation import Installation
from gema0.service.runs.launch import snapshot_of_checkout
from gema0.store import runs
from gema0.workspace import locks
from gema0.workspace.files import paths_inside, remove
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree

_KEPT_SECONDS = 14 * 86400
_MOST_GOOD_TREES = 50
_NO_BASELINE = "Gema0 did not see this session start, so it has judged nothing. It will from here on."


async def answer(app: Installation, event: Event, folder: Path) -> Answer:
    repo = await Repository.open(event.folder)
    # An agent in an editor works for a run without getting its variables.
    unfinished = await app.db.read(runs.unfinished)
    if any(
        run.pending and run.spec.executor.works_in_editor and Path(run.spec.repo) == repo.root
        for run in unfinished
    ):
        return Answer()
    head = await repo.commit("HEAD")
    async with locks.holding([folder / "lock"]):
        if (state := states.load(folder)) is None:
            await asyncio.to_thread(_forget_old_sessions, folder.parent)
        else:
            states.save(folder, state._replace(is_index_settled=False))
        private_git = await PrivateGitDir.open(repo, folder / states.PRIVATE_GIT, is_apart=True)
        session = _Session(app, private_git, head)
        state, found = await (session.stop(state) if event.kind == "stop" else session.start(state, event))
        states.save(folder, state)
    masker = await app.masker()
    return found._replace(refusal=masker.mask(found.refusal), notice=masker.mask(found.notice))


@dataclass(frozen=True)
class _Session:
    app: Installation
    private_git: PrivateGitDir
    head: str

    async def start(self, state: SessionState | None, event: Event) -> tuple[SessionState, Answer]:
        if state and not quick.may_take_baseline(state, event):
            return state, Answer()
        fresh = await self._noted()
        if state and fresh.settled_tree == state.settled_tree:
            fresh = state._replace(is_index_settled=True, not_work=fresh.not_work)
        is_news = fresh.problem and not (state and state.problem == fresh.problem)
        return quick.after(fresh, event), Answer(
            notice=f"Gema0 cannot judge this session. {fresh.problem}" if is_news else ""
        )

    async def stop(self, state: SessionState | None) -> tuple[SessionState, Answer]:
        if state is None:
            return await self._noted(), Answer(notice=_NO_BASELINE)
        tree = await self._snapshot(state.not_work)
        try:
            state, found = await self._judged(state, tree)
        except (Gema0Error, OSError) as error:
            # Said once for each state of the checkout, so that a question does not run the checks again.
            notice = f"Gema0 could not judge this work. {clip(str(error), 1500)}"
            found = Answer(notice=notice, needs_attention=True)
        if found.refusal:
            return state._replace(turn="open", is_index_settled=False), found
        if state.policy is None:
            return await self._noted(), found  # The agent may have been asked to write the rules.
        return quick.ended(state)._replace(settled_tree=tree, is_index_settled=True), found

    async def _judged(self, state: SessionState, tree: str) -> tuple[SessionState, Answer]:
        private_git, base = self.private_git, state.baseline.commit
        if tree == state.settled_tree:
            return state, Answer()
        if tree == state.disputed_tree:
            return stops.ask_person(state)
        brought = await baselines.moved(private_git, state.baseline, self.head, tree)
        if tree == brought:
            return await self._noted(), Answer()
        if tree in state.good_trees and not brought:
            return await self._from(state, tree), Answer()
        if state.policy is None:
            raise InputError(state.problem)
        if brought:
            base = await private_git.commit(brought, [self.head], "Before the agent's changes\n")
        work = await private_git.commit(tree, [base], "The agent's changes\n")
        judgement = await judging.judge(
            self.app, private_git, Policy(**state.policy), base, work, state.shown
        )
        state, found = stops.decide(state, tree, judgement)
        if judgement.verdict.status == "verified":
            state = await (self._noted() if brought else self._from(state, tree))
        return state, found

    async def _noted(self) -> SessionState:
        """A new baseline, with the rules that the checkout has now."""
        app, private_git, repo = self.app, self.private_git, self.private_git.repo
        wanted, policy, problem = Config(), None, ""
        try:
            wanted = await rules.for_repository(app, repo)
        except InputError as error:
            problem = str(error)
        hidden = str(rules.hidden_folder(wanted, repo)) if wanted.hidden else None
        not_work = [*paths_inside(repo.root, hidden, str(app.home.path)), *await self._huge_files()]
        tree = await self._snapshot(not_work)
        baseline = await baselines.of_tree(private_git, tree, self.head)
        try:
            if not problem:
                policy = (await policy_for(wanted, private_git, baseline.commit)).model_dump()
        except InputError as error:
            problem = str(error)
        return SessionState(baseline, policy, problem, not_work, [tree], "ended", tree)

    async def _from(self, state: SessionState, tree: str) -> SessionState:
        """Later work is judged from here, so a test that the agent has added or fixed is protected too."""
        return state._replace(
            baseline=await baselines.of_tree(self.private_git, tree, self.head),
            good_trees=[*state.good_trees, tree][-_MOST_GOOD_TREES:],
            shown=[],
        )

    async def _snapshot(self, not_work: list[str]) -> str:
        checkout = Tree(self.private_git, self.private_git.repo.root, "checkout")
        checkout.forget()  # Also the lock of a hook that was killed.
        return await snapshot_of_checkout(self.private_git, self.head, not_work)

    async def _huge_files(self) -> list[str]:
        """A data set that lies about untracked would be copied for every session."""
        repo = self.private_git.repo
        untracked = await repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
        return [path for path in untracked if (repo.root / path).lstat().st_size > LARGEST_FILE]


async def policy_for(wanted: Config, private_git: PrivateGitDir, commit: str) -> Policy:
    if not (await rules.with_detected(wanted, private_git, commit)).checks:
        raise InputError('No check could be detected. Set checks = ["COMMAND"] in gema0.toml.')
    completed = await rules.completed(wanted, private_git, commit, lambda _: None)
    return completed.policy().replace(tolerate_failing=True)


def _forget_old_sessions(sessions: Path) -> None:
    for folder in sessions.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                remove(folder)
