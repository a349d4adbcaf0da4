import os
from pathlib import Path

import pytest

from tests.proof.conftest import judge_for, verdict_on  # noqa: F401
from tests.support.programs import require_file

NODE_MODULES = Path(__file__).parent / "programs" / "node_modules"


@pytest.fixture
def node_tools(monkeypatch):
    """Puts the real workspace tools and hook managers on the PATH, with their update checks off."""
    require_file(NODE_MODULES, "run ./dev test")
    monkeypatch.setenv("PATH", f"{NODE_MODULES / '.bin'}{os.pathsep}{os.environ['PATH']}")
    for name in ("TURBO_TELEMETRY_DISABLED", "TURBO_NO_UPDATE_NOTIFIER", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "1")
    return NODE_MODULES
