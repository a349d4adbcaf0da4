"""The desktop driver. It runs in its own process, so that a hung desktop can be timed out.

It reads one command as a line of JSON, and answers in lines of JSON.
"""

import json
import os
import signal
import sys
import threading
import time
from typing import Literal

from gema0.agents.desktop.keystrokes import Keystroke
from gema0.agents.desktop.screen import Screen, ScreenError, Window, open_screen
from gema0.core.frozen import Frozen
from gema0.notes.window_map import Keys, Target

_FOCUS_SECONDS = 3.0
_LONGEST_DELAY = 2.0


class DriverCommand(Frozen):
    task: Literal["find", "type", "hotkey", "clipboard"]
    target: Target | None = None
    keys: Keys = Keys()
    strokes: tuple[Keystroke, ...] = ()
    attempt: int = 1


def type_into(screen: Screen, window: Window, command: DriverCommand) -> None:
    waited = _focus(screen, window)
    # A desktop that was slow to give the focus, or that failed before, will be slow to take keys.
    usual = command.keys.delay_ms / 1000
    delay = max(usual, min(_LONGEST_DELAY, max(usual, waited) * command.attempt))

    def press(chord: str) -> None:
        if not screen.has_focus(window):
            raise ScreenError(
                f'"{window.title}" lost the focus, so typing stopped. Leave the desktop alone for a moment.'
            )
        screen.press(chord)

    with screen.clipboard_kept():
        for stroke in command.strokes:
            if stroke.kind == "press":
                press(stroke.value)
            else:
                screen.paste(stroke.value, lambda: press(command.keys.paste))
            screen.pause(delay * stroke.patience)
        _emit(submitted=True)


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


def _execute(command: DriverCommand) -> None:
    screen = open_screen()
    if command.target:
        from gema0.agents.desktop.matching import choose

        window = choose(command.target, screen.windows())
        _emit(window=window.title)
        if command.task == "type":
            type_into(screen, window, command)
        return
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if command.task == "hotkey":
        for presses, _ in enumerate(screen.hotkey_presses(command.keys.panic)):
            _emit(presses=presses)
    else:
        for text in screen.copied_texts():
            _emit(copied=text)


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def _emit(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def main() -> None:
    # Exiting through an exception restores the clipboard.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        _execute(DriverCommand.model_validate_json(sys.stdin.buffer.readline()))
    except ScreenError as error:
        _emit(error=str(error))


if __name__ == "__main__":
    main()
