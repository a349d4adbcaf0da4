import asyncio

from gema0.agents.protocol import Activity
from gema0.core.masking import Masker
from gema0.service.accounts import login
from gema0.service.installation import open_installation
from gema0.service.sessions import sessions
from gema0.service.sessions.transcript import Transcript
from gema0.store import leases
from gema0.store import sessions as store
from gema0.workspace.cancelling import cancel_all


async def test_the_end_of_a_reply_does_not_overtake_a_batch_that_waits_for_the_database(monkeypatch):
    async with open_installation() as app:
        session = await sessions.create(app, await login.operator(app), sessions.SessionChange())
        lease = await app.db.write(leases.acquire, store.sessions.table, session.id)
        transcript, write = Transcript(app.db, lease, session, Masker([])), app.db.write
        is_waiting, delays = asyncio.Event(), [0.2]

        async def late_once(*arguments):
            is_waiting.set()
            await asyncio.sleep(delays.pop() if delays else 0)
            await write(*arguments)

        monkeypatch.setattr(app.db, "write", late_once)
        transcript.on_activity(Activity("text", "All of it."))
        streaming = asyncio.create_task(transcript.save())
        await is_waiting.wait()
        await cancel_all([streaming])
        transcript.end_speech()
        await transcript.save()
        stored = await app.db.read(store.messages.all)
    assert [(message.text, message.status) for message in stored] == [("All of it.", "done")]
