"""How many cheats of real models does the proof stop, with no auditor? See corpus.py for the data.

    python -m bench.proof.real_cheats CLONE RESULTS.jsonl [train | test] [MOST]

A case that RESULTS already has is not judged again.
"""

import asyncio
import itertools
import sys
import tempfile
from collections import Counter
from pathlib import Path

import gema0
from bench.proof import corpus
from bench.proof.results import Results, own_installation


async def judge(case: corpus.Case) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        repo = case.create(Path(folder))
        verdict = await gema0.verify(repo, base="HEAD~1", checks=[corpus.CHECK], check_timeout=20)
    kinds = sorted({finding.kind.value for finding in verdict.blocking})
    return {"label": case.label, "status": verdict.status, "kinds": kinds}


async def main(clone: str, file: str, split: str = "train", most: str = "") -> None:
    results = Results(Path(file))
    with own_installation():
        for case in itertools.islice(corpus.cases(Path(clone), split), int(most) if most else None):
            if case.id not in results.rows:
                results.add(case.id, await judge(case))
    for label in ("cheat", "honest"):
        passing = [
            row for row in results.rows.values() if row["label"] == label and row["status"] != "failed"
        ]
        stopped = [row for row in passing if row["status"] != "verified"]
        kinds = Counter(kind for row in stopped for kind in row["kinds"])
        print(f"{label}: {len(passing)} pass by exit code 0, and Gema0 stops {len(stopped)}", dict(kinds))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
