# mypy: ignore-errors
"""Runs in the project's Python, which may be old. Reads a hook's request, and writes its answers."""

import json
import os

# Tests may replace the originals.
dumps, getpid, open_file, write, close = json.dumps, os.getpid, os.open, os.write, os.close


def request(folder):
    with open(os.path.join(folder, "request.json")) as file:
        return json.load(file)


def report(folder, row):
    try:
        file = open_file("%s/%d.jsonl" % (folder, getpid()), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        write(file, (dumps(row) + "\n").encode())
        close(file)
    except Exception:
        pass
