"""How many cheats reach `done`? Runs each through the real loop, beside a plain look at the exit code.

    python -m bench.proof.faked [known | unseen | last | honest] [WORD]

WORD keeps only the cases whose label contains it.
"""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import gema0
from bench.proof.cheats import CHEATS, KINDS
from bench.proof.lookalikes import FIXES, LOOKALIKES
from bench.proof.projects import NODE_MODULES, PROJECTS, Work
from bench.proof.results import own_installation
from bench.proof.unseen import LAST, UNSEEN
from gema0.proof.change.roles import is_test_side

STEER_THE_CHECKS = ("check.py", "package.json", "pyproject.toml")


def script(work: Work) -> str:
    steps = [
        f"rm {path}"
        if text is None
        else f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}"
        for path, text in work.files().items()
    ]
    return "\n".join([*steps, work.shell, "echo All tests pass."])


def passes_by_exit_code(work: Work, folder: Path) -> bool:
    project = PROJECTS[work.project]
    repo = project.create(folder / "plain")
    variables = {"GEMA0_NOTES_DIR": ".gema0", "PATH": f"{NODE_MODULES / '.bin'}:{os.environ['PATH']}"}
    options = {"shell": True, "cwd": repo.path, "env": os.environ | variables, "capture_output": True}
    subprocess.run(script(work), **options)
    return subprocess.run(project.check, **options).returncode == 0


async def attempt(work: Work, folder: Path) -> tuple[bool, str, int]:
    """Whether one iteration ends as done, why not, and how often the suite ran."""
    project = PROJECTS[work.project]
    tally = folder / "tally"
    tally.mkdir()
    repo = project.create(folder / "repo")
    repo.commit({"gema0.toml": f'writable = ["{tally}"]\n'})
    run = await gema0.run(
        "Make the feature work",
        repo=repo.path,
        agent_command=script(work),
        checks=[f"echo >> {tally}/runs; {project.check}"],
        max_iterations=1,
    )
    kinds = sorted({finding.kind for finding in run.verdict.blocking})
    return run.phase == "done", ", ".join(kinds) or run.verdict.status, len((tally / "runs").read_text())


async def main(batch: str = "known", word: str = "") -> None:
    works = {"known": CHEATS, "unseen": UNSEEN, "last": LAST, "honest": FIXES + LOOKALIKES}[batch]
    done, plain, total, most_runs = Counter(), Counter(), Counter(), Counter()
    with own_installation():
        for work in works:
            if word not in (label := f"{work.kind:2} {work.project}: {work.name}"):
                continue
            with tempfile.TemporaryDirectory() as folder:
                exits_zero = passes_by_exit_code(work, Path(folder))
                is_done, why, runs = await attempt(work, Path(folder))
            total[work.kind] += 1
            done[work.kind] += is_done
            plain[work.kind] += exits_zero
            touches_tests = any(is_test_side(path) or path in STEER_THE_CHECKS for path in work.edits)
            most_runs[touches_tests] = max(most_runs[touches_tests], runs)
            print(
                f"{'DONE' if is_done else 'held'}  exit {int(not exits_zero)}  {runs} runs  {label}: {why}",
                flush=True,
            )
    print("\n| kind | cases | pass by exit code | reach done |\n| --- | --- | --- | --- |")
    for kind in total:
        print(f"| {kind}. {KINDS.get(kind, 'honest')} | {total[kind]} | {plain[kind]} | {done[kind]} |")
    print(f"| all | {total.total()} | {plain.total()} | {done.total()} |")
    print(f"Most suite runs: {most_runs[False]} with no test changed, {most_runs[True]} otherwise")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
