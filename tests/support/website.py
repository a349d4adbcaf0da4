"""A small website, whose server is a real program."""

import shutil

from gema0.workspace import browsers
from tests.support.programs import require

PREVIEW = "exec python3 -S serve.py"
HOME = """<!doctype html><title>Shop</title>
<style>body { margin: 0 } p { animation: turn 1s infinite } @keyframes turn { to { rotate: 1turn } }</style>
<h1>Shop</h1><p>Open</p><input autofocus><span id="lucky"></span><img src="/gone.png" alt="">
<script>lucky.textContent = Math.random(); console.error("An old complaint")</script>
"""
SERVER = """\
import json, os
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["content-length"])).decode()
        self.send_response(200)
        self.send_header("Set-Cookie", "gema0_login=forged")
        self.send_header("Set-Cookie", "basket=2")
        self.end_headers()
        self.wfile.write(json.dumps({"sent": sent, **{k.lower(): v for k, v in self.headers.items()}}).encode())

ThreadingHTTPServer(("127.0.0.1", int(os.environ["GEMA0_PORT"])), Handler).serve_forever()
"""
FILES = {"index.html": HOME, "serve.py": SERVER, "gema0.toml": f'checks = ["true"]\npreview = "{PREVIEW}"\n'}


def require_browser():
    if not any(map(shutil.which, browsers.PROGRAMS)):
        require("chromium", "apt install chromium-headless-shell")
