"""What Gema0 adds to a shell loop with the same agent, check and commit; and how fast it starts.

Run it with `./dev bench loop` on an idle machine. It prints a Markdown table.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
# Each turn changes the code and the failure, so no stop for lack of progress cuts the run short.
AGENT = "cat >/dev/null; echo turn >> work.txt"
CHECK = "wc -l < work.txt; false"
FEW, MANY = 5, 105
LIBRARIES = "import typer, rich.console, pydantic_settings, sqlalchemy, sqlalchemy.dialects.sqlite"


def seconds(command: list[str], cwd: Path, status: int = 0, **variables: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return time.perf_counter() - started


def new_repository(parent: Path) -> Path:
    repo = Path(tempfile.mkdtemp(dir=parent))
    for name in ("work.txt", *(f"module_{number}.txt" for number in range(200))):
        (repo / name).write_text(name)
    setup = "git init -q && git config user.name B && git config user.email b@example.com"
    seconds(["sh", "-c", f"{setup} && git add -A && git commit -qm Start"], repo)
    return repo


def shell_loop(parent: Path, iterations: int) -> float:
    body = f"echo goal | sh -c '{AGENT}'; git add -A; git commit -qm turn; sh -c '{CHECK}'"
    return seconds(
        ["sh", "-c", f"for i in $(seq {iterations}); do {body}; done; true"], new_repository(parent)
    )


def gema0_loop(parent: Path, iterations: int, sandbox: str) -> float:
    repo = new_repository(parent)
    run = [str(BIN / "gema0"), "run", "goal", "--agent-command", AGENT, "--check", CHECK]
    taken = seconds([*run, "--max-iterations", str(iterations)], repo, 3, GEMA0_SANDBOX=sandbox)
    assert (
        json.loads(subprocess.check_output([BIN / "gema0", "status", "--json"]))[0]["iteration"] == iterations
    )
    return taken


def per_iteration(loop, *args: object) -> float:
    """The slope between a short run and a long one, which leaves out the start. Median of three."""
    parent, *rest = args
    slopes = [(loop(parent, MANY, *rest) - loop(parent, FEW, *rest)) / (MANY - FEW) for _ in range(3)]
    return statistics.median(slopes)


def side_by_side(cwd: Path, *commands: list[str]) -> list[float]:
    rounds = [[seconds(command, cwd) for command in commands] for _ in range(15)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def row(what: str, ours: float, baseline: float, against: str, target: str, met: bool) -> None:
    print(
        f"| {what} | {ours * 1000:.0f} ms | {baseline * 1000:.0f} ms ({against}) | {target} | {'met' if met else 'missed'} |"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        parent = Path(folder)
        os.environ["GEMA0_HOME"] = str(parent / "home")
        print("| | Gema0 | baseline | target | |\n| --- | --- | --- | --- | --- |")
        shell = per_iteration(shell_loop, parent)
        for sandbox in ("on", "off"):
            ours = per_iteration(gema0_loop, parent, sandbox)
            row(
                f"one iteration, sandbox {sandbox}",
                ours,
                shell,
                "shell loop",
                "adds 100 ms at most",
                ours - shell <= 0.1,
            )
        ours, theirs = side_by_side(
            parent,
            [str(BIN / "gema0"), "--help"],
            [str(BIN / "pytest"), "--help", "--disable-plugin-autoload"],
        )
        row("`gema0 --help`", ours, theirs, "`pytest --help`, no plugins", "no slower", ours <= theirs)
        ours, theirs = side_by_side(parent, [str(BIN / "gema0"), "status"], [sys.executable, "-c", LIBRARIES])
        row(
            "`gema0 status`, 12 runs",
            ours,
            theirs,
            "importing its libraries",
            "1.3× at most",
            ours <= 1.3 * theirs,
        )


if __name__ == "__main__":
    main()
