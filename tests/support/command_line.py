"""The real `gema0` program, as a user starts it."""

import json
import os
import subprocess
import sys

import psutil

COMMAND = [sys.executable, "-m", "gema0"]


def gema0(cwd, *args, status=0, env=None, stdin=""):
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def gema0_json(cwd, *args, **options):
    return json.loads(gema0(cwd, *args, "--json", **options).stdout)


def in_background(cwd, *args, env=None):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*COMMAND, *map(str, args)], cwd=cwd, text=True, env=os.environ | (env or {}), **pipes
    )


def processes_with(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or [])]
