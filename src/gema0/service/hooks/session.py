"""A session in one work tree: takes a baseline, or judges the agent's work against it."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gema0.core.errors import Gema0Error, InputError
from gema0.core.policy import Policy
from gema0.core.text import clip
from gema0.proof.steps.hygiene.screening import LARGEST_FILE
from gema0.service import rules
from gema0.service.config import REPO_CONFIG, Config
from gema0.service.hooks import baselines, quick, unverified
from gema0.service.hooks import state as states
from gema0.service.hooks.protocols import Answer, Event
from gema0.service.hooks.state import Baseline, Opening, SessionState
from gema0.service.hooks.unverified import UnverifiedWork
from gema0.service.installation import Installation
from gema0.service.runs.launch import snapshot_of_checkout
from gema0.workspace.files import paths_inside, write_atomic
from gema0.workspace.git import GitError
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.tree import Tree

_MOST_GOOD_TREES = 50
_NO_BASELINE = "Gema0 did not see this session start, so it has judged nothing. It will from here on."
_INHERITED = (
    "This checkout holds work that Gema0 has not verified, so the agent's next change is judged with it. "
    "If that work is to stay as it is, run `gema0 hook reset`."
)


@dataclass(frozen=True)
class Session:
    app: Installation
    private_git: PrivateGitDir
    folder: Path
    head: str
    now: Opening

    async def start(self, state: SessionState | None, event: Event) -> tuple[SessionState, Answer]:
        if state and not quick.may_take_baseline(state, event):
            return state, Answer()
        fresh = await self._fresh_state()
        if state and fresh.settled_tree == state.settled_tree:
            fresh = state._replace(is_index_settled=True, not_work=fresh.not_work, opening=self.now)
        notice = _INHERITED * (not state and fresh.settled_tree not in fresh.good_trees)
        if fresh.problem and not (state and state.problem == fresh.problem):
            notice = f"Gema0 cannot judge this session. {fresh.problem}"
        return quick.after(fresh, event), Answer(notice=notice)

    async def entered(self, opened: SessionState) -> SessionState:
        """The state for a work tree that the agent has moved into, under the rules that its turn began with."""
        not_work = sorted({*opened.not_work, *await self._huge_files(before=opened.opening.at)})
        turn = await baselines.Turn.since(self.private_git, opened.opening, self.now, self.head)
        baseline = await self._unverified.taken_out_of(
            await turn.first_baseline(await self._snapshot(not_work))
        )
        tree, opening = (
            await self.private_git.tree_of(baseline.commit),
            opened.opening._replace(branch=self.now.branch),
        )
        return SessionState(
            self._root,
            opening,
            baseline,
            opened.policy,
            opened.problem,
            not_work,
            [tree],
            "open",
            tree,
            False,
        )

    async def stop(self, state: SessionState | None) -> tuple[SessionState, Answer]:
        if state is None:
            return await self._fresh_state(), Answer(notice=_NO_BASELINE)
        tree = await self._snapshot(state.not_work)
        baseline = await self._caught_up(state.baseline, state.opening, tree)
        try:
            state, found = await self._judged(state, baseline, tree)
        except (Gema0Error, OSError) as error:
            # Said once for each state of the checkout, so that a question does not run the checks again.
            notice = f"Gema0 could not judge this work. {clip(str(error), 1500)}"
            state, found = state._replace(baseline=baseline), Answer(notice=notice, needs_attention=True)
            if state.policy:
                await self._unverified.add(baseline.commit, await self._commit(tree, baseline.commit))
        if found.refusal:
            return state._replace(turn="open", is_index_settled=False), found
        if state.policy is None:
            return await self._fresh_state(), found  # The agent may have been asked to write the rules.
        return quick.ended(state)._replace(opening=self.now, settled_tree=tree, is_index_settled=True), found

    async def _judged(
        self, state: SessionState, baseline: Baseline, tree: str
    ) -> tuple[SessionState, Answer]:
        """Judges the checkout. A refusal leaves the baseline as it is, to be caught up again at the next stop."""
        base, has_moved = baseline.commit, baseline != state.baseline
        if tree == state.settled_tree:
            return state._replace(baseline=baseline), Answer()
        from gema0.service.hooks import (  # The proof is slow to import, and a prompt needs none.
            judging,
            stops,
        )

        if tree == state.disputed_tree:
            return stops.ask_person(state._replace(baseline=baseline))
        if tree in state.good_trees and not has_moved and not baseline.sides:
            return await self._with_baseline(state, tree), Answer()
        if state.policy is None:
            raise InputError(state.problem)
        policy = Policy(**state.policy)
        judging_git = judging.with_packages(self.private_git, policy)
        work = await self._commit(tree, base)
        if baseline.sides and await judging.is_worse(self.app, judging_git, policy, work, baseline.sides):
            work = await self._commit(tree, base := baseline.sides[-1])
        elif tree == await self.private_git.tree_of(base):
            return await self._fresh_state(), Answer()
        judgement = await judging.judge(self.app, judging_git, policy, base, work, state.shown)
        state, found = stops.decide(state, tree, judgement)
        if judgement.verdict.status == "verified":
            await self._unverified.forget_what_is_in(work)
            return await (self._fresh_state() if has_moved else self._with_baseline(state, tree)), found
        if not (found.refusal or judgement.verdict.needs_only_approval):
            await self._unverified.add(base, work)
        return state if found.refusal else state._replace(baseline=baseline), found

    async def _caught_up(self, baseline: Baseline, opening: Opening, tree: str) -> Baseline:
        """Returns the baseline after the turn's switches and pulls. Commits on other branches stay unverified."""
        repo = self.private_git.repo
        if (opening.branch, opening.tips, baseline.head) == (self.now.branch, self.now.tips, self.head):
            return baseline
        turn = await baselines.Turn.since(self.private_git, opening, self.now, self.head)
        for start, tip in await turn.left_behind(await repo.checked_out_branches()):
            await self._unverified.add(start, tip, is_checked_out=False)
        moved = await turn.moved(baseline, tree)
        return baseline if moved == baseline else await self._unverified.taken_out_of(moved)

    async def _take_over_open_turns(self, tree: str) -> None:
        """Records as unverified what another session changed here in a turn that never came to a stop."""
        others = states.of_other_sessions(self.folder)
        for folder, other in others.items():
            mark, is_here = (
                folder / f"taken-{states.digest(self._root, str(other.opening.at))}",
                other.root == self._root,
            )
            # It may have made this work tree, and worked here unseen.
            is_parent = other.root in self.now.work_trees and self._root not in other.opening.work_trees
            if other.turn != "open" or not (is_here or is_parent) or mark.exists():
                continue
            with suppress(GitError):  # Its commits are gone.
                if is_here:
                    replace(self.private_git, path=folder / states.PRIVATE_GIT).objects.hand_to(
                        self.private_git.path
                    )
                    baseline = await self._caught_up(other.baseline, other.opening, tree)
                elif states.load(self.folder) or any(each.root == self._root for each in others.values()):
                    continue
                else:
                    turn = await baselines.Turn.since(self.private_git, other.opening, self.now, self.head)
                    baseline = await turn.first_baseline(tree)
                is_merge = await self.private_git.tree_of(baseline.commit) == tree and baseline.sides
                base = baseline.sides[-1] if is_merge else baseline.commit
                await self._unverified.add(base, await self._commit(tree, base))
            write_atomic(mark, "")

    async def _fresh_state(self) -> SessionState:
        """Returns a fresh state, whose baseline is the checkout without its unverified work."""
        app, private_git, repo = self.app, self.private_git, self.private_git.repo
        configuration, policy, problem = Config(), None, ""
        try:
            configuration = await rules.for_repository(app, repo)
        except InputError as error:
            problem = str(error)
        hidden = rules.hidden_folder(configuration, repo.root)
        not_work = [*paths_inside(repo.root, hidden, str(app.home.path)), *await self._huge_files()]
        tree = await self._snapshot(not_work)
        await self._take_over_open_turns(tree)
        baseline = await self._unverified.taken_out_of(await baselines.of_tree(private_git, tree, self.head))
        good = await private_git.tree_of(baseline.commit)
        try:
            if good != tree and any(
                Path(c.path).name == REPO_CONFIG for c in await private_git.changes(good, tree)
            ):
                configuration, problem = (
                    await rules.for_commit(app, private_git, baseline.commit, "the baseline"),
                    "",
                )
            if not problem:
                policy = (await policy_for(configuration, private_git, baseline.commit)).model_dump()
        except InputError as error:
            problem = str(error)
        return SessionState(self._root, self.now, baseline, policy, problem, not_work, [good], "ended", tree)

    @property
    def _root(self) -> str:
        return str(self.private_git.repo.root)

    @property
    def _unverified(self) -> UnverifiedWork:
        folder = unverified.folder_of(self.app.home.path, self.private_git.repo.git_dir)
        return UnverifiedWork(folder, self.private_git, f"{self._root} {self.now.branch}")

    async def _commit(self, tree: str, base: str) -> str:
        return await self.private_git.commit(tree, [base], "The agent's changes\n")

    async def _with_baseline(self, state: SessionState, tree: str) -> SessionState:
        """Makes this tree the baseline, so that a test which the agent has added or fixed is protected too."""
        return state._replace(
            baseline=await baselines.of_tree(self.private_git, tree, self.head),
            good_trees=[*state.good_trees, tree][-_MOST_GOOD_TREES:],
            shown=[],
        )

    async def _snapshot(self, not_work: list[str]) -> str:
        checkout = Tree(self.private_git, self.private_git.repo.root, "checkout")
        checkout.forget()  # Also the lock of a hook that was killed.
        return await snapshot_of_checkout(self.private_git, self.head, not_work)

    async def _huge_files(self, before: float = math.inf) -> list[str]:
        """Returns the huge untracked files, such as a data set, which would be copied for every session."""
        repo = self.private_git.repo
        untracked = await repo.git.fields("ls-files", "-z", "--others", "--exclude-standard")
        found = {path: (repo.root / path).lstat() for path in untracked}
        return [
            path for path, each in found.items() if each.st_size > LARGEST_FILE and each.st_mtime < before
        ]


async def policy_for(configuration: Config, private_git: PrivateGitDir, commit: str) -> Policy:
    if not (await rules.with_detected(configuration, private_git, commit)).checks:
        raise InputError('No check could be detected. Set checks = ["COMMAND"] in gema0.toml.')
    completed = await rules.completed(configuration, private_git, commit, lambda _: None)
    return completed.policy()
