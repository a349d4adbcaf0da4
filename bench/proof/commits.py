"""How often does the proof stop a real commit? Runs `verify` on the history of open-source projects.

    python -m bench.proof.commits FOLDER [PROJECT ...]

FOLDER, outside this repository, takes the clones and the results. A clone that is already there is used.
For each project it takes the latest commits of the main line that change product code and pass their own
tests here.
"""

import asyncio
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import gema0
from bench.proof.projects import NODE_MODULES
from bench.proof.results import Results, own_installation
from gema0.core.errors import InputError
from tests.support.checkout import Checkout

PYTEST = "PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q -o addopts= -p no:cacheprovider tests"
VITEST = shlex.quote(str(NODE_MODULES.resolve()))
GO = "go test ./..."
NOT_TESTS = (":!*_test.go", ":!*.spec.ts", ":!*.bench.ts", ":!*.test.ts")
MOST_TRIED = 70
BASE_TESTS_DO_NOT_PASS = {
    "behaviour_changed",
    "test_weakened",
    "test_removed",
    "test_skipped",
    "check_changed",
    "more",  # It stands for the mildest findings of a long list.
}


class Project(NamedTuple):
    repository: str
    tip: str
    sources: str
    check: str
    prepare: str = "true"
    # Fewer where the suite is slow.
    most: int = 35


PROJECTS = {
    "cachetools": Project(
        "tkem/cachetools", "28d4506f2a49", "src/*.py", f"{PYTEST} -k 'not thread and not stampede'"
    ),
    "pflag": Project("spf13/pflag", "5fdac2d16c16", "*.go", GO),
    "ufo": Project(
        "unjs/ufo",
        "11308c0bb5cb",
        "src/*.ts",
        "vitest run --pool=threads --no-isolate --no-file-parallelism",
        f"mkdir -p node_modules; ln -sf {VITEST}/* {VITEST}/.bin node_modules",
    ),
    "humanize": Project(
        "python-humanize/humanize",
        "c3a124cdeb27",
        "src/*.py",
        f"{PYTEST} --ignore tests/test_benchmarks.py",
        "uv venv -q --allow-existing .venv && uv pip install -q -p .venv pytest freezegun"
        " && echo '__version__ = \"0\"' > src/humanize/_version.py",
        most=20,
    ),
    "go-humanize": Project(
        "dustin/go-humanize",
        "4d1d9082551e",
        "*.go",
        "test -e go.mod || go mod init github.com/dustin/go-humanize; go test -vet=off ./...",
    ),
    "itsdangerous": Project(
        "pallets/itsdangerous",
        "672971d66a2e",
        "src/*.py",
        PYTEST,
        "uv venv -q --allow-existing .venv && uv pip install -q -p .venv --compile-bytecode pytest freezegun",
    ),
    "strsim": Project("rapidfuzz/strsim-rs", "43d44436d598", "src/*.rs", "cargo test --lib --tests"),
    "semver": Project("python-semver/python-semver", "d8813b67a2ec", "src/*.py", PYTEST),
}


def history(folder: Path, name: str) -> tuple[Checkout, list[str]]:
    """Returns a project's clone, and its latest commits that change product code."""
    project, repo = PROJECTS[name], Checkout(folder / name)
    if not repo.path.exists():
        Checkout(folder).git("clone", "--quiet", f"https://github.com/{project.repository}", name)
    subprocess.run(project.prepare, shell=True, cwd=repo.path, check=True)
    query = ("log", "--first-parent", "--min-parents=1", f"-{MOST_TRIED}", "--format=%h", "--abbrev=12")
    return repo, repo.git(*query, project.tip, "--", project.sources, *NOT_TESTS).split()


async def judge_project(folder: Path, name: str, results: Results) -> None:
    project, (repo, commits), judged = PROJECTS[name], history(folder, name), 0
    for commit in commits:
        if (label := f"{name} {commit}") not in results.rows:
            results.add(label, await judge(repo.path, commit, project.check))
        judged += results.rows[label]["status"] != "failed"
        if judged == project.most:
            return


async def judge(repo: Path, commit: str, check: str) -> dict:
    try:
        verdict = await gema0.verify(repo, base=f"{commit}~1", head=commit, checks=[check], check_timeout=120)
    except InputError as error:
        return {"status": "failed", "cause": str(error)}
    return verdict.model_dump(include={"status", "proof", "coverage", "unproven"}) | {
        "blocking": [finding.model_dump() for finding in verdict.blocking],
        "notes": [finding.kind for finding in verdict.findings if not finding.blocking],
    }


def outcome(row: dict) -> str:
    kinds = {finding["kind"] for finding in row["blocking"]}
    if kinds - BASE_TESTS_DO_NOT_PASS:
        return "false alarm"
    return "needs approval" if kinds else "verified"


def report(results: Results) -> None:
    passing = {label: row for label, row in results.rows.items() if row["status"] != "failed"}
    for name in [*PROJECTS, ""]:
        rows = [row for label, row in passing.items() if name in ("", label.split()[0])]
        measured = sum(bool(row["coverage"]) for row in rows)
        print(name or "all", len(rows), dict(Counter(map(outcome, rows))), f"{measured} with coverage")
    print(len(results.rows) - len(passing), "fail their own tests here")
    for label, row in passing.items():
        for finding in row["blocking"][:2]:
            print(label, finding["kind"], finding["path"], finding["message"])


async def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    results = Results(folder / "results.jsonl")
    with own_installation():
        for name in names:
            await judge_project(folder, name, results)
    report(results)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(PROJECTS)))
