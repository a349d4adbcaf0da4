import json
import os
import re
import shutil
import subprocess
import sys
from urllib.request import urlopen

import pytest

from tests.support.programs import require
from tests.support.scripts import FIX, QUICK_CHECK, script
from tools.reference import DOCS

ROOT = DOCS.parent


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.new_database
def test_the_wheel_runs_the_demo_and_a_run_and_serves_the_panel(repo, tmp_path, monkeypatch):
    uv, source, venv = require("uv", "run ./dev test"), tmp_path / "source", tmp_path / "venv"
    require("npm", "install Node")
    # From a copy of what git knows, since a build rewrites the panel that other tests are using.
    for name in call("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    call(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=source)
    shutil.rmtree(source)
    call(uv, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    pins = ("--constraint", ROOT / "requirements.txt")
    call(uv, "pip", "install", "--python", venv, *pins, *tmp_path.glob("*.whl"), cwd=tmp_path)

    # Nothing of the development environment is in reach, not even pytest.
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    program = venv / "bin" / "gema0"
    assert "done" in call(program, "demo", cwd=tmp_path).lower()
    run = ("run", "Fix", "--agent-command", script(FIX), "--check", QUICK_CHECK, "--json")
    assert json.loads(call(program, *run, cwd=repo.path))["phase"] == "done"
    with subprocess.Popen(
        [program, "serve", "--port=0"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout if "serving on" in line)
            page = urlopen(url).read().decode()
            assert urlopen(url + re.search(r'src="(/[^"]+\.js)"', page)[1]).status == 200
        finally:
            server.terminate()
