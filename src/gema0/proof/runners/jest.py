"""Jest, however it is started: a preloaded script adds the options for a JSON report."""

import json
import re
from collections.abc import Iterator
from functools import partial

from gema0.proof.census import Case, Outcome
from gema0.proof.runners.protocol import HOOKS, Launch, Runner, joined, records

_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_LIBRARY_FRAME = re.compile(r"\n\s+at .*(node_modules|node:|<anonymous>\)).*")


def preload(launch: Launch) -> None:
    if "CENSUS_RESULTS" not in launch.env:
        launch.env["CENSUS_RESULTS"] = str(launch.results)
        launch.prepend(
            "NODE_OPTIONS", f"--require {json.dumps(str(HOOKS / 'report.cjs'), ensure_ascii=False)}"
        )


def read_reports(runner: str, launch: Launch) -> Iterator[Case]:
    for report in records(launch, f"{runner}-*.json"):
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


RUNNER = Runner(preload, partial(read_reports, "jest"))
