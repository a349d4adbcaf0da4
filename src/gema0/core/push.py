"""A push: one delivery of text to an editor window."""

from typing import Literal

from gema0.core.frozen import Frozen

PushStatus = Literal["queued", "sending", "delivered", "failed", "cancelled"]
Priority = Literal["high", "medium", "low"]

# As UTF-8 this fits into one X11 request. A longer text belongs in a file that the push mentions.
LONGEST_PUSH = 50_000


class Push(Frozen):
    id: int = 0
    # The notes folder that it comes from, and whose window map names its target.
    notes_dir: str
    project_id: str | None = None
    run_id: str | None = None
    desktop: str = "default"
    target: str
    text: str
    file: str | None = None
    priority: Priority = "medium"
    # While autonomy is off, only the pushes that a person typed are sent.
    automatic: bool = True
    # Pushes with one key stand for the same thing, such as one instruction or one rule's last change.
    key: str | None = None
    status: PushStatus = "queued"
    attempts: int = 0
    next_at: float = 0
    last_error: str | None = None
    updated_at: float = 0
