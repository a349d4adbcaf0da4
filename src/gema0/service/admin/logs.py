"""The log of a service, on standard error: text for people, or one JSON object per line."""

import json
import logging
from datetime import UTC, datetime

from gema0.core.text import printable
from gema0.workspace.environment import live_masker

_FIELDS = ("run_id", "method", "route", "status", "ms", "address")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = live_masker().mask(printable(super().format(record)))
        at = datetime.fromtimestamp(record.created, UTC)
        if not self._as_json:
            return f"{at.astimezone():%H:%M:%S} {record.levelname.lower()}: {message}"
        entry = {
            "at": at.isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
        }
        return json.dumps(entry | {name: vars(record)[name] for name in _FIELDS if name in vars(record)})


def start(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(log_format == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("gema0").setLevel(logging.INFO)
    # A line for each request would drown a terminal.
    logging.getLogger("gema0.requests").disabled = log_format != "json"
    # With a handler of ours, DBOS adds none of its own.
    engine = logging.getLogger("dbos")
    engine.handlers, engine.propagate = [handler], False
