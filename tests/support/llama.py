"""The real llama.cpp server on a loopback port, with the small model that .ci/run installs."""

import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import require_file

TOOLS = Path(__file__).parents[2] / ".tools"
SERVER, MODEL = TOOLS / "llama/bin/llama-server", TOOLS / "small-model.gguf"


@contextmanager
def llama_server(log, window):
    """Yields its base URL. Answers are short, and the same each time."""
    for file in (SERVER, MODEL):
        require_file(file, "see .ci/run")
    options = (
        f"--host 127.0.0.1 --port 0 --offline --ctx-size {window} --parallel 1 --threads 1 --temp 0 -n 16"
    )
    with log.open("w") as stream:
        process = subprocess.Popen([SERVER, "--model", MODEL, *options.split()], stdout=stream, stderr=stream)
    try:
        while not (
            found := re.search(r"server is listening on (http\S+)\n", log.read_text(errors="replace"))
        ):
            assert process.poll() is None, log.read_text(errors="replace")
            time.sleep(0.05)
        yield f"{found[1]}/v1"
    finally:
        process.kill()
        process.wait()
