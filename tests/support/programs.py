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


def other_python(version):
    """The interpreter of a project that uses this version. .ci/run installs them."""
    if version == "{}.{}".format(*sys.version_info):
        return sys.executable
    path = Path(__file__).parents[2] / ".tools" / f"python-{version}" / "bin" / "python"
    require_file(path, "see .ci/run")
    return path
