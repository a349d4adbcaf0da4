"""The bus as a team has it: a git host behind SSH, whose webhooks take the place of polling."""

import shlex
import sys

from tests.support.bus import Bus, syncing_buses
from tests.support.checkout import Checkout
from tests.support.git_servers import keygen, ssh_server
from tests.support.plans import agent
from tests.support.ports import free_port
from tests.support.server import running_server

# What a forge does after each push.
_HOOK = """\
import hmac, http.client, json, sys
from urllib.parse import urlsplit
for line in sys.stdin:
    body = json.dumps(dict(zip(("before", "after", "ref"), line.split()))).encode()
    headers = {{"X-Hub-Signature-256": "sha256=" + hmac.digest({secret!r}.encode(), body, "sha256").hex()}}
    for url in map(urlsplit, {urls!r}):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("POST", url.path, body, headers)
        connection.getresponse().read()
"""


async def test_a_task_goes_there_and_back_over_ssh_with_webhooks_and_no_polling(monkeypatch, tmp_path):
    monkeypatch.setenv("GEMA0_BUS_POLL", "3600")
    Checkout.create(tmp_path / "seed", {"first": "1"}).git("clone", "-q", "--bare", ".", tmp_path / "app.git")
    keygen(own_key := tmp_path / "id", "-t", "ed25519")
    async with running_server() as admin, syncing_buses(admin.app):
        project = await admin.post("projects", name="App")
        keys = [
            (await admin.post("ssh-keys", name="bus", agents=["a"]))["public_key"],
            (tmp_path / "id.pub").read_text(),
        ]
        with ssh_server(tmp_path / "sshd", "\n".join(keys), free_port()) as host:
            url = f"{host}{tmp_path}/app.git"
            secrets = await admin.post(f"projects/{project['id']}/buses", url=url, agent="a", check=True)
            bus = Bus(admin, Checkout(tmp_path / "app.git"), project, secrets)
            laptop = bus.laptop("laptop", agent())
            laptop.clone.git("remote", "set-url", "origin", url)
            ssh = ["ssh", "-F", "none", "-i", str(own_key), f"-oUserKnownHostsFile={tmp_path}/known_hosts"]
            laptop.clone.git(
                "config", "core.sshCommand", shlex.join([*ssh, "-oStrictHostKeyChecking=accept-new"])
            )
            async with bus.running(laptop, poll=3600, listen="0") as runners_url:
                code = _HOOK.format(
                    secret=secrets["webhook_secret"], urls=[admin.url + secrets["webhook_url"], runners_url]
                )
                hook = bus.remote.path / "hooks/post-receive"
                hook.parent.mkdir(exist_ok=True)
                (draft := hook.with_name("draft")).write_text(
                    f"#!/bin/sh\nexec {shlex.join([sys.executable, '-c', code])}\n"
                )
                draft.chmod(0o755)
                draft.rename(hook)
                task = await bus.until(await bus.add("notes"), "done")
        assert "notes" in bus.remote.files(task["progress"]["branch"])
        assert (await admin.get(f"tasks/{task['id']}/receipt"))["problem"] is None
