"""Looking at the push queue of one notes folder, and holding it."""

from sqlalchemy import Connection

from gema0.core.frozen import Frozen
from gema0.core.phases import Reason
from gema0.core.push import Push
from gema0.service.installation import Installation
from gema0.service.supervisor.post import Post
from gema0.store import leases, pushes


class PushQueue(Frozen):
    paused: bool
    # What waits, in the order of delivery, and then the last few that have ended.
    items: list[Push]
    next: None = None


async def show(app: Installation, post: Post) -> PushQueue:
    return await app.db.read(
        lambda tx: PushQueue(paused=pushes.is_paused(tx, post.key), items=pushes.queue(tx, post.key))
    )


async def set_paused(app: Installation, post: Post, paused: bool) -> PushQueue:
    await app.db.write(pushes.set_paused, post.key, paused)
    return await show(app, post)


async def clear(app: Installation, post: Post) -> PushQueue:
    def cancel(tx: Connection) -> None:
        for push in pushes.clear(tx, post.key):
            # It would otherwise wait for the answer to an instruction that never arrives.
            if push.run_id:
                leases.request_stop(tx, push.run_id, (Reason.STOPPED, "Its push was cleared from the queue."))

    await app.db.write(cancel)
    return await show(app, post)
