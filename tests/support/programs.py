import os
import shutil
import sys
from pathlib import Path

import pytest


def require(program, install):
    """The path of a system program. Without it a test is skipped, but in CI it fails."""
    if found := shutil.which(program):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}: {install}")
    return None


def require_file(path, install):
    if not Path(path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {path}: {install}")


def require_sandbox():
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    require("bwrap", "apt install bubblewrap")
