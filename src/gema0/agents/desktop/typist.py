"""The program that touches the screen. It is a process of its own, so that a hung desktop can be timed out.

It reads one order as a line of JSON, and answers in lines of JSON.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Literal

from gema0.agents.desktop.screen import Screen, ScreenError, Window, open_screen
from gema0.agents.desktop.strokes import Stroke
from gema0.core.frozen import Frozen
from gema0.notes.window_map import Keys, Target

_FOCUS_SECONDS = 3.0
_LONGEST_DELAY = 2.0


class Order(Frozen):
    task: Literal["find", "type", "hotkey", "clipboard"]
    target: Target | None = None
    keys: Keys = Keys()
    strokes: tuple[Stroke, ...] = ()
    attempt: int = 1


def type_into(screen: Screen, window: Window, order: Order) -> None:
    waited = _focus(screen, window)
    # A desktop that was slow to give the focus, or that failed before, will be slow to take keys.
    usual = order.keys.delay_ms / 1000
    delay = max(usual, min(_LONGEST_DELAY, max(usual, waited) * order.attempt))

    def press(chord: str) -> None:
        if not screen.has_focus(window):
            raise ScreenError(
                f'"{window.title}" lost the focus, so typing stopped. Leave the desktop alone for a moment.'
            )
        screen.press(chord)

    with screen.clipboard_kept():
        for stroke in order.strokes:
            if stroke.kind == "press":
                press(stroke.value)
            else:
                screen.paste(stroke.value, lambda: press(order.keys.paste))
            screen.pause(delay * stroke.patience)
        _say(submitted=True)


def _focus(screen: Screen, window: Window) -> float:
    started = time.monotonic()
    screen.focus(window)
    while not screen.has_focus(window):
        if time.monotonic() - started > _FOCUS_SECONDS:
            raise ScreenError(
                f'"{window.title}" did not take the focus. Unlock the screen, and close any dialog.'
            )
        time.sleep(0.01)
    return time.monotonic() - started


def _obey(order: Order) -> None:
    screen = open_screen()
    if order.target:
        from gema0.agents.desktop.matching import choose

        window = choose(order.target, screen.windows())
        _say(window=window.title)
        if order.task == "type":
            type_into(screen, window, order)
    elif order.task == "hotkey":
        _leave_with_parent()
        for presses, _ in enumerate(screen.hotkey_presses(order.keys.panic)):
            _say(presses=presses)
    else:
        _leave_with_parent()
        for text in screen.copied_texts():
            _say(copied=text)


def _leave_with_parent() -> None:
    wait_then_leave: Callable[[], object] = lambda: (sys.stdin.read(), os._exit(0))  # noqa: E731
    threading.Thread(target=wait_then_leave, daemon=True).start()


def _say(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


def main() -> None:
    # Leaving by an exception puts the clipboard back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        _obey(Order.model_validate_json(sys.stdin.buffer.readline()))
    except ScreenError as error:
        _say(error=str(error))


if __name__ == "__main__":
    main()
