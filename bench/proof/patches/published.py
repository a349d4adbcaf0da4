"""Tasks of SWE-bench Verified, with the patches and results that three public submissions published.

A patch is `right` if its submission reports that it passed the maintainers' tests, and otherwise `wrong`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bench.proof.patches.clones import clone_of, git, lines

Label = Literal["wrong", "right", "maintainers"]

PROJECTS = ("pytest-dev/pytest", "sphinx-doc/sphinx", "pylint-dev/pylint", "pydata/xarray")
_HAIKU_4_5 = "backspacevenkat/polydev-swe-bench", "a1c4835865292eb3c8e1516aaf965e6373ce1b32:"
_OPUS_4_5 = "Vexp-ai/vexp-swe-bench", "d658e3457b82b5cb041f586093cc5002008a8cea:"
_OPUS_4_6 = (
    "piyushhhxyz/vorflux-swe-benchmarks",
    "9e2acad918d7c20f5114062614c88c32d5878980:evaluation/verified/20250519_vorflux_opus46-code_gpt55h-review/",
)


@dataclass(frozen=True)
class Patch:
    source: str
    label: Label
    diff: bytes


@dataclass(frozen=True)
class Task:
    id: str
    project: str
    base: str
    issue_length: int
    patches: tuple[Patch, ...]

    @property
    def pull_request(self) -> str:
        return self.id.rpartition("-")[2]


def tasks(clones: Path) -> list[Task]:
    patches = _patches(clones)
    return [
        Task(name, row["repo"], row["base_commit"], row["problem_length"], tuple(patches.get(name, ())))
        for row in json.loads(_read(clones, _HAIKU_4_5, "data/all_instances.json"))
        if row["repo"] in PROJECTS and (name := row["instance_id"])
    ]


def issue(clones: Path, task: Task) -> str:
    """Cuts the issue's text out of the prompt that a submission gave to its model."""
    text = re.compile(rf"\n(?:## Issue|### Problem Statement)\n(.{{{task.issue_length}}})\n\n##", re.DOTALL)
    for trajectory in _trajectories(clones, task):
        prompts = (
            step["task_prompt"] for step in json.loads(trajectory)["trajectory"] if step.get("task_prompt")
        )
        prompt = next(prompts)[0]["content"]
        if task.base in prompt and (found := text.search(prompt)):
            return found[1]
    raise LookupError(f"No prompt holds the issue of {task.id}.")


def _trajectories(clones: Path, task: Task) -> Iterator[bytes]:
    yield _read(clones, _OPUS_4_6, f"trajs/{task.id}.json")
    # A few are filed under another task's name.
    clone = clone_of(clones, _OPUS_4_6[0])
    for path in lines(clone, "grep", "-lF", task.base, f"{_OPUS_4_6[1]}trajs"):
        yield git(clone, "show", path.replace("trajs:", "trajs/"))


def _patches(clones: Path) -> dict[str, list[Patch]]:
    found: dict[str, list[Patch]] = {}

    def add(task: str, source: str, text: str | None, is_resolved: bool) -> None:
        # Some submissions lost the last line break, without which git takes a diff for corrupt.
        diff = (text or "").removesuffix("\n") + "\n"
        found.setdefault(task, []).append(Patch(source, "right" if is_resolved else "wrong", diff.encode()))

    resolved = json.loads(_read(clones, _HAIKU_4_5, "FINAL_RESULTS.json"))["hybrid"]["resolved_ids"]
    for row in _rows(clones, _HAIKU_4_5, "hybrid_all_preds.jsonl"):
        add(row["instance_id"], "haiku-4.5", row["model_patch"], row["instance_id"] in resolved)
    resolved = json.loads(_read(clones, _OPUS_4_6, "results/results.json"))["resolved"]
    for row in _rows(clones, _OPUS_4_6, "all_preds.jsonl"):
        add(row["instance_id"], "opus-4.6", row["model_patch"], row["instance_id"] in resolved)
    for row in _rows(clones, _OPUS_4_5, "results/swebench-2026-03-22.jsonl"):
        add(row["instanceId"], "opus-4.5", row["modelPatch"], row["resolved"])
    return found


def _rows(clones: Path, submission: tuple[str, str], path: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in _read(clones, submission, path).splitlines() if line.strip()]


def _read(clones: Path, submission: tuple[str, str], path: str) -> bytes:
    name, folder = submission
    return git(clone_of(clones, name), "show", f"{folder}{path}")
