"""How often does `faster` hold for a change that alters nothing, on a busy machine? About 15 minutes.

    python -m bench.proof.no_change

Each change renames one variable. Meanwhile one process for each core works in bursts of random length.
"""

import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Process
from os import cpu_count
from pathlib import Path

import gema0
from bench.proof.results import own_installation
from tests.support.checkout import Checkout

CHANGES = 100
_WORK = """\
def work(count):
    {name} = 0
    for each in range(count):
        {name} += each % 7
    return {name}
"""


@contextmanager
def busy_machine() -> Iterator[None]:
    loads = [Process(target=_bursts, args=(seed,), daemon=True) for seed in range(cpu_count() or 1)]
    try:
        for load in loads:
            load.start()
        yield
    finally:
        for load in loads:
            load.kill()


def _bursts(seed: int) -> None:
    rng = random.Random(seed)
    while True:
        until = time.monotonic() + rng.uniform(0.05, 2)
        while time.monotonic() < until:
            pass
        time.sleep(rng.uniform(0.05, 2))


async def main(folder: Path) -> None:
    files = {
        "work.py": _WORK.format(name="total"),
        "bench.py": "from work import work\nprint(work(300_000))\n",
    }
    repo, outcomes = Checkout.create(folder, files), Counter[str]()
    with own_installation(), busy_machine():
        for number in range(CHANGES):
            repo.commit({"work.py": _WORK.format(name=f"sum{number}")})
            verdict = await gema0.verify(
                folder, base="HEAD~1", checks=["true"], claims=["faster: python -S bench.py"]
            )
            outcomes[verdict.claims[0].outcome] += 1
    print(dict(outcomes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
