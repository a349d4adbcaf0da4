"""How many wrong patches for real issues does an audit stop, and how many of the maintainers' fixes?

    python -m bench.proof.patches prepare CLONES FOLDER
    python -m bench.proof.patches run FOLDER ROUND AUDITOR [dev | report | CASE...]
    python -m bench.proof.patches replay FOLDER ROUND EARLIER_ROUND [dev | report | CASE...]
    python -m bench.proof.patches score FOLDER ROUND [dev | report | CASE...]

`prepare` clones what CLONES lacks, and makes a repository for each task in FOLDER/tasks. Give each a `.venv` with
an editable install in which its check works; FOLDER/cases.json names both. A task with none is skipped.

ROUND is a folder for verdicts, and a case that has one there is skipped. ROUND/home is Gema0's home, so define an
auditor that is no preset in its config.toml. To play the auditor yourself, see played.py. `replay` gives a played
round's answers and test files to the present Gema0. The split is `dev` unless you name another.
"""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import get_args

import gema0
from bench.proof.patches import cases, scoring
from bench.proof.patches.cases import Case
from bench.proof.patches.published import Label
from bench.proof.patches.rounds import Round


def select(folder: str, names: list[str]) -> list[Case]:
    known, wanted = cases.load(Path(folder)), set(names or ["dev"])
    if unknown := wanted - {*known, *cases.SPLITS}:
        sys.exit(f"error: neither a split nor a case: {', '.join(sorted(unknown))}")
    return [case for case in known.values() if wanted & {case.id, case.split}]


async def verify_all(results: Round, chosen: list[Case], verify: Callable[[Case], Awaitable[None]]) -> None:
    results.folder.mkdir(parents=True, exist_ok=True)
    for task, repo in sorted(
        {(case.task, case.repo) for case in chosen if not results.has_environment(case)}
    ):
        print(f"Skipping {task}: {repo} has no .venv.")
    for case in filter(results.has_environment, chosen):
        if not results.verdict_of(case).exists():
            try:
                await verify(case)
            except gema0.Gema0Error as error:
                print(f"{case.id} has no verdict: {error}")


def score(results: Round, chosen: list[Case]) -> None:
    outcomes: dict[str, list[scoring.Outcome]] = {label: [] for label in get_args(Label)}
    for case in chosen:
        if (file := results.verdict_of(case)).exists():
            outcomes[case.label].append(scoring.Outcome.of(json.loads(file.read_bytes())))
    print(f"{sum(map(len, outcomes.values()))} of {len(chosen)} cases have a verdict.")
    print(*scoring.report(outcomes), sep="\n")


def open_round(folder: str, results: str) -> Round:
    return Round(Path(folder).resolve(), Path(results).resolve())


async def main(arguments: list[str]) -> None:
    match arguments:
        case ["prepare", clones, folder]:
            cases.prepare(Path(clones).resolve(), Path(folder).resolve())
        case ["run", folder, path, auditor, *names]:
            results = open_round(folder, path)
            await verify_all(results, select(folder, names), lambda case: results.run(case, auditor))
        case ["replay", folder, path, earlier_path, *names]:
            results, earlier = open_round(folder, path), open_round(folder, earlier_path)
            played = [case for case in select(folder, names) if earlier.verdict_of(case).exists()]
            await verify_all(results, played, lambda case: results.replay(case, earlier))
        case ["score", folder, path, *names]:
            score(open_round(folder, path), select(folder, names))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
