"""What is stored of the lists and the issues that a plan takes in, and the daily limits of a followed label."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from gema0.core.fields import Record
from gema0.core.frozen import Frozen
from gema0.core.run import RunState
from gema0.core.text import counted

DAY = 86_400


class ImportedTask(Record):
    """A task that a list has brought. It outlives its item, so one that a person removed is not new again."""

    project_id: str
    source: str  # The list's path in the workspace, or "" if it has none.
    heading: str
    name: str
    item_id: str | None
    # As the list last had them, so that only a change of the list overrules what a person did to the item.
    text_digest: str = ""
    state: str = ""
    awaited: list[str] = []

    @property
    def folder(self) -> str:
        """Tells features apart, since spec-kit and Kiro keep a list for each in a folder of its own."""
        return self.source.rpartition("/")[0]


class Charge(Frozen):
    """A run that a followed label started or resumed. What the run costs from then on counts for a day."""

    run_id: str
    at: float
    cost_before: float | None = None  # None for a start.


class IssueLabel(Record):
    project_id: str
    name: str
    repo_path: str | None = None
    address: str = ""  # The host and path on the forge. A login is used for no other.
    user_id: str | None = None  # On whose rights its issues are run.
    # It was imported in the terminal, so that user's own login serves where the project has no token.
    by_operator: bool = False
    item_fields: dict[str, Any] = {}  # What each of its items is given, such as an agent.
    is_followed: bool = False
    daily_runs: int | None = None
    daily_cost: float | None = None
    charges: list[Charge] = []
    synced_at: float | None = None
    error: str | None = None

    @property
    def is_stopped(self) -> bool:
        """True from a person's stop of the following until the next import. Only following sets limits."""
        return not self.is_followed and bool(self.daily_runs or self.daily_cost)


class LabelledIssue(Record):
    label_id: str
    number: int
    url: str
    title: str
    # A `withdrawn` issue was taken, and has since been closed or has lost the label.
    state: Literal["refused", "taken", "withdrawn"] = "refused"
    item_id: str | None = None
    # The issue's time of change when it was last judged, that of the label which counts, and the text that was taken.
    judged: str = ""
    labelled_at: float = 0
    text_digest: str = ""
    commented: str = ""  # The marker of Gema0's last comment on it.
    superseded: int | None = None  # The pull request of an earlier run, until it has been closed.
    problem: str | None = None  # Why it is refused, or what failed last.


@dataclass(frozen=True)
class Day:
    """What a followed label has used in the last 24 hours."""

    label: IssueLabel
    runs: Mapping[str, RunState]
    now: float

    @property
    def charges(self) -> list[Charge]:
        return [each for each in self.label.charges if each.at > self.now - DAY or self._is_open(each.run_id)]

    @property
    def started(self) -> int:
        return sum(each.cost_before is None and each.at > self.now - DAY for each in self.charges)

    @property
    def spent(self) -> float:
        return sum(_cost(run) - before for run, before in self._charged)

    @property
    def reserved(self) -> float:
        """What the runs at work may yet spend."""
        open_runs = (run for run, _ in self._charged if self._is_open(run.id))
        return sum(max(0, (run.limits.max_cost or 0) - _cost(run)) for run in open_runs)

    @property
    def limit_reached(self) -> str | None:
        if self.label.daily_runs and self.started >= self.label.daily_runs:
            return f"It has started its {counted(self.label.daily_runs, 'run')} for these 24 hours."
        return self.cost_limit_reached

    @property
    def cost_limit_reached(self) -> str | None:
        if (limit := self.label.daily_cost) is None:
            return None
        unpriced = (run for run, _ in self._charged if run.iteration and run.usage.cost_usd is None)
        if not self.label.daily_runs and (run := next(unpriced, None)):
            return f"{run.spec.executor.name} reported no price, so a limit of cost cannot hold. Add one of runs."
        return (
            f"It has spent ${self.spent:.2f} of its ${limit:.2f} for these 24 hours."
            if self.spent >= limit
            else None
        )

    def share(self, wanted: float | None) -> float | None:
        """What one more run may spend of the daily cost: 0 if it must wait, and None for no such limit."""
        if (limit := self.label.daily_cost) is None:
            return None
        left, wanted = round(limit - self.spent - self.reserved, 6), min(wanted or limit, limit)
        # What others have reserved mostly comes back, so a run waits for that and is not cut short.
        must_wait = self.cost_limit_reached or (self.reserved and left < wanted)
        return 0 if must_wait else max(0, min(left, wanted))

    @property
    def _charged(self) -> list[tuple[RunState, float]]:
        before = {each.run_id: each.cost_before or 0 for each in reversed(self.charges)}
        return [(self.runs[key], cost) for key, cost in before.items() if key in self.runs]

    def _is_open(self, run_id: str) -> bool:
        return (run := self.runs.get(run_id)) is not None and bool(run.pending or run.is_paused)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _cost(run: RunState) -> float:
    return run.usage.cost_usd or 0
