# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Adds Gema0's plugin to a pytest that starts in this process.

An option or a variable that named the plugin would break a pytest that has lost PYTHONPATH.
"""

import sys


class Finder:
    def find_spec(self, name, path=None, target=None):
        config = sys.modules.get("_pytest.config") if name.startswith("_pytest.") else None
        if "proof_pytest_plugin" not in getattr(config, "default_plugins", ["proof_pytest_plugin"]):
            config.default_plugins = (*config.default_plugins, "proof_pytest_plugin")
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]


sys.meta_path.insert(0, Finder())
