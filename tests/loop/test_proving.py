"""How the loop acts on a verdict: approvals, a green base, and the receipt."""

import getpass
import json
import sqlite3

import pytest

import gema0
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.command_line import gema0 as cli
from tests.support.runs import note, outcome, run
from tests.support.scripts import CHURN, FIX, expect, report, write

TESTS = "tests/test_median.py"
PYTEST = ["pytest --disable-plugin-autoload"]
TAKE_THE_UPPER = write("stats.py", BUGGY_MEDIAN) + write(TESTS, MEDIAN_TESTS.replace("2.5", "3"))


def receipt(done):
    return json.loads(note(done, ".gema0_state/receipt.json"))["receipt"]


async def test_a_weakened_test_goes_back_with_the_finding(repo):
    done = await run(
        repo,
        TAKE_THE_UPPER,
        expect("suspect") + expect("test_even_length") + write(TESTS, MEDIAN_TESTS) + FIX,
        checks=PYTEST,
    )
    assert outcome(done) == ("done", 2)


async def test_a_test_that_had_to_change_waits_for_a_person(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})
    stopped = await run(repo, TAKE_THE_UPPER, report(), checks=PYTEST)
    assert outcome(stopped) == ("needs_approval", 2) and "test_even_length" in stopped.detail
    shown = cli(repo.path, "status", stopped.id).stdout
    assert "+    assert median([4, 1, 3, 2]) == 3" in shown and "ordered" not in shown
    done = await gema0.resume(stopped.id, approve=True)
    assert outcome(done) == ("done", 2)
    [approval] = receipt(done)["approvals"]
    assert approval.startswith(f"{TESTS}::test_even_length: approved by {getpass.getuser()}, ")


async def test_allowed_test_changes_are_recorded(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})
    done = await run(repo, TAKE_THE_UPPER, checks=PYTEST, allow_test_changes=["tests/*"])
    assert outcome(done) == ("done", 1) and "--allow-test-changes" in receipt(done)["approvals"][0]


async def test_on_a_green_base_evidence_is_asked_for_once(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})
    done = await run(repo, expect("a test that fails") + CHURN, expect("Which claims fit?"), checks=PYTEST)
    assert (outcome(done), done.verdict.proof) == (("done", 2), "no_regression")
    assert any("goal" in sentence for sentence in receipt(done)["not_proven"])


@pytest.mark.parametrize(("insist", "expected"), [(False, "done"), (True, "max_iterations")])
async def test_a_reason_stands_in_for_a_test_unless_one_is_required(repo, insist, expected):
    repo.commit({"stats.py": FIXED_MEDIAN})
    turn = CHURN + report(summary="No test applies: only docs.")
    finished = await run(repo, turn, checks=PYTEST, require_new_test=insist, max_iterations=2)
    assert outcome(finished) == (expected, 1 + insist)


async def test_a_changed_receipt_is_detected(repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    done = await run(repo, FIX)
    text = cli(repo.path, "receipt", done.id).stdout
    assert all(part in text for part in (done.goal, done.head, "not measured", "no sandbox"))
    exported = tmp_path / "receipt.json"
    exported.write_text(cli(repo.path, "receipt", done.id, "--json").stdout)
    assert "valid" in cli(repo.path, "receipt", exported, "--check").stdout
    assert (
        "another key"
        in cli(
            repo.path, "receipt", exported, "--check", status=3, env={"GEMA0_HOME": str(tmp_path / "other")}
        ).stderr
    )
    with sqlite3.connect(home / "gema0.db") as db:
        db.execute("UPDATE run_receipts SET document = replace(document, 'exit_code_only', 'red_to_green')")
    assert "changed after it was signed" in cli(repo.path, "receipt", done.id, "--check", status=3).stderr
