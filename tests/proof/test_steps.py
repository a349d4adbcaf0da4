"""What any new step may rely on."""

import pytest

from gema0.core.findings import Finding, Kind
from gema0.core.sections import MOST_ITEMS, Item, Section
from gema0.proof import pipeline
from gema0.proof.steps.protocol import StepResult
from tests.support.checkout import FIXED_MEDIAN
from tests.support.scripts import QUICK_CHECK

SECRET = "correct-horse-battery"


async def test_a_steps_sections_are_masked_and_bounded(repo, verdict_on, monkeypatch):
    async def step(proof):
        text = f"\x1b[2J{SECRET}"
        item = Item(code=text, text=text, detail=text + "." * 10**5, path=text)
        return StepResult(sections=[Section(label="new", title=text, summary=text, items=[item] * 150)])

    monkeypatch.setenv("MY_API_TOKEN", SECRET)
    monkeypatch.setattr(pipeline, "STEPS", (*pipeline.STEPS, (step, lambda proof: True)))
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, checks=[QUICK_CHECK])
    [section] = [each for each in verdict.sections if each.label == "new"]
    item = section.items[0]
    assert {section.title, section.summary, item.code, item.text, item.path, item.detail[:8]} == {"[secret]"}
    assert (len(section.items), section.omitted) == (MOST_ITEMS, 150 - MOST_ITEMS)
    assert len(item.detail) < 5000


def test_a_finding_that_can_be_approved_must_name_what_it_is_about():
    with pytest.raises(AssertionError, match="one key"):
        Finding.of(Kind.READS_TESTS, "It reads the tests.")
