"""As much of GitHub's API as `gh pr list` and `gh pr create` use. The real gh reaches it through a socket file."""

import json
import socketserver
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.support.programs import require

_REPOSITORY = {
    "id": "R",
    "name": "app",
    "owner": {"login": "acme"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


@contextmanager
def github(folder, monkeypatch, *, loses_first_answer):
    """Yields the pull requests that were opened."""
    require("gh", "apt install gh")
    opened = []

    class Api(BaseHTTPRequestHandler):
        def do_POST(self):
            asked, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), 200
            found = [{"url": f"https://github.test/acme/app/pull/{n + 1}"} for n in range(len(opened))]
            if "createPullRequest" in asked["query"]:
                opened.append(asked["variables"]["input"])
                data = {"createPullRequest": {"pullRequest": {"url": "https://github.test/acme/app/pull/1"}}}
                status = 502 if loses_first_answer and len(opened) == 1 else 200
            elif "pullRequests" in asked["query"]:
                data = {"repository": {"pullRequests": {"nodes": found}}}
            else:
                data = {"repository": _REPOSITORY}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as short, socketserver.UnixStreamServer(f"{short}/api", Api) as server:
        folder.mkdir()
        (folder / "config.yml").write_text(f"http_unix_socket: {short}/api\n")
        variables = {"GH_CONFIG_DIR": str(folder), "GH_HOST": "github.test", "GH_ENTERPRISE_TOKEN": "made-up"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield opened
        finally:
            server.shutdown()
