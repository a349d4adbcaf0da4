"""Lands finished runs by their `[auto_land]`, through the ordinary accept or pull request. Safe to repeat."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.accounts import AuditEntry
from gema0.core.auto_land import WENT_OUT, Condition, Hold, Status
from gema0.core.auto_land_conditions import Extent, held_back
from gema0.core.errors import ConflictError, NotProvenError
from gema0.core.run import Run, RunState
from gema0.core.text import listed, one_line
from gema0.loop import commit_messages, notifier, pauses, progress
from gema0.proof.change.extent import extent_of
from gema0.service import managed, rules
from gema0.service.forges import logins
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import Installation
from gema0.service.landing import accept, pull_requests, targets, turn_to_land
from gema0.service.landing.landing import AcceptOptions, Candidate, Step, Work
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.landing.turn_to_land import Turn
from gema0.service.rules import Echo
from gema0.service.runs import launch, reverts, status
from gema0.service.scheduler import background
from gema0.store import auto_landings, backlog, events, outbox, plan_runs, runs
from gema0.store.accounts import audit
from gema0.store.auto_landings import Waiting
from gema0.store.database import DatabaseUnavailableError
from gema0.workspace import history, landing_journal, locks
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git
from gema0.workspace.watch import woken


class _HeldBackError(Exception):
    def __init__(self, *holds: Hold) -> None:
        self.holds = holds


class _NotNowError(Exception):
    """The run or its plan has gone on meanwhile."""


async def after(app: Installation, run: Run, echo: Echo) -> Run:
    """Lands a run that the user's own command has driven, or the winner of its race. Returns the run as it is then."""
    spec = (await app.db.read(runs.get, run.id)).spec
    if spec.auto_land is None:
        return run
    await land(app, [spec.id, *spec.rivals], echo, as_user=True)
    await notifier.send_due(app.runtime)
    return await status.get_run(app, run.id)


async def keep_landing(app: Installation, echo: Echo, *, takes_remote_work: bool = True) -> None:
    """Makes each landing that no command and no running plan makes, until cancelled."""
    patience = app.settings.lease_seconds

    def unattended(tx: Connection) -> list[str]:
        found = []
        for landing in auto_landings.waiting(tx):
            run = runs.get(tx, landing.run_id)
            # The command that finished it goes first, since it has the user's login.
            last = max(each.clock for each in runs.by_id(tx, [run.id, *run.spec.rivals]).values())
            is_left = landing.was_queued or time.time() > last + patience
            is_remote_work = takes_remote_work and Path(run.spec.repo).is_dir()
            is_here = is_remote_work if run.spec.origin else app.home.label in run.spec.needs
            if (is_here or not app.db.is_shared) and is_left and not turn_to_land.is_in_running_plan(tx, run):
                found.append(run.id)
        return found

    topics = auto_landings.TOPIC, events.RUN_STATE, plan_runs.TOPIC
    async with app.db.pubsub.subscribe(*topics) as notified:
        while True:
            await land(app, await app.db.read(unattended), echo, as_user=False)
            await woken(notified, patience / 3)


async def land(app: Installation, run_ids: Sequence[str], echo: Echo, *, as_user: bool) -> None:
    """Makes the landings of these runs that are due, oldest first. Only `as_user` may a forge see the user's login."""
    for landing in await app.db.read(turn_to_land.due, run_ids):
        run = await app.db.read(runs.get, landing.run_id)
        try:
            repo = await managed.open_repository(app, Path(run.spec.repo))
            async with locks.holding([repo.git_dir / "gema0-auto-landing.lock"]):
                with suppress(_NotNowError):
                    await _Landing(app, run, landing, repo, echo, as_user).make()
        except DatabaseUnavailableError:
            raise
        except Exception as error:  # Trying again unasked could run the checks for ever.
            await app.db.write(_record_end, run, landing, "held_back", await _holds_of(app, run, error))


async def _holds_of(app: Installation, run: RunState, error: Exception) -> tuple[Hold, ...]:
    if isinstance(error, _HeldBackError):
        return error.holds
    is_request = run.spec.auto_land and run.spec.auto_land.to == "pull_request"
    text = one_line(await app.mask(background.described(error)), 600)
    return (Hold(condition="pull_request" if is_request else "merge", text=text),)


def _record_end(
    tx: Connection, run: RunState, landing: Waiting, outcome: Status, holds: tuple[Hold, ...]
) -> None:
    """Ends a landing. Only now is the person told that the run is done, so that they hear of it once and rightly."""
    spec = run.spec
    if not auto_landings.end(tx, landing, outcome, holds):
        return
    if outcome in WENT_OUT and spec.auto_land:
        action = "run.accepted" if outcome == "landed" else "run.published"
        about = {"id": spec.id, "goal": one_line(spec.goal), "rule": spec.auto_land.described}
        audit.add(tx, AuditEntry(user="Gema0", action=action, project_id=spec.project_id, data=about))
    if ended := auto_landings.of(tx, runs.get(tx, run.id)):
        events.append(tx, launch.notice(spec, ended.sentence))
        outbox.add(tx, spec.notify, progress.notification(run, ended))


def _hold(condition: Condition, text: str) -> _HeldBackError:
    return _HeldBackError(Hold(condition=condition, text=text))


@dataclass(frozen=True)
class _Landing:
    app: Installation
    run: RunState
    record: Waiting
    repo: Repository
    echo: Echo
    as_user: bool

    async def make(self) -> None:
        try:
            await self._end(await self._made())
        except (_NotNowError, DatabaseUnavailableError):
            raise
        except Exception as error:
            # A fault may come after the branch has moved. This is recorded before the next holder of the lock looks.
            if gone_out := await self._recovered():
                await self._end(gone_out)
            else:
                await self._end("held_back", await _holds_of(self.app, self.run, error))

    async def _made(self) -> Status:
        app, run, turn = self.app, self.run, await self._turn()
        assert run.spec.auto_land
        if gone_out := await self._recovered():
            if gone_out == "landed":  # This only removes its tree and its rivals.
                await accept.accept(app, run.id, AcceptOptions(into=await self._target(turn)))
            return gone_out
        if into := (await app.db.read(runs.outcome_of, run.id)).accepted_into:
            raise _hold("target", f"A person accepted it into {into} first.")
        if holds := held_back(run, Extent(), turn.circumstances):
            raise _HeldBackError(*holds)
        await accept.proven_repository(app, run)
        if run.spec.auto_land.to == "pull_request":
            return await self._publish(turn)
        into = await self._target(turn)
        await self._refuse_unmet([await self._rules_for(into)])
        if run.spec.auto_land.to == "nowhere":
            return "would_land"
        if (current := await self.repo.current_branch()) != into:
            raise _hold(
                "checkout", f"Your checkout is on {current or 'no branch'}, and the work is for {into}."
            )

        async def approve(candidates: list[Candidate]) -> None:
            await self._refuse_unmet([await self._rules_for(into, candidates[0].ours)])
            await app.db.write(auto_landings.begin, self.record)

        self.echo(f"{run.id} meets [auto_land]. Landing it on {into}.")
        watched = (*turn.plan_checks, *await self._checks_at(f"refs/heads/{into}"))
        options = AcceptOptions(into=into, head=run.head)
        landed = await accept.accept(app, run.id, options, self.echo, watched=watched, approve=approve)
        if landed.how == "already":
            raise _hold("target", f"{into} had this work already.")
        for warning in landed.warnings:
            self.echo(warning)
        return "landed"

    async def _publish(self, turn: Turn) -> Status:
        app, run, repo = self.app, self.run, self.repo
        await self._refuse_unmet([])  # Before the forge is asked anything.
        if label := await app.db.read(backlog.label_of_run, run.id):
            remotes = await Remotes.for_label(app, repo, label)
        elif self.as_user and not app.settings.is_managed:
            remotes = await Remotes.of(repo, logins.Login())
        else:
            remotes = await Remotes.of(repo, await logins.of_project(app, run.spec.project_id))
        login, branch = remotes.login, pull_requests.without_remote(turn.branch)

        async def approved(work: Work) -> Work:
            name = f"{remotes.target}/{branch or 'HEAD'}"
            if (tip := await remotes.target_tip(branch)) is None:
                raise ConflictError(f"The work is for {name}, which does not exist.")
            tips, local = [(name, tip)], await repo.find(f"refs/heads/{branch}")
            if branch and local and await repo.contains(local, turn.start):
                tips.append((branch, local))
            await self._refuse_unmet(tips)
            work = replace(work, start_branch=turn.branch)
            if turn.start != run.spec.start and not await repo.contains(tip, work.start):
                work = await self._moved(work, name, tip, (*turn.plan_checks, *await self._checks_at(tip)))
                await self._refuse_unmet(tips)
            await app.db.write(auto_landings.begin, self.record)
            return work

        self.echo(f"{run.id} meets [auto_land]. Opening its pull request.")
        options = pull_requests.PullRequestOptions()
        await pull_requests.open_for_run(app, run.id, options, login, self.echo, prepare=approved)
        return "published"

    async def _moved(self, work: Work, name: str, tip: str, watched: Sequence[str]) -> Work:
        """Returns a plan item's own change on the target, proven there. Other items' work is under the run's."""
        run = self.run
        async with scratch_git(self.app.home, self.repo) as private_git:
            merge = await history.changes_onto(
                private_git, tip, work.start, work.head, rules_of=tip, edits_may_touch=True
            )
            if merge.conflicts:
                raise ConflictError(f"Its own change conflicts with {name} in {listed(merge.conflicts)}.")
            if merge.tree == await private_git.tree_of(tip):
                raise ConflictError(f"{name} has this work already.")
            head = await private_git.commit(merge.tree, [tip], message := work.steps[-1].message)
            proof = MergeProof(self.app, private_git, run, run.spec.policy.checks, watched, self.echo)
            if verdict := await proof.objection(tip, head):
                raise NotProvenError(
                    f"Its own change is not proven on {name}. Gema0 finds: {verdict.headline}"
                )
        return replace(work, base=tip, start=tip, head=head, steps=[Step(head, message)], squash=True)

    async def _turn(self) -> Turn:
        def read(tx: Connection) -> Turn | None:
            is_same = any(
                each.number == self.record.number for each in auto_landings.waiting(tx, self.run.id)
            )
            return turn_to_land.of(tx, self.run) if is_same else None

        if (turn := await self.app.db.read(read)) is None:
            raise _NotNowError
        return turn

    async def _target(self, turn: Turn) -> str:
        for name in (turn.branch, pull_requests.without_remote(turn.branch)):
            if name and await self.repo.find(ref := f"refs/heads/{name}"):
                if ref in await self.repo.branches_of_runs():
                    raise _hold("target", f"It began on {name}, which holds a run's or a plan's work.")
                return name
        raise _hold(
            "target", f"It began on {turn.branch or 'a detached HEAD'}, which is none of your branches."
        )

    async def _rules_for(self, into: str, tip: str | None = None) -> tuple[str, str]:
        """Returns the name and the commit whose rule counts. A branch that only lacks a pull has its upstream's."""
        repo, spec, tip = self.repo, self.run.spec, tip or await self.repo.commit(f"refs/heads/{into}")
        upstream = await repo.upstream_of(into) if spec.is_base_fetched else None
        if upstream and (newer := await repo.find(upstream)) and await repo.contains(newer, tip):
            return upstream.removeprefix("refs/remotes/"), newer
        return into, tip

    async def _checks_at(self, revision: str) -> tuple[str, ...]:
        async with scratch_git(self.app.home, self.repo) as private_git:
            commit = await self.repo.commit(revision)
            return (await rules.committed(private_git, commit, self.run.spec.policy.workdir)).checks

    async def _refuse_unmet(self, tips: Sequence[tuple[str, str]]) -> None:
        """Raises unless every condition holds now. `tips` are the names and commits of the targets."""
        app, spec = self.app, self.run.spec
        async with scratch_git(app.home, self.repo) as private_git:
            extent = await extent_of(private_git, spec.start, self.run.head)
            found = [await targets.at(private_git, name, tip, spec, extent.paths) for name, tip in tips]
        await reverts.refresh(app, await app.db.read(turn_to_land.built_on, self.run))
        turn = await self._turn()
        pause = (
            await pauses.autonomy_off(app.runtime)
            or pauses.block_file_of(spec)
            or pauses.block_file(filter(None, [turn.workspace]))
        )
        now = replace(turn.circumstances, targets=found, pause=pause)
        if holds := held_back(self.run, extent, now):
            raise _HeldBackError(*holds)

    async def _recovered(self) -> Status | None:
        """Returns how the work has gone out if an earlier try got that far, even if it has been reverted since."""
        app, run = self.app, self.run
        if not any(each.has_begun for each in await app.db.read(auto_landings.waiting, run.id)):
            return None
        if run.spec.auto_land and run.spec.auto_land.to == "pull_request":
            request = (await app.db.read(runs.outcome_of, run.id)).pull_request
            return "published" if request and request.head == run.head else None
        async with locks.holding([landing_journal.lock_of(self.repo)]):
            await asyncio.to_thread(landing_journal.recover, app.home, self.repo)
        into = await self._target(turn := await self._turn())
        tip = await self.repo.commit(f"refs/heads/{into}")
        if not await commit_messages.commit_naming(self.repo.git, run.id, f"{turn.start}..{tip}"):
            return None
        await app.db.write(runs.mark_accepted, run.id, into, tip)
        return "landed"

    async def _end(self, outcome: Status, holds: tuple[Hold, ...] = ()) -> None:
        await self.app.db.write(_record_end, self.run, self.record, outcome, holds)
        if holds:
            self.echo(f"{self.run.id} is held back. {holds[0].text}")
