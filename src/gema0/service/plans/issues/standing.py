"""Where a project's labels stand, for the digest."""

import time

from sqlalchemy import Connection

from gema0.core.frozen import Frozen
from gema0.core.text import counted, format_duration
from gema0.store import backlog


class IssueProblem(Frozen):
    number: int
    title: str
    url: str
    is_taken: bool
    problem: str

    @property
    def line(self) -> str:
        return f'#{self.number} "{self.title}"{"" if self.is_taken else " is not taken"}: {self.problem}'


class LabelStanding(Frozen):
    id: str
    name: str
    is_followed: bool
    daily_runs: int | None
    daily_cost: float | None
    # In the last 24 hours.
    runs: int
    cost_usd: float
    limit_reached: str | None
    synced_at: float | None  # When a server last asked the forge.
    error: str | None
    problems: list[IssueProblem]

    @property
    def line(self) -> str:
        runs = (
            f"{self.runs} of {counted(self.daily_runs, 'run')}"
            if self.daily_runs
            else counted(self.runs, "run")
        )
        cost = f" and ${self.cost_usd:.2f}" if self.cost_usd or self.daily_cost else ""
        cost += f" of ${self.daily_cost:.2f}" if self.daily_cost else ""
        looked = (
            f"Its issues were read {format_duration(round(time.time() - self.synced_at))} ago."
            if self.synced_at
            else "Its runs start once `gema0 serve` runs."
        )
        return f'Following "{self.name}": {runs}{cost} in the last 24 hours. {self.limit_reached or looked}'

    @property
    def has_failed(self) -> bool:
        return bool(self.error) or any(each.is_taken for each in self.problems)

    @property
    def troubles(self) -> list[str]:
        failed = [f'The label "{self.name}" could not be read: {self.error}'] if self.error else []
        return failed + [each.line for each in self.problems]


def of_project(tx: Connection, project_id: str) -> list[LabelStanding]:
    return [of_label(tx, label.id) for label in backlog.labels_of(tx, project_id)]


def of_label(tx: Connection, label_id: str) -> LabelStanding:
    day = backlog.day_of(tx, label_id)
    problems = [
        IssueProblem(
            **each.model_dump(include={"number", "title", "url", "problem"}), is_taken=each.state == "taken"
        )
        for each in backlog.issues_of(tx, label_id)
        if each.problem
    ]
    return LabelStanding(
        **day.label.model_dump(include=set(LabelStanding.model_fields)),
        runs=day.started,
        cost_usd=round(day.spent, 6),
        limit_reached=day.limit_reached,
        problems=problems,
    )
