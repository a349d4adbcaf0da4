# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Fails a test that hangs, so that the others still report."""

import atexit
import json
import os
import signal
from time import monotonic

import proof_current_test as current_test

REQUEST = json.loads(os.environ.get("PROOF_TEST_TIMEOUT", "null"))
deadline = None


class HangError(BaseException):
    """It is no Exception, which the loop that hangs may catch."""


def is_timed(test):
    return test.partition("::")[0].endswith(tuple(REQUEST["files"]))


def on_alarm(number, frame):
    if not is_timed(current_test.name()):
        return
    if monotonic() < deadline:  # Several threads use up CPU time faster than the clock runs.
        signal.setitimer(TIMER, max(deadline - monotonic(), 0.01))
        return
    raise HangError("%s %gs" % (REQUEST["message"], REQUEST["seconds"]))


def on_test(test):
    global deadline
    if is_timed(test):
        try:
            signal.signal(SIGNAL, on_alarm)
        except ValueError:  # Not the main thread.
            return
        deadline = monotonic() + REQUEST["seconds"]
        signal.setitimer(TIMER, REQUEST["seconds"])


if REQUEST and hasattr(signal, "setitimer"):
    # The timer of CPU time does not depend on the machine's load, and no test's own alarm meets it.
    TIMER, SIGNAL = (
        (signal.ITIMER_REAL, signal.SIGALRM) if REQUEST["waiting"] else (signal.ITIMER_PROF, signal.SIGPROF)
    )
    current_test.follow(on_test)
    # As Python ends, it restores the default handler, with which a late alarm would kill it.
    atexit.register(signal.setitimer, TIMER, 0)
