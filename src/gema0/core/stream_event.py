import time
from typing import Any

from pydantic import Field

from gema0.core.frozen import Frozen


class StreamEvent(Frozen):
    """One entry of the event stream that logs, live views and clients read. Its id is their cursor."""

    id: int = 0
    at: float = Field(default_factory=time.time)
    kind: str
    project_id: str | None = None
    run_id: str | None = None
    session_id: str | None = None
    data: dict[str, Any] = {}
