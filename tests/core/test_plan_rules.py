"""Whatever people, agents and crashes do to a plan, in any order, its promises hold.

The machine plays the world around the plan's rules: the runs, the integration branch and the user's branch. It keeps
its own account of what was allowed and spent. `tests/service/plans/test_any_order.py` walks the real thing.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError
from gema0.core.phases import Phase
from gema0.core.plan import events
from gema0.core.plan.decide import decide
from gema0.core.plan.records import Attempt, IntegrationBranch, PlanRun
from gema0.core.plan.state import PlanState, RunFacts
from gema0.core.plan.steps import is_wait_over, next_steps
from gema0.core.plan.warnings import why_ignored
from gema0.core.project import PlanItem
from gema0.core.run import Action

NEEDS = {"a": [], "q": [], "c": ["q"], "d": ["a", "c"]}
OFF, QUESTION = Cause.of(CauseKind.KILL_SWITCH), Cause.of(CauseKind.AGENT_QUESTION, "Which?")
which = st.integers(0, 11)


class CrashError(Exception):
    pass


class AnyOrder(RuleBasedStateMachine):
    """A commit is named by the runs whose work it holds."""

    def __init__(self):
        super().__init__()
        items = {k: PlanItem(id=k, project_id="p", title=k, depends_on=after) for k, after in NEEDS.items()}
        self.plan, self.ids = PlanState(None, items, {}, {}), (f"{number:03}" for number in count())
        self.branch, self.main, self.left, self.holds, self.item_of = "", set(), set(), {}, {}
        self.brought_back = set()
        self.pause, self.limits, self.spent, self.seconds, self.is_stopped = None, (None, None), 0, 0, False

    def record(self, event):
        self.plan = decide(self.plan, event)
        self.stop_discarded()

    def stop_discarded(self):
        for run in self.plan.runs.values():
            if run.is_discarded and run.pending:
                self.block(run.id, Cause.of(CauseKind.STOPPED))

    def change(self, run_id, **changes):
        runs = self.plan.runs
        self.plan = replace(self.plan, runs={**runs, run_id: replace(runs[run_id], **changes)})

    def block(self, run_id, cause):
        self.change(run_id, phase=Phase.BLOCKED, pending=None, cause=cause)

    def set_going(self, run_id):
        self.change(run_id, phase=Phase.EXECUTING, pending=Action.TURN, cause=None)

    def a_run(self, place, fits):
        found = [run for run in self.plan.runs.values() if fits(run)]
        return found[place % len(found)] if found else None

    def is_gone(self, run_id):
        work = {key for chain in self.holds.values() if run_id in chain for key in chain}
        return any(self.plan.runs[key].is_discarded and key not in self.main for key in work)

    def continued(self):
        last = self.plan.run
        if last and last.status != "accepted":
            return last
        self.branch = ""
        branches = {"repo": IntegrationBranch(repo="repo", base="", tip="", rules={})}
        following = PlanRun(project_id="p", parallel=2) if self.plan.is_over else last
        return following.replace(id=next(self.ids), integration_branches=branches)

    # What a person does.

    @initialize(
        limits=st.sampled_from([(None, None), (7, None), (3, None), (None, 12)]),
        merges=st.lists(st.sampled_from(["clean", "clean", "conflict"]), max_size=6),
    )
    def start_with(self, limits, merges):
        self.start(limits)
        for how in merges:
            self.hold(3)
            self.turn(0, "done")
            self.cycle(how)

    @rule(limits=st.sampled_from([None, None, (2, None)]))
    def start(self, limits):
        if (last := self.plan.run) is None or last.status != "running":
            # Only a plan that was accepted with nothing left may forget its limits.
            is_left = any(item.status != "done" for key, item in self.plan.items.items() if key in self.left)
            self.limits = limits or (
                self.limits if is_left or (last and last.status == "ended") else (None, None)
            )
            given = dict(zip(("max_cost", "max_time"), limits, strict=True)) if limits else {}
            self.record(events.Started(self.continued().replace(**given), last))
            self.spent, self.seconds, self.is_stopped = 0, 0, False

    @rule()
    def stop(self):
        with suppress(ConflictError):
            self.record(events.Stopped())
            self.is_stopped = True

    @rule(is_on=st.booleans())
    def autonomy(self, is_on):
        self.pause = None if is_on else OFF

    @rule(place=which)
    def answer_or_follow_up(self, place):
        run = self.a_run(place, lambda run: not (run.pending or run.is_discarded or run.accepted_into))
        if run and not why_ignored(self.plan, run.id):
            self.set_going(run.id)

    @rule(place=which)
    def discard(self, place):
        if run := self.a_run(place, lambda run: not run.is_discarded):
            self.change(run.id, is_discarded=True)
            self.stop_discarded()

    @rule(place=which)
    def undo_discard(self, place):
        if run := self.a_run(place, lambda run: run.is_discarded):
            self.change(run.id, is_discarded=False)
            self.brought_back.add(run.id)

    @rule(key=st.sampled_from([*NEEDS]), status=st.sampled_from(["todo", "todo", "done", "blocked", None]))
    def reset_or_delete(self, key, status):
        if key in self.plan.items:
            before = self.plan
            with suppress(ConflictError):
                self.record(events.Marked(key, status) if status else events.Deleted(key))
            assert not (status == "blocked" and self.plan.discarded_since(before)), "Blocking loses work."

    @rule()
    def accept(self):
        if self.plan.run.status != "ended":
            return
        while self.plan.is_rebuilding:
            self.cycle("clean")
        if self.plan.landed:
            assert not [key for key in self.branch.split() if self.is_gone(key)], "Discarded work lands."
            assert {attempt.run_id for attempt in self.plan.landed} <= set(self.branch.split())
            self.record(events.Accepted(self.plan.landed, {"repo": "main"}))
            self.main |= {key for key, run in self.plan.runs.items() if run.accepted_into}
            self.left = {key for key, item in self.plan.items.items() if item.status != "done"}

    # What the machines do.

    @rule(place=which, outcome=st.sampled_from(["done", "done", "asks", "goes on"]))
    def turn(self, place, outcome):
        if (run := self.a_run(place, lambda run: run.pending)) is None:
            return
        if cause := self.plan.hold_on(run.id) or self.pause:
            self.block(run.id, cause)
            return
        item = self.plan.stored.get(self.item_of[run.id])
        assert item and item.run_id == run.id, "A turn is paid for a run that no item has."
        assert not self.is_gone(run.id), "A turn is paid for discarded work."
        for needed in (self.plan.stored[key] for key in item.depends_on):
            works = [k for k, of in self.item_of.items() if of == needed.id and not self.is_gone(k)]
            assert works or needed.status == "done", "A turn is paid for work that lacks its dependency."
        max_cost, max_time = self.limits
        assert self.spent < (max_cost or 999) and self.seconds < (max_time or 999), "A limit is lost."
        self.spent += 1
        self.change(run.id, cost=run.cost + 1, head=next(self.ids))
        if outcome == "done":
            self.change(run.id, phase=Phase.DONE, pending=None)
        elif outcome == "asks":
            self.block(run.id, QUESTION)

    @rule(cycles=st.integers(1, 6))
    def hold(self, cycles):
        for _ in range(cycles):
            self.cycle("clean")

    @rule(how=st.sampled_from(["conflict", "crash before the move", "crash after the move"]))
    def hold_with_trouble(self, how):
        with suppress(CrashError):
            self.cycle(how)

    @rule()
    def restart(self):
        """Only what is stored outlasts it."""
        plan = self.plan

        def reloaded(record):
            return type(record).model_validate_json(record.model_dump_json())

        attempts = {key: reloaded(plan.attempts[key]) for key in sorted(plan.attempts)}
        self.plan = PlanState(reloaded(plan.run), plan.stored, attempts, plan.runs)

    def cycle(self, how):
        if is_wait_over(self.plan, self.pause):
            assert not self.is_stopped, "A stopped plan goes on by itself."
            self.record(events.WentOn(self.continued(), self.plan.run))
        is_running = self.plan.run.status == "running"
        worked = 1 if is_running and any(run.pending for run in self.plan.runs.values()) else 0
        self.seconds += worked
        self.record(events.Observed(worked, self.pause))
        steps = next_steps(self.plan)
        if steps.rewind:
            numbers = frozenset(landing.number for _, landing in steps.rewind)
            self.record(events.Rewinding(numbers))
            self.move(steps.rewind[0][1].before["repo"], how)
            self.record(events.Rewound(numbers))
            return
        for key in steps.submit:
            self.set_going(key)
        for key, cause in steps.stop.items():
            self.block(key, cause)
        if steps.merge:
            self.merge(steps.merge, how)
        elif steps.start:
            assert not (self.pause or self.is_stopped)
            self.begin(steps.start[0].id, [])
        elif is_running and not steps.is_working:
            self.record(events.Ended())

    def merge(self, attempt, how):
        if how != "conflict":
            head, after = self.plan.head_to_merge(attempt), " ".join([self.branch, *attempt.run_ids])
            self.record(events.Merging(attempt.id, head, {"repo": self.branch}, {"repo": after}))
            self.move(after, how)
            self.record(events.Merged(attempt.id, head))
        elif self.plan.run.status == "running" and self.plan.is_current(attempt):
            self.begin(attempt.item_id, attempt.run_ids)
        else:
            self.record(events.LeftOut(attempt.id))

    def move(self, tip, how):
        self.branch = self.branch if how == "crash before the move" else tip
        if how.startswith("crash"):
            raise CrashError

    def begin(self, item_id, earlier):
        key = next(self.ids)
        self.holds[key], self.item_of[key] = [*earlier, key], item_id
        attempt = Attempt(
            id=key, plan_run_id=self.plan.run.id, item_id=item_id, run_id=key, earlier_runs=earlier
        )
        self.record(events.Began(attempt, RunFacts(key, "base", pending=Action.TURN)))
        assert key in self.plan.runs

    @invariant()
    def the_limits_stand(self):
        run = self.plan.run
        assert (run.max_cost, run.max_time) == self.limits
        assert (self.plan.spent, run.seconds) == (self.spent, self.seconds)

    @invariant()
    def whatever_waits_says_why(self):
        plan = self.plan
        for item in plan.items.values():
            assert bool(item.cause and item.cause.message) == (item.status in ("todo", "blocked"))
            if item.status == "running":
                assert plan.runs[item.run_id].pending or plan.run.status == "running" or plan.is_rebuilding
            if item.status == "done" and item.run_id:
                assert not self.is_gone(item.run_id)
                assert item.run_id in self.branch.split() or item.run_id in self.main

    @invariant()
    def only_an_items_run_asks_a_question(self):
        asking = {run.id for run in self.plan.runs.values() if run.cause == QUESTION and not run.is_discarded}
        assert asking - self.brought_back <= {item.run_id for item in self.plan.items.values()}

    def teardown(self):
        """Doing what each item says brings the plan to its end."""
        self.pause = None
        for _ in range(60):
            if self.plan.run is None or all(item.status == "done" for item in self.plan.items.values()):
                return
            for item in self.plan.items.values():
                remedies = item.cause.remedies if item.cause else ()
                if "reset_item" in remedies:
                    self.record(events.Marked(item.id, "todo"))
                elif "answer" in remedies or "resume" in remedies:
                    self.set_going(item.run_id)
                elif "run_plan" in remedies and not is_wait_over(self.plan, None):
                    self.start(None)
            self.hold(3)
            self.turn(0, "done")
        raise AssertionError(f"The plan is stuck: {self.plan.items}")


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=200, stateful_step_count=40)
