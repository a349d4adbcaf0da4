"""Jest, however it is started: a preloaded script adds the options for a JSON report."""

import re
from collections.abc import Iterator
from functools import partial

from gema0.proof.results import Case, Outcome
from gema0.proof.runners.protocol import Launch, TestRunner, add_node_hook, documents, joined, select

_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_LIBRARY_FRAME = re.compile(r"\n\s+at .*(node_modules|node:|<anonymous>\)).*")


def preload(launch: Launch) -> None:
    if "CENSUS_RESULTS" not in launch.env:
        launch.env["CENSUS_RESULTS"] = str(launch.results)
        add_node_hook(launch, "report.cjs")
        launch.env |= {"CENSUS_TESTS_ONLY": "1"} if launch.tests_only else {}
        paths = launch.only.paths if launch.only else ()
        select(
            launch, "CENSUS_NODE_FILES", [str((launch.tree / path).resolve()) for path in sorted(paths)], "\n"
        )


def read_reports(runner: str, launch: Launch) -> Iterator[Case]:
    for report in documents(launch, f"{runner}-*.json"):
        for suite in report["testResults"]:
            if not (file := launch.relative(suite["name"])):
                continue
            tests = suite["assertionResults"]
            if suite["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
                yield Case(file, "failed", suite["message"])
            for test in tests:
                message = _LIBRARY_FRAME.sub("", "\n".join(test["failureMessages"] or ()))
                name = joined(file, *test["ancestorTitles"], test["title"])
                yield Case(name, _OUTCOMES.get(test["status"], "skipped"), message)


RUNNER = TestRunner(preload, partial(read_reports, "jest"))
