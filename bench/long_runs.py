"""What an iteration costs beside real work, late in a long run, and in a large repository.

`./dev bench long_runs` prints a Markdown table. Times are taken from the run's own record of its iterations.
"""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import gema0
from bench.loop import AGENT, CHECK, new_repository
from gema0.service.installation import open_installation
from gema0.store import runs

FILES = 50_000


async def iteration_seconds(repo, count, agent=AGENT, check=CHECK):
    """Of each iteration but the first, which shares its start with the baseline."""
    run = await gema0.run("goal", repo=repo, agent_command=agent, checks=[check], max_iterations=count)
    assert run.iteration == count, run.detail
    async with open_installation() as app:
        return [later.at - earlier.at for earlier, later in pairwise(await app.db.read(runs.history, run.id))]


def shell_seconds(repo, command):
    started = time.perf_counter()
    subprocess.run(command, shell=True, cwd=repo, capture_output=True)
    return time.perf_counter() - started


def large_repository(parent):
    repo = new_repository(parent)
    for number in range(FILES):
        file = repo / f"package_{number // 1000}" / f"module_{number // 50}" / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(number))
    subprocess.run(
        "git add -A && git -c gc.auto=0 commit -qm Grow && git gc -q", shell=True, cwd=repo, check=True
    )
    time.sleep(1)  # Git reads again every file that is as young as its index.
    shell_seconds(repo, "git status")
    return repo


def row(what, ours, baseline, most):
    result = "met" if ours <= most * baseline else "missed"
    print(
        f"| {what} | {ours * 1000:.0f} ms | {baseline * 1000:.0f} ms | {most}× | {result}: {ours / baseline:.2f}× |"
    )


async def main(parent):
    os.environ["GEMA0_HOME"] = str(parent / "home")
    print("| | Gema0 | baseline | target | result |\n| --- | --- | --- | --- | --- |")
    agent, check = f"sleep 1; {AGENT}", f"sleep 1; {CHECK}"
    ours = statistics.mean(await iteration_seconds(new_repository(parent), 21, agent, check))
    body, repo = (
        f"echo goal | sh -c '{agent}'; git add -A; git commit -qm turn; sh -c '{check}'",
        new_repository(parent),
    )
    row("1 s agent, 1 s check", ours, shell_seconds(repo, f"for i in $(seq 20); do {body}; done") / 20, 1.1)

    long = await iteration_seconds(new_repository(parent), 310)
    row("iterations 291 to 310", statistics.median(long[-20:]), statistics.median(long[1:21]), 1.1)

    repo = large_repository(parent)
    ours = statistics.median(await iteration_seconds(repo, 16))
    commits = [
        shell_seconds(repo, "echo turn >> work.txt; git add -A && git commit -qm turn") for _ in range(15)
    ]
    row("50,000 files", ours, statistics.median(commits), 2)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
