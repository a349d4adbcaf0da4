"""Gives the typist an order, and reads its answers."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from gema0.agents.desktop.typist import Order
from gema0.core.text import one_line
from gema0.notes.window_map import Target
from gema0.workspace.environment import inherited

_DESKTOP_VARIABLES = ("DISPLAY", "XAUTHORITY")
_GRACE = 2.0
Answers = AsyncIterator[dict[str, Any]]


@asynccontextmanager
async def ordered(order: Order) -> AsyncIterator[Answers]:
    # Not through a Site: on X11 a child has to outlive the typist, to hold the restored clipboard.
    pipe = asyncio.subprocess.PIPE
    typist = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "gema0.agents.desktop.typist"),
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.STDOUT,
        env=inherited(_DESKTOP_VARIABLES),
        limit=4 * 1024 * 1024,
        start_new_session=True,
    )
    assert typist.stdin and typist.stdout
    typist.stdin.write(order.model_dump_json().encode() + b"\n")
    try:
        yield _answers(typist, typist.stdout)
    finally:
        typist.stdin.close()
        for end in (typist.terminate, typist.kill):
            with suppress(ProcessLookupError, TimeoutError):
                end()
                await asyncio.wait_for(typist.wait(), _GRACE)


async def _answers(typist: asyncio.subprocess.Process, output: asyncio.StreamReader) -> Answers:
    last_words = ""
    async for line in output:
        if line.startswith(b'{"'):
            yield json.loads(line)
        else:
            last_words = line.decode(errors="replace")
    if await typist.wait():
        yield {"error": f"The desktop driver crashed: {one_line(last_words, 300)}"}


async def find_window(target: Target) -> tuple[str | None, str | None]:
    """The title of the window that a push would reach, or why there is none. Nothing is typed."""
    facts: dict[str, Any] = {"error": "The desktop did not answer."}
    with suppress(TimeoutError):
        async with asyncio.timeout(15), ordered(Order(task="find", target=target)) as answers:
            facts = await anext(answers, facts)
    return facts.get("window"), facts.get("error")
