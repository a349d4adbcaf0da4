"""The screen on X11, with any window manager that follows EWMH."""

import select
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from Xlib import XK, X, Xatom, display, error
from Xlib.ext import xfixes, xtest
from Xlib.protocol import event

from gema0.agents.desktop.screen import ScreenError, Window
from gema0.core.push import LONGEST_PUSH

_MODIFIERS = {
    "ctrl": ("Control_L", X.ControlMask),
    "alt": ("Alt_L", X.Mod1Mask),
    "shift": ("Shift_L", X.ShiftMask),
    "super": ("Super_L", X.Mod4Mask),
}
_KEY_NAMES = {"enter": "Return", "backspace": "BackSpace", "space": "space"}
_TEXT_FORMATS = ("UTF8_STRING", "text/plain;charset=utf-8")
_XCLIP = ("xclip", "-selection", "clipboard")
_PASTE_SECONDS, _QUIET = 5.0, 0.2
_SOURCE_PAGER = 2  # Window managers obey this source, and may ignore an application's request.


class X11Screen:
    def __init__(self) -> None:
        try:
            self._x: Any = display.Display()
        except (error.DisplayError, error.ConnectionClosedError, OSError):
            raise ScreenError("There is no X11 display here. Start Gema0 in your desktop session.") from None
        if not shutil.which("xclip"):
            raise ScreenError("xclip is needed to put the clipboard back. Install it: apt install xclip")
        self._root = self._x.screen().root
        self._clipboard = self._x.get_atom("CLIPBOARD")
        self._offered = ""

    def windows(self) -> list[Window]:
        found = []
        for number in self._property(self._root, "_NET_CLIENT_LIST") or ():
            with suppress(error.XError):  # The window has closed meanwhile.
                window = self._x.create_resource_object("window", number)
                title = self._property(window, "_NET_WM_NAME") or self._property(window, "WM_NAME") or b""
                found.append(Window(number, bytes(title).decode(errors="replace"), self._process(window)))
        return found

    def focus(self, window: Window) -> None:
        request = event.ClientMessage(
            window=window.id,
            client_type=self._x.get_atom("_NET_ACTIVE_WINDOW"),
            data=(32, [_SOURCE_PAGER, X.CurrentTime, 0, 0, 0]),
        )
        self._root.send_event(request, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self._x.sync()

    def has_focus(self, window: Window) -> bool:
        """Asks the server where keys go, and not the window manager, which may lag behind."""
        focused = self._x.get_input_focus().focus
        with suppress(error.XError):
            while not isinstance(focused, int) and focused.id != self._root.id:
                if focused.id == window.id:
                    return True
                focused = focused.query_tree().parent
        return False

    def press(self, chord: str) -> None:
        modifiers, key = self._parsed(chord)
        codes = [*(self._x.keysym_to_keycode(XK.string_to_keysym(_MODIFIERS[m][0])) for m in modifiers), key]
        try:
            for code in codes:
                xtest.fake_input(self._x, X.KeyPress, code)
        finally:
            for code in reversed(codes):
                xtest.fake_input(self._x, X.KeyRelease, code)
            self._x.sync()

    def paste(self, text: str, press_paste: Callable[[], None]) -> None:
        self._offered = text
        owner = self._root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        owner.set_selection_owner(self._clipboard, X.CurrentTime)
        # A clipboard manager copies each new selection at once. That is not the editor taking it.
        self.pause(_QUIET / 2)
        pressed = time.monotonic()
        press_paste()
        if not self._serve(_PASTE_SECONDS, until_taken=True):
            raise ScreenError("The window did not take the pasted text. Check the keys in the window map.")
        # One paste is several reads, and a window that was slow with the first is slow with the rest.
        self.pause(_QUIET + 2 * (time.monotonic() - pressed))

    def pause(self, seconds: float) -> None:
        # A window freezes if its read of the clipboard goes unanswered, so a pause answers reads too.
        deadline = time.monotonic() + seconds + _PASTE_SECONDS
        while self._serve(seconds, until_taken=False) and time.monotonic() < deadline:
            pass

    @contextmanager
    def clipboard_kept(self) -> Iterator[None]:
        offered = _clipboard_as("TARGETS").decode(errors="replace").split()
        form = next((form for form in (*_TEXT_FORMATS, "image/png", "STRING") if form in offered), None)
        content = _clipboard_as(form) if form else b""
        try:
            yield
        finally:
            if form:
                # xclip stays behind to hold it, as the program that it was copied from did.
                quiet = subprocess.DEVNULL
                subprocess.run(
                    [*_XCLIP, "-t", form], input=content, stdout=quiet, stderr=quiet, start_new_session=True
                )

    def hotkey_presses(self, chord: str) -> Iterator[None]:
        modifiers, key = self._parsed(chord)
        mask, refusal = sum(_MODIFIERS[name][1] for name in modifiers), error.CatchError(error.BadAccess)
        # Caps Lock and Num Lock count as modifiers too.
        for locks in (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask):
            self._root.grab_key(key, mask | locks, True, X.GrabModeAsync, X.GrabModeAsync, onerror=refusal)
        self._x.sync()
        if refusal.get_error():
            raise ScreenError(f'Another program holds the panic key {chord}. Set "panic" in the window map.')
        yield
        while True:
            if self._x.next_event().type == X.KeyPress:
                yield

    def copied_texts(self) -> Iterator[str]:
        self._x.xfixes_query_version()
        self._x.xfixes_select_selection_input(
            self._root, self._clipboard, xfixes.XFixesSetSelectionOwnerNotifyMask
        )
        last = _clipboard_as("UTF8_STRING")
        while True:
            self._x.next_event()
            offered = _clipboard_as("TARGETS")
            # Skips Gema0's own pushes, and what a password manager has marked as secret.
            if b"GEMA0_PUSH" in offered or b"passwordManagerHint" in offered or b"UTF8_STRING" not in offered:
                continue
            if (copied := _clipboard_as("UTF8_STRING")) not in (b"", last):
                last = copied
                yield copied[: 4 * LONGEST_PUSH].decode(errors="replace")[:LONGEST_PUSH]

    def _serve(self, seconds: float, *, until_taken: bool) -> bool:
        """Wait for a request for the clipboard, or for one that takes the text. False if none came."""
        deadline = time.monotonic() + seconds
        while True:
            while self._x.pending_events():
                request = self._x.next_event()
                if request.type == X.SelectionRequest and (
                    self._answer(request, self._offered) or not until_taken
                ):
                    return True
            if (left := deadline - time.monotonic()) <= 0:
                return False
            select.select([self._x], [], [], left)

    def _answer(self, request: Any, text: str) -> bool:
        formats = [self._x.get_atom(name) for name in _TEXT_FORMATS]
        into = request.property or request.target
        if request.target in formats:
            request.requestor.change_property(into, request.target, 8, text.encode())
        elif request.target == self._x.get_atom("TARGETS"):
            offered = [request.target, *formats, self._x.get_atom("GEMA0_PUSH")]
            request.requestor.change_property(into, Xatom.ATOM, 32, offered)
        else:
            into = X.NONE
        about = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
        request.requestor.send_event(event.SelectionNotify(**about, property=into))
        self._x.flush()
        return request.target in formats

    def _parsed(self, chord: str) -> tuple[list[str], int]:
        *modifiers, name = chord[:-1].split("+")
        name += chord[-1]
        symbol = ord(name) if len(name) == 1 else XK.string_to_keysym(_KEY_NAMES.get(name, name.capitalize()))
        for code, level in self._x.keysym_to_keycodes(symbol):
            if level < 2:
                return list(dict.fromkeys([*modifiers, *(["shift"] if level else [])])), code
        raise ScreenError(
            f'This keyboard layout has no plain key for "{name}". Change "keys" in the window map.'
        )

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._x.get_atom(name), X.AnyPropertyType)
        return found.value if found else None

    def _process(self, window: Any) -> str:
        if pid := self._property(window, "_NET_WM_PID"):
            with suppress(psutil.Error):
                return psutil.Process(pid[0]).name()
        return str((window.get_wm_class() or ("", ""))[1])


def _clipboard_as(form: str) -> bytes:
    with suppress(subprocess.TimeoutExpired):
        return subprocess.run([*_XCLIP, "-o", "-t", form], capture_output=True, timeout=2).stdout
    return b""
