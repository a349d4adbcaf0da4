"""Imports are most of a short command's time, so each command is held to those that it needs."""

import json
import re
import subprocess
import sys

from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import COMMAND, gema0
from tests.support.scripts import FIX, QUICK_CHECK, script

FOR_OTHER_COMMANDS = (
    *("alembic", "dbos", "fastapi", "httpx2", "markdown_it", "psycopg", "pydantic_ai", "pydantic_settings"),
    *(
        "rich",
        "sqlalchemy.orm",
        "sqlalchemy.dialects.postgresql",
        "gema0.loop.leased_run",
        "gema0.cli.groups",
    ),
)


def imported(among, cwd, *arguments, stdin=""):
    """Returns those of the packages and modules that a command imports."""
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0 and "Gema0 could not" not in done.stdout, done.stdout + done.stderr
    modules = re.findall(r"^import time:.*\| +(\S+)$", done.stderr, re.MULTILINE)
    assert "gema0.cli.entry" in modules
    return [name for name in among if any(f"{module}.".startswith(f"{name}.") for module in modules)]


def test_help_imports_nothing_heavy(tmp_path):
    assert imported(("pydantic", "pydantic_core", "sqlalchemy", "asyncio"), tmp_path, "--help") == []


def test_status_imports_nothing_that_does_a_runs_work(repo):
    gema0(repo.path, "run", "Fix", "--agent-command", script(FIX), "--check", QUICK_CHECK)
    work = ("psutil", "gema0.agents", "gema0.loop", "gema0.proof.languages", "gema0.workspace.sandbox")
    assert imported((*FOR_OTHER_COMMANDS, *work, "gema0.store.projects"), repo.path, "status") == []


def test_verify_imports_no_loop_and_no_server(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})
    assert imported(FOR_OTHER_COMMANDS, repo.path, "verify", "--base=HEAD~", "--check", QUICK_CHECK) == []


def test_the_hook_imports_the_proof_only_to_judge(repo):
    repo.commit({"gema0.toml": f"checks = [{json.dumps(QUICK_CHECK)}]\n"})

    def hook(command, event, among):
        sent = json.dumps({"session_id": "one", "cwd": str(repo.path), "hook_event_name": event})
        return imported(
            (*FOR_OTHER_COMMANDS, "typer", *among), repo.path, "hook", command, "claude", stdin=sent
        )

    assert hook("start", "UserPromptSubmit", ["gema0.proof.checks"]) == []
    repo.write({"stats.py": FIXED_MEDIAN})
    assert hook("stop", "Stop", ["gema0.proof.checks"]) == ["gema0.proof.checks"]
