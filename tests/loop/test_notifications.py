import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gema0.core.errors import InputError
from gema0.loop import notifier
from gema0.service.installation import open_installation
from tests.support.runs import run
from tests.support.scripts import FIX, report


@pytest.fixture
def webhook(monkeypatch):
    """A receiver that fails its first call."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if len(received) == 1 else 204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GEMA0_NOTIFY_WEBHOOK", f"http://127.0.0.1:{server.server_port}/hook")
        yield received
        server.shutdown()


async def test_a_webhook_is_called_until_it_has_taken_the_news(repo, webhook, monkeypatch):
    monkeypatch.setattr(notifier, "_FIRST_BACKOFF", 0)
    done = await run(repo, FIX)
    async with open_installation() as app:
        await notifier.send_due(app.runtime)
    assert [(call["id"], call["event"], call["run"]) for call in webhook] == [(1, "done", done.id)] * 2


async def test_a_command_gets_the_events_that_it_asked_for_as_data(repo, home, tmp_path):
    (home / "config.toml").write_text(f'[notify]\ncommand = "cat >> {tmp_path}/told"\non = ["blocked"]\n')
    await run(repo, FIX)
    await run(repo, report("blocked", blockers="Costs $(echo much)."))
    told = json.loads((tmp_path / "told").read_text())
    assert told["reason"] == "agent_blocked" and "Costs $(echo much)." in told["text"]


async def test_a_repository_cannot_set_the_command(repo):
    repo.commit({"gema0.toml": '[notify]\ncommand = "true"\n'})
    with pytest.raises(InputError, match="Move it to"):
        await run(repo, FIX)
