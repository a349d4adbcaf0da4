"""Builds the panel into the package. Without it everything else still installs."""

import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STATIC = "src/gema0/api/static"
STEPS = (
    "install --no-save --ignore-scripts --include=dev --prefer-offline --no-audit --no-fund",
    "run build",
)


class PanelHook(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        build_data["artifacts"].append(f"/{STATIC}")
        # `./dev` builds it for an editable install, and a source archive may bring it along.
        is_brought = (root / "PKG-INFO").exists() and (root / STATIC / "index.html").exists()
        if version != "editable" and not is_brought and (obstacle := build(root / "panel")):
            self.app.display_warning(f"The panel was not built: {obstacle}. It needs Node 20.19 or later.")


def build(panel):
    """Returns what kept it from being built."""
    if (npm := shutil.which("npm")) is None:
        return "npm is not installed"
    for step in STEPS:
        if subprocess.call([npm, *step.split()], cwd=panel):
            return f"`npm {step}` failed"
    return None
