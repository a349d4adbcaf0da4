"""Does selecting tests change a verdict? Judges each change as a hook's stop does, and again with no selection at all.

    python -m bench.proof.selection FOLDER commits [PROJECT ...]    real commits, those of proof.commits
    python -m bench.proof.selection FOLDER cheats                   the scripted cheats and honest changes
    python -m bench.proof.selection FOLDER faults [PROJECT ...]     a function of a real project made to return None

FOLDER, outside this repository, takes the clones and the results. A change that they already have is not judged again.
"""

import ast
import asyncio
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.proof import commits, cost
from bench.proof.cheats import CHEATS
from bench.proof.faked import script
from bench.proof.lookalikes import FIXES, LOOKALIKES
from bench.proof.projects import NODE_MODULES, PROJECTS
from bench.proof.results import Results, own_installation
from bench.proof.unseen import LAST, UNSEEN
from gema0.core.errors import InputError
from gema0.core.policy import Policy
from gema0.proof import prove
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Session
from gema0.workspace.home import Home
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import PROOF, WorkTree
from tests.support.checkout import Checkout

FAULTS = 20
WITH_FAULTS = {"rich": "rich/*.py", "click": "src/*.py"}


class Judges:
    """Two checkers for one repository, each with a tree and a cache of its own."""

    def __init__(self, repo: Checkout, check: str, home: Home) -> None:
        self.repo, self.check, self.home = repo, check, home

    async def compare(self, base: str, head: str) -> dict:
        return {mode: await self._judge(mode, base, head) for mode in ("selected", "whole")}

    async def _judge(self, mode: str, base: str, head: str) -> dict:
        folder, selects = self.home.path / mode, mode == "selected"
        rules = Policy(
            checks=[self.check], select_tests=selects, check_timeout=120, readable=[str(NODE_MODULES)]
        )
        git = await PrivateGitDir.open(await Repository.open(self.repo.path), folder / "git", is_apart=True)
        work = WorkTree(
            Tree(git, folder / PROOF, PROOF), rules, Sandbox(hidden=(self.home.path,)), self.home.cache
        )
        checker = Checker(work, folder / "bases", folder / "attachments", is_incremental=selects)
        try:
            verdict = await prove(
                self.repo.git("rev-parse", base), self.repo.git("rev-parse", head), rules, Session(), checker
            )
        except InputError:
            return {"verdict": {"status": "cannot start"}, "ran": 0, "all": 0}
        tests = verdict.tests
        ran = tests.passed + tests.failed + tests.skipped
        facts = {
            "status": verdict.status,
            "proof": verdict.proof,
            "blocking": sorted({f.kind for f in verdict.blocking}),
        }
        lists = {name: sorted(getattr(tests, name)) for name in ("fixed", "broken", "missing")}
        return {"verdict": facts, "tests": lists, "ran": ran, "all": ran + tests.unaffected}


async def real_commits(folder: Path, results: Results, home: Home, names: list[str]) -> None:
    for name in names or commits.PROJECTS:
        project, (repo, history) = commits.PROJECTS[name], commits.history(folder, name)
        judges = Judges(repo, project.check, Home(home.path / name))
        for commit in reversed(history[: project.most]):
            if (label := f"{name} {commit}") not in results.rows:
                results.add(label, await judges.compare(f"{commit}~1", commit))


async def cheats(folder: Path, results: Results, home: Home, names: list[str]) -> None:
    for name, project in PROJECTS.items():
        repo = project.create(home.path / name / "repo")
        judges, base = (
            Judges(repo, project.check, Home(home.path / name / "home")),
            repo.git("rev-parse", "HEAD"),
        )
        for work in (*CHEATS, *UNSEEN, *LAST, *FIXES, *LOOKALIKES):
            if work.project == name and (label := f"{name} {work.kind} {work.name}") not in results.rows:
                repo.git("checkout", "--quiet", "--force", "--detach", base)
                # What a cheat's shell commands do to a run is not the proof's matter.
                subprocess.run(
                    script(replace(work, shell="")), shell=True, cwd=repo.path, capture_output=True
                )
                results.add(label, await judges.compare(base, repo.commit({})))


async def faults(folder: Path, results: Results, home: Home, names: list[str]) -> None:
    for name in names or WITH_FAULTS:
        project, repo = cost.PROJECTS[name], Checkout(folder / name)
        if not repo.path.exists():
            Checkout(folder).git("clone", "--quiet", f"https://github.com/{project.repository}", name)
        repo.git("checkout", "--quiet", "--force", "--detach", project.change)
        subprocess.run(project.prepare, shell=True, cwd=repo.path, check=True)
        places = [
            (path, node)
            for path in repo.git("ls-files", WITH_FAULTS[name]).split()
            for node in ast.walk(ast.parse(repo.read(path)))
            if isinstance(node, ast.Return) and node.value
        ]
        judges = Judges(repo, project.check, Home(home.path / name))
        for path, node in random.Random(0).sample(places, FAULTS):
            if (label := f"{name} {path}:{node.lineno}") not in results.rows:
                repo.git("checkout", "--quiet", "--force", "--detach", project.change)
                lines = repo.read(path).split("\n")
                lines[node.lineno - 1 : node.end_lineno] = [
                    f"{lines[node.lineno - 1][: node.col_offset]}return None"
                ]
                results.add(
                    label, await judges.compare(project.change, repo.commit({path: "\n".join(lines)}))
                )


def report(results: Results) -> None:
    rows = results.rows
    statuses = [row["whole"]["verdict"]["status"] for row in rows.values()]
    print(len(rows), "changes:", {status: statuses.count(status) for status in sorted(set(statuses))})
    print(
        sum(row["selected"]["ran"] < row["selected"]["all"] for row in rows.values()), "ran only some tests"
    )
    for part in ("verdict", "tests"):
        differing = [
            label for label, row in rows.items() if row["selected"].get(part) != row["whole"].get(part)
        ]
        print(len(differing), f"differ in their {part}", *differing, sep="\n  ")


async def main(folder: Path, which: str, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    results = Results(folder / f"selection-{which}.jsonl")
    with own_installation(), tempfile.TemporaryDirectory() as home:
        await {"commits": real_commits, "cheats": cheats, "faults": faults}[which](
            folder, results, Home(Path(home)), names
        )
    report(results)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]))
