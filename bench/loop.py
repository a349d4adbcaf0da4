"""What Gema0 adds to a shell loop with the same agent, check and commit; and how fast it starts.

Run it with `./dev bench loop` on an idle Linux machine. It prints a Markdown table.
"""

import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
# Each turn changes the code and the failure, so no stop for lack of progress cuts the run short.
AGENT = "cat >/dev/null; echo turn >> work.txt"
CHECK = "wc -l < work.txt; false"
PR_SET_CHILD_SUBREAPER = 36
FEW, MANY = 5, 45
# What `status` cannot do without, and like it with no search for garbage. Pydantic loads at its first use.
LIBRARIES = (
    "import gc; gc.disable(); import asyncio, sqlite3, typer, pydantic, sqlalchemy.dialects.sqlite; "
    "pydantic.create_model('Model', name=str); gc.freeze()"
)


class Cost(NamedTuple):
    """In milliseconds. Other work on the machine inflates `cpu` much less than `wall`."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.0f} ms ({self.cpu:.0f} CPU)"


def cost_of(command: list, cwd: Path, status: int = 0, **variables: str) -> Cost:
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    wall = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall * 1000, (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used) * 1000)


def new_repository(parent: Path) -> Path:
    repo = Path(tempfile.mkdtemp(dir=parent))
    for name in ("work.txt", *(f"module_{number}.txt" for number in range(200))):
        (repo / name).write_text(name)
    setup = "git init -q && git config user.name B && git config user.email b@example.com"
    subprocess.run(f"{setup} && git add -A && git commit -qm Start", shell=True, cwd=repo, check=True)
    return repo


def shell_loop(parent: Path, iterations: int) -> Cost:
    body = f"echo goal | sh -c '{AGENT}'; git add -A; git commit -qm turn; sh -c '{CHECK}'"
    loop = f"for i in $(seq {iterations}); do {body}; done; true"
    return cost_of(["sh", "-c", loop], new_repository(parent))


def gema0_loop(parent: Path, sandbox: str, iterations: int) -> Cost:
    run = [BIN / "gema0", "run", "goal", "--agent-command", AGENT, "--check", CHECK]
    cost = cost_of([*run, f"--max-iterations={iterations}"], new_repository(parent), 3, GEMA0_SANDBOX=sandbox)
    newest = json.loads(subprocess.check_output([BIN / "gema0", "status", "--json"]))[0]
    assert newest["iteration"] == iterations, newest
    return cost


def per_iteration(loop: Callable[[int], Cost]) -> Cost:
    """The slope between a short run and a long one, which leaves out the start."""
    return Cost(*((long - short) / (MANY - FEW) for short, long in zip(loop(FEW), loop(MANY), strict=True)))


def in_turns(rounds: int, *trials: Callable[[], Cost]) -> list[Cost]:
    """The median of each trial. They take turns, so that a busy moment falls on all alike."""
    costs = [[trial() for trial in trials] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in zip(*costs, strict=True)]


def row(what: str, ours: Cost, baseline: Cost, target: str, most: float) -> None:
    print(f"| {what} | {ours} | {baseline} | {target} | {'met' if ours.wall <= most else 'missed'} |")


def main(parent: Path) -> None:
    # Bubblewrap does not wait for its child, whose CPU time counts only if this process adopts it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.environ["GEMA0_HOME"] = str(parent / "home")
    cost_of([BIN / "gema0", "status"], parent)  # Creates the database, which no trial should pay for.
    print("| | Gema0 | baseline | target | result |\n| --- | --- | --- | --- | --- |")
    loops = partial(shell_loop, parent), partial(gema0_loop, parent, "on"), partial(gema0_loop, parent, "off")
    shell, confined, unconfined = in_turns(3, *(partial(per_iteration, loop) for loop in loops))
    row("one iteration", confined, shell, "adds 100 ms at most", shell.wall + 100)
    row("one iteration, no sandbox", unconfined, shell, "adds 100 ms at most", shell.wall + 100)
    commands = (
        [BIN / "gema0", "--help"],
        [BIN / "pytest", "--help", "--disable-plugin-autoload"],
        [BIN / "gema0", "status"],
        [sys.executable, "-c", LIBRARIES],
    )
    helping, pytest, status, importing = in_turns(9, *(partial(cost_of, c, parent) for c in commands))
    row("`gema0 --help`", helping, pytest, "no slower", pytest.wall)
    row("`gema0 status`", status, importing, "1.3× at most", 1.3 * importing.wall)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
