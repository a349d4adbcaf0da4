"""Claims in a run: whose bind, what goes back, and what the receipt says."""

import json

import pytest

import gema0
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0 as cli
from tests.support.runs import note, outcome, run
from tests.support.scripts import agents_file, expect, raw_report, script, write

PYTEST = ["pytest --disable-plugin-autoload"]
SHOW = "python -c 'import stats; print(stats.median([1, 2]))'"
TIDY = write("stats.py", FIXED_MEDIAN.replace("/ 2\n", "* 0.5\n").replace("/* 0.5", "// 2"))
SLIP = write("stats.py", FIXED_MEDIAN.replace("]) / 2", "]) / 2 if middle > 1 else 0"))


@pytest.fixture(autouse=True)
def green(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})


def claiming(lines, more=""):
    return raw_report(f"## Status\ndone\n## Summary\nTidied.\n## Claims\n{lines}\n{more}")


def receipt(done):
    return json.loads(note(done, ".gema0_state/receipt.json"))["receipt"]


async def test_the_executor_is_offered_claims_and_one_proves_its_refactor(repo):
    done = await run(repo, expect("`same: COMMAND`") + TIDY + claiming(f"- `same: {SHOW}`"))
    assert (outcome(done), done.standing.state) == (("done", 1), "done (proven)")
    [claim] = receipt(done)["verdict"]["claims"]
    assert (claim["kind"], claim["subject"], claim["by"], claim["holds"]) == ("same", SHOW, "executor", True)


async def test_a_false_claim_goes_back_and_its_withdrawal_is_on_the_receipt(repo):
    second = expect("-1.5\n+0") + expect("Tidied.") + expect("stats.py: modified") + claiming("None")
    done = await run(repo, SLIP + claiming(f"same: {SHOW}"), second)
    assert (outcome(done), done.verdict.assurance, done.verdict.claims) == (("done", 2), "nothing_broke", [])
    assert any(
        "withdrew its claim `same: python" in each and "false" in each for each in receipt(done)["not_proven"]
    )


async def test_a_persons_claim_binds_until_they_overrule_it(repo):
    turns = (
        expect(f"The person's claim holds: `same: {SHOW}`") + SLIP + claiming(f"same: {SHOW}"),
        claiming("None"),
    )
    disputing = claiming("None", "## Disputes\nThe goal asks for that.")
    stopped = await run(repo, *turns, disputing, claims=[f"Same:  {SHOW}"])
    assert outcome(stopped) == ("needs_approval", 3)
    assert [(claim.by, claim.holds) for claim in stopped.verdict.claims] == [("person", False)]
    done = await gema0.resume(stopped.id, approve=stopped.cause.keys)
    assert (done.phase, done.verdict.assurance) == ("done", "nothing_broke")


async def test_claims_of_the_project_the_flag_and_a_resume_all_hold(repo):
    repo.commit({"gema0.toml": 'claims = ["same: echo a"]'})
    done = await run(repo, TIDY, claims=["same: echo b"])
    assert (outcome(done), done.verdict.assurance) == (("done", 1), "nothing_broke")
    shown = json.loads(cli(repo.path, "resume", done.id, "--claim", f"same: {SHOW}", "--json").stdout)
    assert [claim["subject"] for claim in shown["verdict"]["claims"]] == ["echo a", "echo b", SHOW]
    assert (shown["iteration"], shown["verdict"]["assurance"]) == (1, "proven")


async def test_a_mistyped_claim_is_explained(repo):
    with pytest.raises(gema0.InputError, match=r'"fastr: make" is not a claim.*Did you mean "faster"\?\n'):
        await run(repo, TIDY, claims=["fastr: make"])
    second = expect('Did you mean "same"?') + claiming(f"same: {SHOW}")
    done = await run(repo, TIDY + claiming(f"sane: {SHOW}"), second)
    assert (outcome(done), done.verdict.assurance) == (("done", 2), "proven")


async def test_an_auditors_false_claim_binds(repo, home):
    answer = f"Verdict: approve\n## Claims\n- same: {SHOW}\n## Advice\nMind the rounding."
    agents_file(home, critic=script(f"print({answer!r})").replace('int(os.environ["GEMA0_ITERATION"])', "1"))
    none = claiming("None")
    done = await run(repo, SLIP + none, expect("auditor's claim") + none, TIDY + none, auditor="critic")
    assert outcome(done) == ("done", 3)
    assert [(claim.by, claim.holds) for claim in done.verdict.claims] == [("auditor", True)]
    assert "Mind the rounding." in cli(repo.path, "status", done.id).stdout


async def test_prose_asks_for_no_test(repo):
    done = await run(repo, write("README.md", "# Stats\n"), checks=PYTEST)
    assert outcome(done) == ("done", 1)
    assert done.verdict.headline == "nothing broke: only prose changed, and 2 tests pass"
    assert "+# Stats" in cli(repo.path, "status", done.id).stdout


async def test_no_other_evidence_stands_in_for_a_persons_undecided_claim(repo):
    first, second = (
        TIDY + claiming(f"same: {SHOW}"),
        expect("claims are not shown yet") + claiming(f"same: {SHOW}"),
    )
    done = await run(repo, first, second, claims=["refactor: stats.py"])
    assert (outcome(done), done.verdict.assurance) == (("done", 2), "nothing_broke")
    assert [(claim.holds, claim.proves) for claim in done.verdict.claims] == [(None, False), (True, True)]
