# mypy: ignore-errors
"""Runs in the project's Python. Prints the installed packages, their modules, and the environment markers."""

import json
import os
import platform
import re
import sys
from importlib.metadata import distributions

# Reversed, so that the one that an import would find comes last.
versions = [(d.metadata["Name"], d.version) for d in distributions() if d.metadata.get("Name")][::-1]
modules = {}
for package in distributions():
    rows = (row.partition(",")[0] for row in (package.read_text("RECORD") or "").splitlines())
    tops = {re.split(r"/|\.py$", row)[0] for row in rows if row.endswith(".py")}
    tops = tops or set((package.read_text("top_level.txt") or "").split())
    modules[package.metadata.get("Name") or ""] = sorted(top for top in tops if top.isidentifier())
markers = {
    "python_version": "%d.%d" % sys.version_info[:2],
    "python_full_version": platform.python_version(),
    "implementation_name": sys.implementation.name,
    "platform_python_implementation": platform.python_implementation(),
    "os_name": os.name,
    "extra": "",
}
print(json.dumps({"versions": versions, "markers": markers, "modules": modules}))
