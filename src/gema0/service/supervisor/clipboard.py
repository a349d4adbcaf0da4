"""The opt-in clipboard bridge: copied text becomes an event and, if asked, a version of a note."""

import time
from dataclasses import dataclass

from gema0.agents.desktop.orders import ordered
from gema0.agents.desktop.typist import Order
from gema0.core.errors import Gema0Error, InputError
from gema0.core.masking import Masker
from gema0.core.news import News
from gema0.core.text import did_you_mean, printable
from gema0.service.console import saved_notes
from gema0.service.installation import Installation
from gema0.service.supervisor.post import Post
from gema0.store import events
from gema0.workspace.environment import secret_values


@dataclass(frozen=True)
class Bridge:
    project: str
    note: str | None = None

    def post_in(self, posts: list[Post]) -> Post:
        if self.note:
            saved_notes.file_name(self.note)
        for post in posts:
            if self.project in (post.name, post.project_id):
                return post
        nearest = did_you_mean(self.project, [post.name for post in posts])
        raise InputError(f'--clipboard names "{self.project}", which is no project that is served.{nearest}')


async def relay(app: Installation, bridge: Bridge, post: Post) -> None:
    masker = Masker(secret_values())
    async with ordered(Order(task="clipboard")) as answers:
        async for answer in answers:
            if "error" in answer:
                raise Gema0Error(f"The clipboard cannot be watched. {answer['error']}")
            text = masker.mask(printable(answer["copied"]))
            news = News(at=time.time(), kind="clipboard", project_id=post.project_id, data={"text": text})
            await app.db.write(events.append, news)
            if bridge.note:
                await saved_notes.save(app, post, bridge.note, text, "clipboard")
