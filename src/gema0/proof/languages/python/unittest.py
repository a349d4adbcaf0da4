"""unittest, which has no report of its own: a start-up hook records what its result object is told."""

import re

from gema0.proof.languages.python.interpreter import add_python_hook
from gema0.proof.runners.launch import Launch, TestRunner, hooked_cases, select

_MAY_RUN_IT = re.compile(r"\b(unittest|django)\b|\bpython[\d.]*\s+(-\w+\s+)*\S+\.py\b")


def _prepare(launch: Launch) -> None:
    if _MAY_RUN_IT.search(launch.recipe):
        add_python_hook(launch, "unittest_results.py")
        if only := launch.only:
            files = [str((launch.tree / path).resolve()) for path in only.files]
            select(launch, "PROOF_UNITTESTS", [*only.names(".py"), *files], "\n")


RUNNER = TestRunner(_prepare, lambda launch: hooked_cases(launch, "python/*.jsonl"))
