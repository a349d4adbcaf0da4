"""How commands meet the shell: exit statuses, signals and JSON."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from gema0.core.text import printable

if TYPE_CHECKING:
    from gema0.service.installation import Installation

T = TypeVar("T")


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    NOT_VERIFIED = 3
    INTERRUPTED = 130


def call(use_case: Callable[["Installation"], Awaitable[T]], *, is_service: bool = False) -> T:
    """Run a use case. Ctrl-C, a closed terminal and SIGTERM all cancel it, so that it can end in order.

    For a service that is the ordinary end, and no failure.
    """
    import asyncio
    import signal

    from gema0.service.installation import open_installation

    async def main() -> T:
        task = asyncio.current_task()
        assert task
        if sys.platform != "win32":
            # nohup asks that a closed terminal be ignored.
            hangup = [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN else []
            for number in (signal.SIGINT, signal.SIGTERM, *hangup):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        async with open_installation() as installation:
            if is_service:
                from gema0.service.admin import logs

                logs.start(installation.settings.log_format)
            return await use_case(installation)

    try:
        return asyncio.run(main())
    except (asyncio.CancelledError, KeyboardInterrupt):
        sys.exit(Exit.OK if is_service else Exit.INTERRUPTED)


@contextmanager
def interruptible() -> Iterator[None]:
    """Lets Ctrl-C end a wait for input, during which the event loop cannot act on it."""
    import signal

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def print_json(document: Any) -> None:
    import json

    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(document), indent=2))


def say(text: str) -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def fail(error: BaseException, code: str, status: Exit) -> NoReturn:
    message = "\n".join([str(error), *getattr(error, "__notes__", ())])
    warn(f"error: {message}")
    if "--json" in sys.argv:
        print_json({"error": {"code": code, "message": message}})
    sys.exit(status)
