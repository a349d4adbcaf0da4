"""Runs a command beside a scripted model, in a network namespace that has only loopback."""

import os
import pickle
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.model_server import ModelServer

PORT = 8765  # The namespace is new, so it is free.
URL = f"http://127.0.0.1:{PORT}"


def run_offline(command, *, script, cwd, env):
    """The finished process, and the requests that the model got. `env` is the whole environment."""
    done = subprocess.run(
        [
            *("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"),
            *(sys.executable, "-m", __name__),
        ],
        input=pickle.dumps((command, script, cwd, env)),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parents[2],
        env={"PATH": os.environ["PATH"]},
        check=True,
    )
    return pickle.loads(done.stdout)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    command, script, cwd, env = pickle.load(sys.stdin.buffer)
    with ModelServer(*script, port=PORT) as server:
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    pickle.dump((done, server.requests), sys.stdout.buffer)
