"""unittest, which has no report of its own: a start-up hook records what its result object is told."""

import os
import re
import shlex
import shutil

from gema0.proof.runners.protocol import HOOKS, Launch, Runner, hooked_cases

_MAY_RUN_IT = re.compile(r"\bunittest\b|\bpython[\d.]*\s+(-\w+\s+)*\S+\.py\b")


def _prepare(launch: Launch) -> None:
    if not _MAY_RUN_IT.search(launch.recipe):
        return
    folder = launch.results / "python"
    folder.mkdir()
    shutil.copy(HOOKS / "unittest_census.py", folder / "sitecustomize.py")
    launch.prepend("PYTHONPATH", str(folder), os.pathsep)
    if os.name != "nt":
        ours = f"PYTHONPATH={shlex.quote(str(folder))}:"
        launch.command = re.sub(r"\bPYTHONPATH=", lambda _: ours, launch.command)


RUNNER = Runner(_prepare, lambda launch: hooked_cases(launch, "python/*.jsonl"))
