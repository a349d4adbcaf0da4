"""The real `gema0` program, in a process of its own. Start COMMAND where its start-up is the subject."""

import json
import os
import subprocess
import sys

import psutil

from tests.support import fork_server

COMMAND = [sys.executable, "-m", "gema0"]


def gema0(cwd, *args, status=0, env=None, stdin="", module="gema0"):
    with in_background(cwd, *args, env=env, module=module, stdin=subprocess.PIPE) as process:
        try:
            stdout, stderr = process.communicate(stdin)
        finally:
            process.kill()
    assert process.returncode == status, stdout + stderr
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


def gema0_json(cwd, *args, **options):
    return json.loads(gema0(cwd, *args, "--json", **options).stdout)


def in_background(cwd, *args, env=None, module="gema0", **streams):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return fork_server.start(
        module, args, cwd=cwd, text=True, env=os.environ | (env or {}), **pipes | streams
    )


def processes_with(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or [])]
