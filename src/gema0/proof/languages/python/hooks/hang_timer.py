# mypy: ignore-errors
# ruff: noqa: UP031
"""Runs in the project's Python, which may be old. Fails a test that hangs, so that the others still report."""

import atexit
import json
import os
import signal

REQUEST = json.loads(os.environ.get("PROOF_TEST_TIMEOUT", "null"))
# pytest and the hook for unittest name the running test in these.
TEST_VARIABLES = ("PYTEST_CURRENT_TEST", "PROOF_CURRENT_TEST")


class HangError(BaseException):
    """It is no Exception, which the loop that hangs may catch."""


def is_timed(test):
    return test.partition("::")[0].endswith(tuple(REQUEST["files"]))


def on_alarm(number, frame):
    if any(is_timed(os.environ.get(name, "")) for name in TEST_VARIABLES):
        raise HangError("the test had not ended after %gs" % REQUEST["seconds"])


def install():
    set_variable = type(os.environ).__setitem__

    def on_set(self, name, value):
        set_variable(self, name, value)
        if name in TEST_VARIABLES and is_timed(value):
            try:
                signal.signal(signal.SIGALRM, on_alarm)
                signal.setitimer(signal.ITIMER_REAL, REQUEST["seconds"])
            except ValueError:  # Not the main thread.
                pass

    type(os.environ).__setitem__ = on_set


if REQUEST and hasattr(signal, "setitimer"):
    install()
    # As Python ends, it restores the default handler, with which a late alarm would kill it.
    atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)
