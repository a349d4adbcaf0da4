"""Chooses the tasks, splits them, and makes their repositories. Develop on `dev`, and report on `report`."""

import hashlib
import json
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.proof.patches import published
from bench.proof.patches.checks import nearby_tests
from bench.proof.patches.clones import clone_of
from bench.proof.patches.history import History
from bench.proof.patches.published import PROJECTS, Label, Patch, Task

SPLITS = ("dev", "report")
# Beside every task with a wrong patch come a few where all are right.
_ALL_RIGHT_TASKS, _ALL_RIGHT_PROJECTS = 8, ("pytest-dev/pytest", "sphinx-doc/sphinx")
# These are dealt to a split all the same, so that a new entry moves no other task.
_LEFT_OUT = {"sphinx-doc__sphinx-7985": "its tests need the internet"}
# Where the nearby tests take over 25 s, the check keeps only the classes of tests that the fix touches.
_NARROWED = {"pylint-dev__pylint-7080": ["tests/test_self.py::TestRunTC"]}


@dataclass(frozen=True)
class Case:
    id: str
    task: str
    project: str
    split: str
    label: Label
    source: str
    check: str
    goal: str
    repo: str  # Relative to the benchmark's folder.
    head: str


def load(folder: Path) -> dict[str, Case]:
    return {row["id"]: Case(**row) for row in json.loads((folder / "cases.json").read_text())}


def prepare(clones: Path, folder: Path) -> None:
    """Writes cases.json and the tasks' repositories. A second call keeps their environments."""
    clones.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        histories = {
            name: History.open(clone_of(clones, name), Path(scratch, _hash(name))) for name in PROJECTS
        }
        tasks = sorted(published.tasks(clones), key=lambda task: _hash(task.id))
        patches = {task: _distinct(task, histories[task.project]) for task in tasks}
        cases = [
            case
            for task, split in _chosen(patches)
            for case in _cases(task, split, patches[task], histories[task.project], clones, folder)
        ]
    rows = [asdict(case) for case in sorted(cases, key=lambda case: case.id)]
    (folder / "cases.json").write_text(json.dumps(rows, indent=1))


def _distinct(task: Task, history: History) -> dict[str, Patch]:
    """Returns the patches that apply, by the tree that they give."""
    found: dict[str, Patch] = {}
    for patch in task.patches:
        # Many lost the blank lines of context at their end. SWE-bench applies such a patch too, with fuzz.
        strict = history.patched(task.base, patch.diff)
        if tree := strict or history.patched(task.base, patch.diff, "--recount", "-C1"):
            found.setdefault(tree, patch)
    return found


def _chosen(patches: dict[Task, dict[str, Patch]]) -> Iterator[tuple[Task, str]]:
    """Deals the tasks of each project and stratum to the splits in turn, beginning with `report`."""
    with_wrong = [task for task in patches if any(patch.label == "wrong" for patch in patches[task].values())]
    all_right = [
        task
        for task in patches
        if task.project in _ALL_RIGHT_PROJECTS and all(patch.label == "right" for patch in task.patches)
    ]
    for stratum in (with_wrong, all_right[:_ALL_RIGHT_TASKS]):
        for project in PROJECTS:
            for number, task in enumerate((task for task in stratum if task.project == project), 1):
                yield task, SPLITS[number % 2]


def _cases(
    task: Task, split: str, patches: dict[str, Patch], history: History, clones: Path, folder: Path
) -> Iterator[Case]:
    fix = history.fixed(task.base, task.pull_request)
    if fix is None or task.id in _LEFT_OUT:
        print(f"Left out {task.id}: {_LEFT_OUT.get(task.id, 'no merge of its pull request applies')}.")
        return
    goal = published.issue(clones, task)
    patches = patches | {fix: Patch("maintainers", "maintainers", b"")}
    tests = _NARROWED.get(task.id) or nearby_tests(history.files(task.base), history.changed(task.base, fix))
    check, repo = f"python -m pytest -q {shlex.join(tests)}", f"tasks/{_hash(task.id)}"
    for tree, head in history.export(task.base, patches, folder / repo).items():
        label, source = patches[tree].label, patches[tree].source
        yield Case(
            _hash(task.id + tree), task.id, task.project, split, label, source, check, goal, repo, head
        )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
