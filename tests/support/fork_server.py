"""Starts `python -m MODULE` as a fork of a process that has already imported Gema0.

A fork is a real process, with its own streams, signals and exit status. It only skips the second or two of imports.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# The interpreter reads these as it starts, so a fork cannot follow a change of them.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
# Scripts, and modules that need a display or are seldom used.
_NOT_PRELOADED = (
    "__main__",
    ".hooks.",
    ".migrations",
    ".desktop.",
    ".demo.",
    ".builtin",
    ".acp",
    ".model",
    ".mcp_",
)
_FIRST_ENVIRONMENT = dict(os.environ)


def start(module, arguments, *, env, **options):
    """Like `subprocess.Popen` for `python -m module`."""
    changed = {name for name, _ in env.items() ^ _FIRST_ENVIRONMENT.items()}
    can_fork = sys.platform == "linux" and not any(name.startswith(_READ_AT_START) for name in changed)
    command = [sys.executable, "-m", module, *map(str, arguments)]
    if can_fork:
        return _Fork(command, env=env, **options)
    if module.startswith("tests."):
        env = env | {"PYTHONPATH": str(_ROOT)}
    return subprocess.Popen(command, env=env, **options)


class _Fork(subprocess.Popen):
    """The server's helper process is its parent, and reports its id and its exit status on a socket."""

    def _execute_child(
        self, args, _executable, _preexec, _close, _pass, cwd, env, _info, _flags, _shell, *rest
    ):
        pipes = rest[:6]
        streams = [given if given != -1 else own for own, given in enumerate((pipes[0], pipes[3], pipes[5]))]
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(_server(), [b"."], [theirs.fileno(), *streams])
        self._close_pipe_fds(*pipes)
        request = {
            "argv": args[2:],
            "cwd": str(cwd or Path.cwd()),
            "env": {k: str(v) for k, v in env.items()},
        }
        ours.sendall(json.dumps(request).encode() + b"\n")
        self._reports = os.fdopen(ours.detach(), "rb", buffering=0)
        self.pid = int(self._reports.readline())

    def poll(self):
        return self._status(0)

    def wait(self, timeout=None):
        if self._status(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def _status(self, timeout):
        if self.returncode is None and select.select([self._reports], [], [], timeout)[0]:
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode


@cache
def _server():
    """The socket of this process's server, which ends when the socket closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-m", __name__]
        _server.process = subprocess.Popen(command, cwd=_ROOT, env=_FIRST_ENVIRONMENT, stdin=theirs)
    return ours


def _preload():
    import gema0
    from gema0.api.app import described_api
    from gema0.core.frozen import Frozen

    for module in pkgutil.walk_packages(gema0.__path__, "gema0."):
        if not any(part in module.name for part in _NOT_PRELOADED):
            importlib.import_module(module.name)
    for name in (
        "alembic.command",
        "sqlalchemy.dialects.sqlite",
        "sqlalchemy.dialects.postgresql",
        "psycopg",
        "anyio",
        "cryptography.fernet",
        "pathspec",
        "typer._adapters",
    ):
        importlib.import_module(name)
    described_api().openapi()
    models = Frozen.__subclasses__()
    for model in models:
        model.model_rebuild(raise_errors=False)
        models += model.__subclasses__()
    gc.freeze()


def _serve(requests):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _fork_and_report(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _fork_and_report(reports, *streams):
    with os.fdopen(reports, "rb", closefd=False) as file:
        request = json.loads(file.readline())
    if not (pid := os.fork()):
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        for descriptor in (reports, *streams):
            os.close(descriptor)
        os._exit(_run(**request))
    try:
        for descriptor in streams:
            os.close(descriptor)
        os.write(reports, b"%d\n" % pid)
        os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _run(argv, cwd, env):
    """Runs a module as the interpreter would, except for the slow teardown of all that was imported."""
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = argv
        runpy.run_module(argv[0], run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as leaving:
        status = leaving.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    gc.disable()
    _preload()
    gc.set_threshold(50_000)  # For the modules that skip the tuning of `gema0.cli.entry`.
    gc.enable()
    _serve(socket.socket(fileno=os.dup(0)))
