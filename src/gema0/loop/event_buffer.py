"""Collects what happens between two recorded steps, and keeps a flood of output from reaching the store."""

import re
from collections.abc import Callable
from typing import Any

from gema0.agents.protocol import Activity
from gema0.core.run import RunSpec
from gema0.core.stream_event import StreamEvent
from gema0.core.text import one_line, printable
from gema0.workspace.environment import live_masker

Observer = Callable[[StreamEvent], None]

_CHARACTERS_PER_BATCH = 16 * 1024
_TOOL_LINES_PER_BATCH = 100
CHARACTERS_PER_TURN = 2 * 1024 * 1024


class EventBuffer:
    def __init__(self, spec: RunSpec, observer: Observer | None, on_event: Callable[[], None]) -> None:
        self._spec, self._observer, self._on_event = spec, observer, on_event
        self._masker = live_masker()
        self._waiting: list[StreamEvent] = []
        self._text, self._left_out, self._allowance = "", 0, CHARACTERS_PER_TURN
        self._ended_in_return = False

    def mask(self, text: str) -> str:
        return self._masker.mask(printable(text))

    def notice(self, message: str) -> None:
        self.add("run.notice", text=self.mask(message))

    def add(self, kind: str, **data: Any) -> None:
        self._close_text()
        self._append(kind, data)
        self._on_event()

    def on_activity(self, activity: Activity) -> None:
        if activity.kind == "text":
            text = self._text + self._masker.feed(self._as_lines(activity.text))
            self._left_out += max(0, len(text) - _CHARACTERS_PER_BATCH)
            self._text = text[-_CHARACTERS_PER_BATCH:]
            self._on_event()
        elif activity.kind == "tool" and len(self._waiting) < _TOOL_LINES_PER_BATCH and self._allowance > 0:
            line = one_line(self._masker.mask(activity.text), 300)
            self._allowance -= len(line)
            self.add("run.tool", text=line, **({"retracts": True} if activity.retracts else {}))

    def end_turn(self) -> None:
        """Flushes a turn's output. Its last words are kept however much came before them."""
        self._text += self._masker.flush()
        self._allowance = CHARACTERS_PER_TURN
        self._close_text()
        self._allowance = CHARACTERS_PER_TURN

    def take(self) -> list[StreamEvent]:
        self._close_text()
        taken, self._waiting = self._waiting, []
        return taken

    def put_back(self, batch: list[StreamEvent]) -> None:
        self._waiting[:0] = batch

    def _as_lines(self, text: str) -> str:
        """Turns the carriage returns of a progress bar into lines. The two characters of a CRLF may come apart."""
        rest = text.removeprefix("\n") if self._ended_in_return else text
        self._ended_in_return = text.endswith("\r")
        return re.sub(r"\r+\n?", "\n", rest)

    def _close_text(self) -> None:
        if self._text and self._allowance > 0:
            gap = f"[... {self._left_out} characters left out ...]\n" if self._left_out else ""
            self._allowance -= len(self._text)
            self._append("run.output", {"text": gap + self.mask(self._text)})
            self._text, self._left_out = "", 0

    def _append(self, kind: str, data: dict[str, Any]) -> None:
        stream_event = StreamEvent(
            kind=kind, run_id=self._spec.id, project_id=self._spec.project_id, data=data
        )
        self._waiting.append(stream_event)
        if self._observer:
            self._observer(stream_event)
