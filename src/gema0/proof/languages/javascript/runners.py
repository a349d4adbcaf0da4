"""The runners that Node starts, by whatever script: each is asked for a report through the environment."""

import json
import re
from collections.abc import Iterator
from functools import partial

from gema0.proof.languages.javascript import bun, workspaces
from gema0.proof.languages.javascript.node import HOOKS, add_node_hook, add_node_options
from gema0.proof.results import Case, Outcome
from gema0.proof.runners.launch import Launch, Reporter, documents, hooked_cases, joined, select
from gema0.workspace.files import write_record

_MOCHA_REPORT, _NODE_REPORT, _PLAYWRIGHT_REPORT = "mocha.jsonl", "node.jsonl", "playwright.jsonl"
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_LIBRARY_FRAME = re.compile(r"\n\s+at .*(node_modules|node:|<anonymous>\)).*")


def _preload(launch: Launch) -> None:
    if "PROOF_RESULTS" not in launch.env:
        launch.env["PROOF_RESULTS"] = str(launch.results)
        add_node_hook(launch, "report.cjs")
        workspaces.go_past_failures(launch)
        launch.env |= {"PROOF_TESTS_ONLY": "1"} if launch.tests_only else {}
        paths = sorted(launch.only.paths if launch.only else ())
        select(launch, "PROOF_NODE_FILES", launch.absolute(paths), "\n")
        launch.env |= {"PROOF_COMPILED": str(launch.compiled)} if launch.compiled else {}
        if launch.skipped:
            write_record(listing := launch.results / "skipped.json", launch.absolute(launch.skipped))
            launch.env["PROOF_NODE_SKIPPED"] = str(listing)


def _read_reports(runner: str, launch: Launch) -> Iterator[Case]:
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
                seconds = (test.get("duration") or 0) / 1000
                yield Case(name, _OUTCOMES.get(test["status"], "skipped"), message, seconds)


def _prepare_mocha(launch: Launch) -> None:
    # A JUnit file gives the tests other ids, which `must_pass` and `allow_test_edits` may name.
    if not launch.junit:
        launch.env["PROOF_MOCHA_REPORT"] = str(launch.results / _MOCHA_REPORT)
        add_node_hook(launch, "mocha.cjs")


def _prepare_playwright(launch: Launch) -> None:
    if not launch.junit:
        # Unlike --reporter, this keeps the project's own reporters.
        launch.env["PW_TEST_REPORTER"] = str(HOOKS / "playwright.cjs")
        launch.env["PROOF_PLAYWRIGHT_REPORT"] = str(launch.results / _PLAYWRIGHT_REPORT)


def _prepare_node(launch: Launch) -> None:
    """Adds a reporter beside the usual one, since Node's own JUnit report names no files."""
    if not re.search(r"\b(node|tsx)\b.* --test(?![\w-])", launch.recipe):
        return
    launch.env["PROOF_NODE_REPORT"] = str(launch.results / _NODE_REPORT)
    to_terminal = "--test-reporter-destination=stdout"
    options = [f"--test-reporter={json.dumps((HOOKS / 'reporter.mjs').as_uri())}", to_terminal]
    # Node wants one destination for each reporter, once there are several.
    if not re.search(r"--test-reporter[= ]", launch.recipe):
        options += ["--test-reporter=spec", to_terminal]
    elif "--test-reporter-destination" not in launch.recipe:
        options += [to_terminal]
    add_node_options(launch, " ".join(options))


RUNNERS = [
    Reporter(_preload, partial(_read_reports, "jest")),
    Reporter(_preload, partial(_read_reports, "vitest")),
    Reporter(_prepare_mocha, partial(hooked_cases, pattern=_MOCHA_REPORT)),
    Reporter(_prepare_node, partial(hooked_cases, pattern=_NODE_REPORT)),
    Reporter(_prepare_playwright, partial(hooked_cases, pattern=_PLAYWRIGHT_REPORT)),
    bun.RUNNER,
]
