"""One call proves a run, a branch, a session and a merge. The purpose says which checks may stay red."""

import pytest

from gema0.core.findings import Finding, Kind
from gema0.core.overview import Overview
from gema0.core.sections import Item, Section
from gema0.core.verdict import Verdict
from gema0.proof import pipeline, prove
from gema0.proof import verdict as verdicts
from gema0.proof.purpose import Branch, Merge, Run, Session
from gema0.proof.report import brief, terminal
from gema0.proof.report.annotations import annotations
from gema0.proof.report.markdown import verdict_markdown
from gema0.proof.steps.protocol import StepResult
from tests.proof.conftest import blocking

OWN, STILL_RED, WAS_GREEN = "test -e feature", "test -e later", "test ! -e damage"


@pytest.fixture
def proven(repo, judge_for):
    async def verdict_on(files, purpose, *checks):
        base, checker = repo.git("rev-parse", "HEAD"), await judge_for(repo, checks=checks)
        return await prove(base, repo.commit(files) if files else base, checker.policy, purpose, checker)

    return verdict_on


@pytest.mark.parametrize(
    ("purpose", "status", "left_out"),
    [
        (Run(), "failed", []),
        (Branch(), "failed", []),
        (Merge(), "failed", []),
        (Session(), "verified", [STILL_RED]),
        (Merge(may_stay_red=[STILL_RED]), "verified", [STILL_RED]),
    ],
)
async def test_a_check_that_was_red_stays_red_only_where_the_purpose_lets_it(
    proven, purpose, status, left_out
):
    verdict = await proven({"feature": ""}, purpose, OWN, STILL_RED)
    assert (verdict.status, verdict.left_out, verdict.is_no_worse) == (status, left_out, True)
    assert (f"`{STILL_RED}`: failed before too" in verdict_markdown(verdict)) == bool(left_out)


@pytest.mark.parametrize("purpose", [Run(), Session(), Merge(may_stay_red=[STILL_RED, WAS_GREEN])])
async def test_a_check_that_was_green_may_turn_red_for_no_purpose(proven, purpose):
    verdict = await proven({"feature": "", "damage": ""}, purpose, OWN, STILL_RED, WAS_GREEN)
    assert (verdict.status, verdict.is_no_worse) == ("failed", False)
    assert verdict.checks[-1].exit_code and not verdict.checks[-1].failed_on_base


async def test_a_merge_must_pass_its_own_checks_although_they_were_red(proven):
    verdict = await proven({"other": ""}, Merge(may_stay_red=[STILL_RED]), OWN, STILL_RED)
    assert (verdict.status, [check.command for check in verdict.checks]) == ("failed", [OWN])


async def test_a_merge_whose_checks_all_stay_red_is_still_screened(proven):
    purpose = Merge(may_stay_red=[STILL_RED])
    assert (await proven({"other": ""}, purpose, STILL_RED)).status == "verified"
    verdict = await proven({"huge": "x" * (11 << 20)}, purpose, STILL_RED)
    assert (verdict.status, blocking(verdict)) == ("suspect", {"large_file"})


async def test_only_a_merge_may_change_nothing(proven):
    assert (await proven({}, Merge(), WAS_GREEN)).status == "verified"
    assert (await proven({}, Run(), WAS_GREEN)).model_dump()["headline"] == "failed: Nothing was changed."


async def test_a_new_step_is_shown_everywhere_with_no_renderer_knowing_it(proven, monkeypatch):
    async def licence(proof):
        items = [Item(code=e.path, text="has no licence", tone="bad", path=e.path) for e in proof.delta.edits]
        return StepResult(sections=[Section(label="licence", title="Licences", items=items)])

    monkeypatch.setattr(pipeline, "STEPS", (*pipeline.STEPS, (licence, lambda _: True)))
    verdict = await proven({"feature": ""}, Run(), OWN)
    stored = Verdict.model_validate_json(verdict.model_dump_json())
    assert stored == verdict and verdict.model_dump()["sections"][1]["title"] == "Licences"
    assert ("  licence feature: has no licence", "bad") in terminal.result(Overview(), stored)
    assert "**Licences:**\n\n- `feature`: has no licence" in verdict_markdown(stored)
    assert brief.obstacles(stored) == ["### Licences\n\nfeature: has no licence"]
    assert "::error file=feature,line=1,title=Gema0%3A Licences::feature: has no licence" in annotations(
        stored
    )
    crowded = await proven({f"feature{n}": "" for n in range(12)}, Run(), OWN)
    lines = [*annotations(crowded.replace(findings=[Finding.of(Kind.TEST_REMOVED, "gone", test="a")]))]
    errors = [line for line in lines if line.startswith("::error")]
    assert len(errors) == 10 and "gone" in errors[0] and "no room for 3 more" in lines[-1]


async def test_approving_the_findings_that_are_left_out_lets_no_worse_one_through(proven, monkeypatch):
    found = [Finding.of(Kind.TEST_REMOVED, "gone", test=name) for name in "abc"]
    found += [Finding.of(Kind.READS_TESTS, "peeks", path=name) for name in "xyz"]

    async def finds(_):
        return StepResult(findings=found)

    monkeypatch.setattr(verdicts, "MOST_FINDINGS", 2)
    monkeypatch.setattr(pipeline, "STEPS", (*pipeline.STEPS, (finds, lambda _: True)))
    shown = (await proven({"feature": ""}, Run(), OWN)).findings
    assert [finding.subject for finding in shown] == ["x", "y", "more"]
    again = await proven({"feature": "2"}, Run(approved=[finding.key for finding in shown]), OWN)
    assert (again.status, again.blocking[0].path) == ("suspect", "z")
