"""What does the proof cost, in runs of the suite? Times `gema0 verify` and a hook's stop, beside the bare checks.

    python -m bench.proof.cost FOLDER [PROJECT ...]

It needs uv, Node, Go 1.23 or later, and Python 3.13 for NetworkX. FOLDER, outside this repository, takes the clones.
A clone that is already there is used. A first stop runs the base. Then the three take turns, and each figure is a
median. Every proof gets a head that none has seen.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench.proof.results import own_installation
from tests.support.checkout import Checkout

VENV = "uv venv -q --allow-existing .venv && uv pip install -q -p .venv --compile-bytecode pytest"
RICH = f"{VENV} attrs typing_extensions markdown-it-py pygments==2.19.2"
# That test fails at random.
RICH_CHECK = "pytest -q --deselect tests/test_console.py::test_brokenpipeerror"
GO = "go test -count=1 ./..."
GEMA0 = [sys.executable, "-m", "gema0"]


class Project(NamedTuple):
    repository: str
    change: str
    check: str
    prepare: str = "true"
    rounds: int = 3


PROJECTS = {
    "calls": Project("", "main", "pytest -q", VENV),
    "rich": Project("Textualize/rich", "73ee8232", RICH_CHECK, RICH),
    "rich-loop": Project("Textualize/rich", "87e7ca27", RICH_CHECK, RICH),
    "rich-prompt": Project("Textualize/rich", "95fe8ff5", RICH_CHECK, RICH),
    "click": Project("pallets/click", "07c909f23f0f", "pytest -q", f"{VENV} -e ."),
    "more-itertools": Project("more-itertools/more-itertools", "d992be0de938", "pytest -q tests", VENV),
    "commander": Project("tj/commander.js", "68199e64b318", "jest", "npm ci --ignore-scripts"),
    "chi": Project("go-chi/chi", "29164f023bf9", GO),
    "pflag": Project("spf13/pflag", "95a0aa35", GO),
    "networkx": Project(
        "networkx/networkx",
        "6eb2a1db9",
        "pytest -q --doctest-modules --runslow networkx",
        f"{VENV.replace('uv venv', 'uv venv -p 3.13')} -e '.[default]' && pytest -q --co networkx",
        rounds=1,
    ),
}


def small_calls(folder: Path) -> None:
    """Twenty tests make millions of small calls. The change renames a variable in a function that none calls."""
    code = "def step(n):\n    return n + 1\n\n\ndef unused(n):\n    {0} = n * 2\n    return {0}\n"
    test = (
        "\n\ndef test_{}():\n    n = 0\n    for _ in range(10_000_000):\n"
        "        n = step(n)\n    assert n == 10_000_000\n"
    )
    files = {"sums.py": code.format("a"), ".gitignore": ".venv\n__pycache__\n"}
    files["test_sums.py"] = "from sums import step\n" + "".join(map(test.format, range(20)))
    Checkout.create(folder, files).commit({"sums.py": code.format("twice")})


def timed(command: str | list[str], repo: Checkout, given: str = "") -> tuple[float, str]:
    tools = [str(repo.path / ".venv/bin"), str(repo.path / "node_modules/.bin"), os.environ["PATH"]]
    env = os.environ | {"CI": "true", "PATH": os.pathsep.join(tools)}
    began = time.monotonic()
    options = {"cwd": repo.path, "env": env, "input": given, "capture_output": True, "text": True}
    done = subprocess.run(command, shell=isinstance(command, str), **options)
    assert not done.returncode, (done.stdout + done.stderr)[-3000:]
    return time.monotonic() - began, done.stdout


def apply(repo: Checkout, change: str) -> None:
    """Makes the change in the checkout, with a new comment at the end of one of its files."""
    repo.git("read-tree", "--reset", "-u", change)
    changed = repo.git("diff", "--name-only", "HEAD").split()
    file = next(path for path in changed if re.search(r"\.(py|js|go)$", path) and "test" not in path)
    repo.write({file: f"{repo.read(file)}\n{'#' if file.endswith('.py') else '//'} {time.time()}\n"})


def stop(repo: Checkout, change: str) -> tuple[float, str]:
    repo.git("checkout", "--quiet", "--force", "--detach", f"{change}~1")
    repo.git(
        "clean", "-fdq"
    )  # What the bare suite left would be part of the hook's base, but not of verify's.
    session = {"session_id": str(time.time()), "cwd": str(repo.path)}
    timed(
        [*GEMA0, "hook", "start", "claude"],
        repo,
        json.dumps(session | {"hook_event_name": "UserPromptSubmit"}),
    )
    apply(repo, change)
    seconds, answer = timed(
        [*GEMA0, "hook", "stop", "claude"], repo, json.dumps(session | {"hook_event_name": "Stop"})
    )
    assert "Gema0: verified" in answer, answer
    return seconds, json.loads(answer)["systemMessage"].splitlines()[0]


def verify(repo: Checkout, change: str) -> tuple[float, str]:
    apply(repo, change)
    repo.commit({})
    seconds, verdict = timed([*GEMA0, "verify", "--base", "HEAD~1", "--json"], repo)
    return seconds, json.loads(verdict)["headline"]


def measure(folder: Path, name: str) -> str:
    project = PROJECTS[name]
    repo = Checkout(folder / (project.repository.rpartition("/")[2].removesuffix(".js") or name))
    if not repo.path.exists() and project.repository:
        Checkout(folder).git("clone", "--quiet", f"https://github.com/{project.repository}", repo.path.name)
    elif not repo.path.exists():
        small_calls(repo.path)
    repo.git("checkout", "--quiet", "--force", "--detach", project.change)
    timed(project.prepare, repo)
    # The project's commit hooks are no part of its suite.
    os.environ |= {"GEMA0_CHECKS": json.dumps([project.check]), "GEMA0_COMMIT_GATES": "false"}
    stop(repo, project.change)
    rounds = [
        (stop(repo, project.change), verify(repo, project.change), timed(project.check, repo))
        for _ in range(project.rounds)
    ]
    hook, proof, suite = (
        statistics.median(seconds for seconds, _ in column) for column in zip(*rounds, strict=True)
    )
    figures = [f"{suite:.1f} s", f"{proof:.1f} s", f"{proof / suite:.2f}×", f"{1.25 * suite + 3:.1f} s"]
    figures += [f"{hook:.1f} s", f"{hook / suite:.2f}×", rounds[-1][1][1], rounds[-1][0][1]]
    return f"| {name} | {' | '.join(figures)} |"


if __name__ == "__main__":
    place = Path(sys.argv[1]).resolve()
    place.mkdir(parents=True, exist_ok=True)
    print("| | the suite | verify | ratio | target | a stop | ratio | verify says | the stop says |")
    with own_installation():
        for chosen in sys.argv[2:] or PROJECTS:
            print(measure(place, chosen), flush=True)
