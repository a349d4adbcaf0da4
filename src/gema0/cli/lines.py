"""A run's events as lines of text, the same live and in `gema0 log`."""

from collections.abc import Iterator, Mapping
from typing import Any

from gema0.core.stream_event import StreamEvent
from gema0.core.text import one_line

_STYLE = {"verified": "green", "failed": "red", "suspect": "yellow"}


def lines_of(stream_event: StreamEvent) -> Iterator[tuple[str, str]]:
    """Yields an event's lines, each with its style. Streamed output is left to the caller."""
    data = stream_event.data
    match stream_event.kind:
        case "run.notice":
            yield data["text"], "dim"
        case "run.message":
            yield f"A message waits for the next turn: {one_line(data['text'], 160)}", "dim"
        case "run.tool":
            yield f"  {data['text']}", "dim"
        case "run.state" if data["action"] == "turn" and data["is_new"]:
            yield f"Iteration {data['iteration'] + 1} of at most {data['max_iterations']}", "bold"
        case "run.state" if data["action"] in ("plan", "audit") and data["is_new"]:
            yield f"Asking the {data['owner']}", "dim"
        case "run.report":
            yield _said(data), ""
        case "run.iteration":
            if not data.get("is_reported"):
                yield _said(data), ""
            yield f"  Gema0 finds: {data['result']}", _STYLE.get(data["status"], "")


def _said(data: Mapping[str, Any]) -> str:
    return f"  The agent says ({data['claim']}): {one_line(data['summary'], 160)}"
