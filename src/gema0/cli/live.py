"""Shows a run as it goes: a live footer in a terminal, plain lines anywhere else."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TextIO

from gema0.cli.lines import lines_of
from gema0.core.stream_event import StreamEvent
from gema0.core.text import format_duration, one_line, printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_DOING = {
    "prepare": "checking the base",
    "plan": "the architect plans",
    "instruct": "writing the instruction",
    "turn": "the agent works",
    "save": "saving the work",
    "verify": "proving the work",
    "audit": "the auditor reviews",
    "seal": "signing the receipt",
}
_TAIL_LINES = 4


class View:
    def __init__(self, stream: TextIO) -> None:
        self.run_id: str | None = None
        self.is_live = stream.isatty()
        self._stream = stream
        self._live: Live | None = None
        self._state: dict[str, Any] = {}
        self._state_at = time.monotonic()
        self._tail = ""
        self._prefixes: dict[str | None, str] = {}
        # A reader that has paused, such as a pager, must not keep the event loop from renewing the lease.
        self._printer = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._printer.shutdown()
        if self._live:
            with suppress(OSError):
                self._live.stop()

    def name_rivals(self, race: Sequence[str]) -> None:
        """Prefixes each rival's lines with the end of its run's id, which commands accept too."""
        self._prefixes = {run_id: f"[{run_id.rpartition('-')[2]}] " for run_id in race}

    def echo(self, text: str, style: str = "") -> None:
        self._printer.submit(self._print, text, style)

    def _print(self, text: str, style: str) -> None:
        # A reader that has left, such as a closed terminal, is no reason to drop the work.
        with suppress(OSError):
            if self._live:
                self._live.console.print(
                    printable(text), style=style, markup=False, highlight=False, emoji=False
                )
            else:
                print(printable(text), file=self._stream)

    def observe(self, stream_event: StreamEvent) -> None:
        self.run_id = stream_event.run_id
        if self.is_live and self._live is None:
            self._start()
        match stream_event.kind:
            case "run.state":
                self._state, self._state_at, self._tail = dict(stream_event.data), time.monotonic(), ""
            case "run.usage":
                self._state["cost_usd"] = stream_event.data["cost_usd"]
            case "run.output":
                self._tail = (self._tail + stream_event.data["text"])[-2000:]
        for line, style in lines_of(stream_event):
            self.echo(self._prefixes.get(stream_event.run_id, "") + line, style)

    def _start(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        self._spinner = Spinner("dots", style="cyan")
        console = Console(file=self._stream)
        self._live = Live(console=console, get_renderable=self._footer, transient=True, refresh_per_second=6)
        self._live.start()

    def _footer(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        state = self._state
        if not state.get("action"):
            return ""
        turn = state["iteration"] + (state["action"] == "turn")
        facts = [
            f"{state['phase']}: {_DOING[state['action']]}",
            f"iteration {turn}/{state['max_iterations']}",
            format_duration(round(state["seconds"] + time.monotonic() - self._state_at)),
            *([f"${state['cost_usd']:.2f}"] if state["cost_usd"] is not None else []),
            "Ctrl-C stops",
        ]
        self._spinner.update(text=Text(" · ".join(facts), style="cyan"))
        said = [line for line in self._tail.splitlines() if line.strip()][-_TAIL_LINES:]
        tail = (Text(f"  │ {one_line(line, 300)}", "dim", no_wrap=True, overflow="ellipsis") for line in said)
        return Group(*tail, self._spinner)
