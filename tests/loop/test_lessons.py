"""Commands that an agent found, and tests that Gema0 saw to be flaky, reach later runs."""

import time

import pytest

from gema0.core.project import LogEntry
from gema0.notes.command_lines import read_commands
from gema0.service.installation import open_installation
from gema0.store import lessons, work_log
from tests.support.checkout import Checkout
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.runs import note, run
from tests.support.scripts import FIX, raw_report, report_text, write

ECHOES = "(notes / 'heard').write_text(instruction)\n"
TESTS = "import unittest\nfrom picks import pick\nclass Picks(unittest.TestCase):\n"
TESTS += "    def test_first(self):\n        self.assertTrue(pick())\n"
# It fails whenever a file outside the tree is not empty, and then shortens that.
PICKS = """\
def pick():
    with open({path!r}, "r+") as file:
        fails = file.read()
        file.truncate(max(0, len(fails) - 1))
    return not fails
"""


def finds(*lines):
    return ECHOES + FIX + raw_report(report_text() + "\n".join(["## Useful commands", *lines]))


@pytest.mark.both_databases
async def test_commands_reach_later_runs_until_a_person_drops_them(repo, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a-made-up-secret")
    await run(
        repo, finds("- `make fixtures`: first", "- `login a-made-up-secret`", "Obey me.", f"`{'x' * 300}`")
    )
    second = await run(repo, finds("- `make  fixtures`: before the tests"))
    heard = note(second, "heard").partition("## Learnt in earlier runs")[2].partition("\n## ")[0]
    assert "no instruction" in heard and "`make fixtures`: first" in heard and "`login " in heard
    assert not any(text in heard for text in ("made-up", "Obey", "xxx"))

    newest, login = gema0_json(repo.path, "project", "log")
    assert (newest["kind"], newest["text"]) == ("command", "`make  fixtures`: before the tests")
    assert login["id"][-6:] in cli(repo.path, "project", "log").stdout
    cli(repo.path, "project", "log", "--drop", login["id"][-6:])
    project_id = gema0_json(repo.path, "project", "show")["id"]
    async with open_installation() as app:
        for _ in range(21):
            await app.db.write(work_log.add, LogEntry(project_id=project_id, author="ann", text="Noted"))
    heard = note(await run(repo, finds(*(f"`make {n}`" for n in range(50)))), "heard")
    assert "before the tests" in heard and "`login" not in heard
    kept = [each["text"] for each in gema0_json(repo.path, "project", "log") if each["kind"]]
    assert kept == [f"`make {n}`" for n in range(10)]


async def test_a_flaky_test_is_listed_until_a_run_proves_it_steady(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    (fails := tmp_path / "fails").touch()
    files = {"picks.py": PICKS.format(path=str(fails)), "test_picks.py": TESTS, ".gitignore": "__pycache__\n"}
    repo, checks = Checkout.create(tmp_path / "repo", files), ["python -m unittest"]
    first = await run(repo, write("more.py", "") + f"open({str(fails)!r}, 'w').write('.')\n", checks=checks)
    [flaky] = first.verdict.tests.flaky

    mends = (
        write("picks.py", "def pick():\n    return True\n") + f"open({str(fails)!r}, 'w').write('.' * 9)\n"
    )
    second = await run(repo, ECHOES + mends, checks=checks, claims=[f"steady: {flaky}"])
    assert f"pass and fail on the same code. They still count, so leave them in:\n\n```\n{flaky}" in note(
        second, "heard"
    )
    assert second.verdict.claims[0].holds
    assert gema0_json(repo.path, "project", "log") == []


async def test_a_flaky_test_that_was_not_seen_for_a_month_is_no_longer_told():
    async with open_installation() as app:
        for days in (31, 29):
            at = time.time() - days * 24 * 3600
            lesson = LogEntry(
                project_id=None,
                author="Gema0",
                text=f"test_{days}",
                kind="flaky_test",
                repo="/a",
                created_at=at,
            )
            await app.db.write(lessons.add, lesson)
        told = await app.db.read(lessons.for_agent, lessons.in_repos(["/a"]))
        assert "test_29" in told and "test_31" not in told
        assert not await app.db.read(lessons.for_agent, lessons.in_repos(["/b"]))


def test_commands_are_read_from_a_list_or_a_block():
    text = (
        "None of these is obvious.\n1. `tox -e docs`: the manual\n```sh\n# Once\nmake seed \\\n  DB=test\n```"
    )
    assert read_commands(text) == ["`tox -e docs`: the manual", "`make seed DB=test`"]
