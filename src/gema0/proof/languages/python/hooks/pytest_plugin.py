# mypy: ignore-errors
"""Runs in the project's pytest, which may be old. Leaves test files out, and names the one that is running."""

import os
import sys

import proof_rows as rows
import pytest

REQUEST = rows.request(os.path.dirname(os.path.abspath(__file__)))
uses = sys.modules.get("_proof_uses")
is_taken = "PYTEST_CURRENT_TEST" in os.environ  # A pytest that a test starts is left alone.


def pytest_configure(config):
    global is_taken
    if not is_taken:
        is_taken = True
        config.pluginmanager.register(Selection(), "proof-selection")
        if uses:
            uses.enter(None, is_running=False)
            config.pluginmanager.register(Owners(), "proof-owners")


def file_of(node):
    return os.path.realpath(str(getattr(node, "path", None) or node.fspath))


class Selection:
    def __init__(self):
        self.skipped, self.only = set(REQUEST["skipped"]), REQUEST["only"]

    def is_left_out(self, path):
        file = os.path.realpath(str(path))
        is_other = self.only is not None and file not in self.only and os.path.isfile(file)
        return ((file in self.skipped or is_other) and not file.endswith("__init__.py")) or None

    if int(pytest.__version__.partition(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path):
            return self.is_left_out(collection_path)
    else:

        def pytest_ignore_collect(self, path):
            return self.is_left_out(path)

    def pytest_collection_modifyitems(self, items):
        """A file that the command names is collected whatever a plugin says."""
        if self.skipped:
            items[:] = [item for item in items if file_of(item) not in self.skipped]

    def pytest_sessionfinish(self, session, exitstatus):
        if self.skipped and exitstatus == 5:  # No test was collected.
            session.exitstatus = 0


class Owners:
    def __init__(self):
        self.file, self.files = None, {}

    def enter(self, node, is_running):
        place = node.nodeid.partition("::")[0] or node
        if place not in self.files:
            self.files[place] = file_of(node)
        self.file = self.files[place]
        uses.enter(self.file, is_running)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector):
        is_of_file = collector.getparent(pytest.File) and not isinstance(
            collector, getattr(pytest, "Package", ())
        )
        if is_of_file:
            self.enter(collector, is_running=False)
        yield
        if is_of_file:
            uses.enter(None, is_running=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
        self.enter(item, is_running=True)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef):
        file, is_shared = self.file, fixturedef.scope in ("session", "package")
        if is_shared:
            self.file = None
            uses.enter(None)
        yield
        if is_shared:
            self.file = file
            uses.enter(file)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self):
        uses.enter(None, is_running=False)
