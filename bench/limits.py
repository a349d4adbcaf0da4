"""Each limit of docs/reference/limits.md that input can reach, at its size and past it, in 1 GiB and 20 seconds.

`./dev bench limits` prints a Markdown table. It needs Linux.
"""

import asyncio
import json
import multiprocessing
import os
import resource
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from gema0.core.errors import InputError, TooLargeError
from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.parsers import PARSERS
from tests.support.server import TOKEN, Client, http_client, server_process

MEMORY, SECONDS = 2**30, 20
# Repeated up to the limit, these are what makes a careless parser slow.
FILLERS = (
    "a",
    " ",
    "\n",
    "[",
    "- ",
    "- a\n",
    "> ",
    "*a",
    "<!--",
    "a: b\n",
    "@a.",
    '[{"',
    "a.",
    "## Status\n",
)


def inputs(parser):
    for filler in (*FILLERS, parser.sample):
        half = len(parser.sample) // 2
        for start in ("", parser.sample[:4], parser.sample[:half], parser.sample):
            yield start + filler * ((parser.limit - len(start)) // len(filler))
    with suppress(ValueError):
        [entries] = json.loads(parser.sample).values()
        entry = json.dumps(entries[0]).replace("shop", "shop%06d", 2)
        many = (entry.replace("%06d", f"{n:06}") for n in range(parser.limit // (len(entry) + 20)))
        yield f"[{','.join(many)}]"


def slowest_parse(name, file):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    parser, slowest = PARSERS[name], (0, "")
    for text in inputs(parser):
        file.write_text(text)
        started = time.process_time()
        resource.setrlimit(resource.RLIMIT_CPU, (int(started) + SECONDS, resource.RLIM_INFINITY))
        with suppress(InputError):
            parser.read(file)
        slowest = max(slowest, (time.process_time() - started, text[-12:]))
    file.write_text("a" * (parser.limit + 1))
    with suppress(TooLargeError):
        parser.read(file)
        raise AssertionError("it was not refused")
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"| {name} | {parser.limit // 1024} KiB | {slowest[0]:.2f} s of CPU, for {slowest[1]!r} | {memory} MiB |"
    )


async def requests(folder):
    os.environ["GEMA0_HOME"] = str(folder / "home")
    with server_process(folder, "--no-worker") as server:
        process, admin = psutil.Process(server.process.pid), Client(http_client(server.url), TOKEN)
        process.rlimit(psutil.RLIMIT_DATA, (MEMORY, MEMORY))
        project = await admin.project_in(Checkout.create(folder / "repo", MEDIAN_PROJECT))
        here, session, last = f"projects/{project['id']}", await admin.post("sessions"), {}
        run = {"project_id": project["id"], "agent": "manual", "checks": ["true"]}

        def chained(number):
            return {"title": "Item", "depends_on": [last["id"]] if number else []}

        sizes = {
            "a goal": (500_000, "POST", "runs", lambda n: {**run, "goal": "a " * (n // 2) + "a" * (n % 2)}),
            "a file": (2 * 2**20, "PUT", f"{here}/files?path=big", lambda n: {"content": "\n" * n}),
            "a description": (50_000, "PATCH", here, lambda n: {"description": "a" * n}),
        }
        counts = {
            "plan items, in one chain": (2000, "POST", f"{here}/plan", chained),
            "todos": (1000, "POST", f"sessions/{session['id']}/todos", lambda n: {"content": "Todo"}),
            "tokens": (99, "POST", f"users/{(await admin.user('user')).id}/tokens", lambda n: {}),
        }
        for name, (limit, method, path, body) in (sizes | counts).items():
            for number in [limit] if name in sizes else range(limit):
                started = time.perf_counter()
                last = await asyncio.wait_for(admin.call(method, path, body(number)), SECONDS)
            seconds = time.perf_counter() - started
            assert (await admin.send(method, path, body(limit + 1))).status_code in (413, 422)
            print(
                f"| {name} | {limit:,} | {seconds:.2f} s | {process.memory_info().rss // 2**20} MiB |",
                flush=True,
            )


if __name__ == "__main__":
    print("| input | size | slowest | memory |\n| --- | --- | --- | --- |", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for parser_name in PARSERS:
            child = multiprocessing.Process(
                target=slowest_parse, args=(parser_name, Path(scratch, "input.md"))
            )
            child.start()
            child.join()
            if child.exitcode:
                print(
                    f"| {parser_name} | | failed on {Path(scratch, 'input.md').read_text()[-12:]!r} | |",
                    flush=True,
                )
        asyncio.run(requests(Path(scratch)))
