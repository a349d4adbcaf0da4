"""Says when each label is synced. A forge tells us nothing, so it is asked at intervals, and when a run has news."""

from contextlib import suppress

from sqlalchemy import Connection

from gema0.core.backlog import IssueLabel
from gema0.core.errors import NotFoundError
from gema0.service.installation import Installation
from gema0.service.plans.issues.sync import sync
from gema0.service.rules import Echo
from gema0.store import backlog, leases, plans, switches
from gema0.store.database import retrying_disconnects
from gema0.workspace import clock
from gema0.workspace.watch import woken


async def keep_synced(app: Installation, echo: Echo, only: str | None = None) -> None:
    """Syncs the labels until cancelled. For `only` one project, as `plan run` does, it starts no run."""
    last: dict[str, tuple[float, object]] = {}
    async with app.db.pubsub.subscribe(backlog.TOPIC, switches.TOPIC) as notified:
        while True:
            with retrying_disconnects(leases.SECONDS):
                is_on, poll = await app.runtime.autonomy_is_on(), app.settings.issue_poll
                for label in await app.db.read(backlog.active_labels, only):
                    news, (at, seen) = (is_on, await app.db.read(_news, label)), last.get(label.id, (0, None))
                    if news != seen or clock.now() >= at + poll:
                        with suppress(leases.HeldError, NotFoundError):
                            await sync(app, label, echo, may_start=only is None)
                        last[label.id] = clock.now(), news
            waits = (at + poll - clock.now() for at, _ in last.values())
            await woken(notified, min((wait for wait in waits if wait > 0), default=poll))


async def sync_now(app: Installation, project_id: str, echo: Echo) -> None:
    """Syncs a project's labels once. Where another process is at it, that may have missed the latest, so this waits."""
    async with app.db.pubsub.subscribe(backlog.TOPIC) as released:
        for label in await app.db.read(backlog.active_labels, project_id):
            while True:
                with suppress(leases.HeldError):
                    await sync(app, label, echo, may_start=False)
                    break
                await woken(released, 2)


def _news(tx: Connection, label: IssueLabel) -> object:
    """What changes whenever there may be something to do for the label, apart from what happens on the forge."""
    plan, taken = plans.read(tx, label.project_id), backlog.issues_of(tx, label.id)
    items = [item for issue in taken if (item := plan.items.get(issue.item_id or ""))]
    resting = [run for item in items if (run := plan.runs.get(item.run_id or "")) and not run.pending]
    waiting = [item.id for item in items if item.status == "todo"]
    return label.is_followed, label.daily_runs, label.daily_cost, label.address, resting, waiting
