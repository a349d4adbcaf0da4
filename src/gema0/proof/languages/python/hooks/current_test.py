# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Tells the other hooks which test is running."""

import os

# pytest and the hook for unittest name the running test in these, which a child process inherits.
VARIABLES = ("PYTEST_CURRENT_TEST", "PROOF_CURRENT_TEST")


def name():
    return os.environ.get(VARIABLES[0]) or os.environ.get(VARIABLES[1], "")


def follow(on_test):
    """Calls `on_test` with a test's name whenever the test, or its next phase, starts."""
    set_variable = type(os.environ).__setitem__

    def on_set(self, variable, value):
        set_variable(self, variable, value)
        if variable in VARIABLES:
            on_test(value)

    type(os.environ).__setitem__ = on_set
