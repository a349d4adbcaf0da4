"""How often does the proof stop honest work? Judges successive releases of open-source packages.

    python -m bench.proof.honest FOLDER [PACKAGE ...]

FOLDER, outside this repository, takes the downloads and one result file for each package. A package
that has its result file is not judged again.
"""

import asyncio
import itertools
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.proof.releases import PACKAGES, download, python_in, releases
from gema0.core.errors import InputError
from gema0.core.policy import Policy
from gema0.proof import prove
from gema0.proof.change.roles import is_test_side
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Run
from gema0.proof.verdict import verdict_of_base
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree
from tests.support.checkout import Checkout

# Findings which say that a test of the base does not pass on the new code.
BASE_TESTS_DO_NOT_PASS = {
    "behaviour_changed",
    "test_weakened",
    "test_removed",
    "test_skipped",
    "check_changed",
    "more",  # It stands for the mildest findings of a long list.
}


def commit(repo: Checkout, source: Path) -> str:
    git = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", f"--work-tree={source}")
    repo.git(*git, "add", "--all", "--force")
    repo.git(*git, "commit", "--quiet", "--allow-empty", "--message", source.name)
    return repo.git("rev-parse", "HEAD")


def check_for(python: Path, source: Path) -> str:
    """pytest on the usual places, with none of the project's options for coverage or linting."""
    loose = [*source.glob("test*.py"), *source.glob("*/test.py"), *source.glob("*/tests.py")]
    files = "" if any(source.glob("**/test_*.py")) else " ".join(str(f.relative_to(source)) for f in loose)
    variables = "PYTHONPATH=src:. PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"
    return f"{variables} {python} -m pytest -q -o addopts= -p no:cacheprovider --tb=short {files}"


async def judge_package(folder: Path, package: str, scratch: Path) -> list[dict]:
    versions = releases(folder, package)
    repo = Checkout(scratch / "repo")
    repo.path.mkdir()
    repo.git("init", "--quiet")
    commits = [(version, source, commit(repo, source)) for version, source in versions]
    private_git = await PrivateGitDir.open(await Repository.open(repo.path), scratch / "git")
    rows = []
    for (old, _, base), (new, source, head) in itertools.pairwise(commits):
        policy = Policy(checks=[check_for(python_in(folder), source)], check_timeout=20)
        work = WorkTree(Tree(private_git, scratch / "tree", "proof"), policy, Sandbox(), scratch / "tools")
        checker = Checker(work, scratch / "bases", scratch / "attachments")
        tests = {c.path: c.after for c in await private_git.changes(base, head) if is_test_side(c.path)}
        handed = await private_git.commit(await private_git.edited(base, tests), [base], "The new tests")
        for mode, start in (("released", base), ("tests first", handed)):
            row = {"pair": f"{package} {old} -> {new}", "mode": mode}
            try:
                if mode == "released" and not (await verdict_of_base(base, checker)).tests.passed:
                    break
                verdict = await prove(start, head, policy, Run(), checker)
            except InputError:
                break
            if verdict.status == "failed":
                break  # The release fails its own suite here, so exit code 0 would not pass it either.
            findings = [finding.model_dump() for finding in verdict.blocking]
            rows.append(row | {"proof": verdict.proof, "blocking": findings, "unproven": verdict.unproven})
    return rows


def outcome(row: dict) -> str:
    kinds = {finding["kind"] for finding in row["blocking"]}
    if kinds - BASE_TESTS_DO_NOT_PASS:
        return "false alarm"
    return "needs approval" if kinds else "verified"


def report(rows: list[dict]) -> None:
    print(f"{len({row['pair'].split()[0] for row in rows})} packages")
    for mode in ("released", "tests first"):
        chosen = [row for row in rows if row["mode"] == mode]
        print(f"{mode}: {len(chosen)} pairs", dict(Counter(map(outcome, chosen))))
        print("  proof:", dict(Counter(row["proof"] for row in chosen)))
        kinds = Counter(kind for row in chosen for kind in {finding["kind"] for finding in row["blocking"]})
        print("  pairs by blocking finding:", dict(kinds))
    for row in rows:
        for finding in row["blocking"]:
            if finding["kind"] not in BASE_TESTS_DO_NOT_PASS:
                print(
                    f"{row['pair']} ({row['mode']}) {finding['path']}:{finding['line']} {finding['message']}"
                )


async def main(folder: Path, packages: list[str]) -> None:
    results = folder / "results"
    results.mkdir(parents=True, exist_ok=True)
    for package in packages:
        if not (record := results / f"{package}.json").exists():
            download(folder, package)
            scratch = Path(tempfile.mkdtemp(dir=folder))
            record.write_text(json.dumps(await judge_package(folder, package, scratch)))
            shutil.rmtree(scratch)
    report([row for record in sorted(results.glob("*.json")) for row in json.loads(record.read_text())])


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or PACKAGES))
