"""A real desktop: Xvfb, the Openbox window manager, and Chromium windows that play an editor's chat."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.programs import require

# As in an editor: Ctrl+L opens the chat, Enter picks the mentioned file, and Ctrl+Enter sends.
_PAGE = """<!doctype html><meta charset="utf-8"><title>TITLE</title><textarea hidden></textarea><script>
const chat = document.querySelector("textarea");
const tell = (fact) => fetch(location.pathname, { method: "POST", body: JSON.stringify(fact) });
addEventListener("keydown", (event) => {
  tell({ key: event.key });
  if (event.ctrlKey && event.key === "l") { chat.hidden = false; chat.value = ""; chat.focus(); }
  else if (event.ctrlKey && event.key === "Enter") { tell({ sent: chat.value }); chat.hidden = true; }
  else if (event.key !== "Enter") return;
  event.preventDefault();
});
tell({ ready: true });
</script>"""


@dataclass
class Desktop:
    display: str
    facts: list = field(default_factory=list)

    def seen(self, title, kind):
        return [fact[kind] for where, fact in list(self.facts) if where == title and kind in fact]

    def run(self, *command):
        env = os.environ | {"DISPLAY": self.display}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=30).stdout

    def copy(self, text):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(
            ["xclip", "-display", self.display, "-selection", "clipboard"], input=text.encode(), **quiet
        )
        _until(lambda: self.clipboard() == text)

    def clipboard(self):
        return self.run("xclip", "-o", "-selection", "clipboard")

    def focus(self, title):
        self.run("xdotool", "search", "--onlyvisible", "--name", f"^{title}$", "windowactivate", "--sync")


@contextmanager
def open_desktop(folder, titles):
    for program, package in (
        ("Xvfb", "xvfb"),
        *((name, name) for name in ("openbox", "xclip", "xdotool", "chromium")),
    ):
        require(program, f"apt install {package}")
    with ExitStack() as stack:
        server = stack.enter_context(
            _started(["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "800x600x24"])
        )
        desktop = Desktop(f":{int(server.stdout.readline())}")
        env = os.environ | {"DISPLAY": desktop.display, "HOME": str(folder)}
        stack.enter_context(_started(["openbox"], env))
        _until(lambda: desktop.run("xdotool", "get_num_desktops"))
        address = stack.enter_context(_pages(desktop))
        options = (
            "--no-sandbox --no-first-run --disable-gpu --disable-background-networking --no-proxy-server"
        )
        browser = [
            "chromium",
            *options.split(),
            "--disable-dev-shm-usage",
            f"--user-data-dir={folder}/profile",
        ]
        browser += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--password-store=basic"]
        for title in titles:
            stack.enter_context(_started([*browser, f"--app={address}/{title}"], env))
            _until(
                lambda t=title: (
                    desktop.seen(t, "ready") and desktop.run("xdotool", "search", "--name", f"^{t}$")
                )
            )
        yield desktop


@contextmanager
def _started(command, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def _pages(desktop):
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(_PAGE.replace("TITLE", unquote(self.path[1:])).encode())

        def do_POST(self):
            fact = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            desktop.facts.append((unquote(self.path[1:]), fact))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "the desktop did not come up"
        time.sleep(0.05)
