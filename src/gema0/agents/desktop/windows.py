"""The screen on Windows, through pywinauto. It has not been run on Windows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil
import pywintypes
import win32api
import win32clipboard
import win32con
import win32gui
from pywinauto import Desktop, keyboard

from gema0.agents.desktop.screen import ScreenError, Window
from gema0.core.push import LONGEST_PUSH

_MODIFIERS = {
    "ctrl": ("VK_CONTROL", win32con.MOD_CONTROL),
    "alt": ("VK_MENU", win32con.MOD_ALT),
    "shift": ("VK_SHIFT", win32con.MOD_SHIFT),
    "super": ("VK_LWIN", win32con.MOD_WIN),
}
_KEY_NAMES = {"enter": "RETURN", "backspace": "BACK"}
_KEPT_FORMATS = (win32con.CF_UNICODETEXT, win32con.CF_DIB)
_PRIVATE = "ExcludeClipboardContentFromMonitorProcessing"
# Windows does not tell the owner when the clipboard has been read.
_PASTE_SECONDS = 0.4


class WindowsScreen:
    def windows(self) -> list[Window]:
        found = []
        for window in Desktop(backend="win32").windows(visible_only=True):
            with suppress(psutil.Error):
                found.append(
                    Window(window.handle, window.window_text(), psutil.Process(window.process_id()).name())
                )
        return found

    def focus(self, window: Window) -> None:
        Desktop(backend="win32").window(handle=window.id).set_focus()

    def has_focus(self, window: Window) -> bool:
        return bool(win32gui.GetForegroundWindow() == window.id)

    def press(self, chord: str) -> None:
        modifiers, name = _parsed(chord)
        held = [_MODIFIERS[modifier][0] for modifier in modifiers]
        key = (
            name if name.isalnum() and len(name) == 1 else f"{{{name if len(name) == 1 else _virtual(name)}}}"
        )
        down, up = ("".join(f"{{{each} {way}}}" for each in held) for way in ("down", "up"))
        # A shortcut needs a real key code, where a lone character needs none on any layout.
        keyboard.send_keys(down + key + up, vk_packet=not held)

    def paste(self, text: str, press_paste: Callable[[], None]) -> None:
        _set_clipboard(
            {win32con.CF_UNICODETEXT: text, win32clipboard.RegisterClipboardFormat(_PRIVATE): b"1"}
        )
        press_paste()
        time.sleep(_PASTE_SECONDS)

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    @contextmanager
    def clipboard_kept(self) -> Iterator[None]:
        kept = _get_clipboard(*_KEPT_FORMATS)
        try:
            yield
        finally:
            _set_clipboard(kept)

    def hotkey_presses(self, chord: str) -> Iterator[None]:
        modifiers, name = _parsed(chord)
        key = win32api.VkKeyScan(name) & 0xFF if len(name) == 1 else getattr(win32con, _virtual(name))
        try:
            win32gui.RegisterHotKey(None, 1, sum(_MODIFIERS[modifier][1] for modifier in modifiers), key)
        except pywintypes.error:
            raise ScreenError(
                f'Another program holds the panic key {chord}. Set "panic" in the window map.'
            ) from None
        yield
        while True:
            if win32gui.GetMessage(None, 0, 0)[1][1] == win32con.WM_HOTKEY:
                yield

    def copied_texts(self) -> Iterator[str]:
        private = win32clipboard.RegisterClipboardFormat(_PRIVATE)
        last = _get_clipboard(win32con.CF_UNICODETEXT)
        while True:
            time.sleep(0.5)
            if win32clipboard.IsClipboardFormatAvailable(private):
                continue
            if (copied := _get_clipboard(win32con.CF_UNICODETEXT)) and copied != last:
                last = copied
                yield str(copied[win32con.CF_UNICODETEXT])[:LONGEST_PUSH]


def _parsed(chord: str) -> tuple[list[str], str]:
    *modifiers, name = chord[:-1].split("+")
    return modifiers, name + chord[-1]


def _virtual(name: str) -> str:
    return f"VK_{_KEY_NAMES.get(name, name.upper())}"


@contextmanager
def _clipboard() -> Iterator[None]:
    for _ in range(50):
        with suppress(pywintypes.error):
            win32clipboard.OpenClipboard()
            break
        time.sleep(0.02)
    else:
        raise ScreenError("Another program keeps the clipboard open. Close it.")
    try:
        yield
    finally:
        win32clipboard.CloseClipboard()


def _get_clipboard(*formats: int) -> dict[int, object]:
    with _clipboard():
        return {
            f: win32clipboard.GetClipboardData(f)
            for f in formats
            if win32clipboard.IsClipboardFormatAvailable(f)
        }


def _set_clipboard(contents: dict[int, object]) -> None:
    with _clipboard():
        win32clipboard.EmptyClipboard()
        for form, content in contents.items():
            win32clipboard.SetClipboardData(form, content)
