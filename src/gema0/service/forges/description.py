"""A request's description, of which Gema0 owns one marked part. The rest is what people wrote."""

import hashlib
import re

from gema0.core.forge_text import without_mentions
from gema0.core.text import clip

LONGEST = 60_000
_LIMIT, _SPARE = 65_536, 600  # GitHub's limit, and room for the marks.
_PART = re.compile(r"<!-- gema0 ([0-9a-f]{8}) -->(.*?)<!-- /gema0 \1 -->", re.DOTALL)
_SUPERSEDED = (
    "\n\n---\n\n**The receipt above was edited by hand, and is of earlier work. This one is current.**"
)


def fitted(text: str, room: int = LONGEST) -> str:
    # A cut can open a code block, and so turn what it quotes into prose.
    return text if len(text) <= room else clip(without_mentions(text), room)


def updated(description: str, text: str) -> str:
    """Returns the description with `text` as Gema0's part. A part that somebody has edited stays, above it."""
    before, after = description, ""
    last = next(reversed(list(_PART.finditer(description))), None)
    if last and last[1] == _digest(last[2]):
        before, after = description[: last.start()], description[last.end() :]
    elif last:
        before += _SUPERSEDED + "\n\n"
    elif description:
        before += "\n\n"
    if (room := _LIMIT - _SPARE - len(before + after)) < _SPARE:
        return description
    # GitLab runs a line that begins with a slash as a command, such as /merge, and so do bots on GitHub.
    text = re.sub(r"<!--(?= /?gema0 )", "<!-- ", fitted(text, room)).replace("\n/", "\n /")
    digest = _digest(text)
    if last and last[1] == digest:
        return description
    return f"{before}<!-- gema0 {digest} -->\n{text.rstrip()}\n\n<!-- /gema0 {digest} -->{after}"


def _digest(text: str) -> str:
    """White space is left out, since saving the page in a browser changes the ends of its lines."""
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:8]
