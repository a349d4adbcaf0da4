"""The JSON objects that a program prints, one to a line, among whatever else it prints."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

LONGEST_LINE = 64 * 1024 * 1024


class LineTooLongError(Exception):
    def __str__(self) -> str:
        return (
            f"The agent sent a message of over {LONGEST_LINE // 2**20} MiB, which is more than Gema0 reads."
        )


async def read_objects(stream: asyncio.StreamReader) -> AsyncIterator[dict[str, Any]]:
    line = bytearray()
    while chunk := await stream.read(256 * 1024):
        if not line and b"{" not in chunk:
            continue
        for piece in chunk.splitlines(keepends=True):
            # What comes before the first brace is a banner or a terminal code, and is not kept.
            line += piece if line else b"".join(piece.partition(b"{")[1:])
            if len(line) > LONGEST_LINE:
                raise LineTooLongError
            if line.endswith((b"\n", b"\r")):
                if found := _parse(line):
                    yield found
                line.clear()
        await asyncio.sleep(0)  # A flood must not starve the timers.
    if found := _parse(line):
        yield found


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _parse(line: bytearray) -> dict[str, Any] | None:
    try:
        found: dict[str, Any] = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return found
