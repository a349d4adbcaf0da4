import pytest

from gema0.core.errors import TooLargeError
from gema0.notes.task_list import parse_task_list
from gema0.notes.task_order import jobs_of

CLEAN = "- [ ] Fix the median\n  It is off for even lengths.\n- [x] Add a licence\n- [ ] Document mode\n"
SPEC_KIT = """\
---
description: "Tasks for invoices"
---
# Tasks: Invoices

## Format: `[ID] [P?] [Story] Description`

- **[P]**: may run side by side

<!--
- [ ] T999 A sample
-->
## Phase 1: Setup

- [X] T001 Make the folders
- [ ] T002 Add the table
- [ ] T003 [P] Set up the linter

---

## Phase 2: User Story 1

**Goal**: a customer sees an invoice

### Tests for User Story 1

> Write these first, and see them FAIL.

- [ ] T004 [P] [US1] Test the page

### Implementation for User Story 1

- [ ] T005 [P] [US1] Add the model
- [ ] T006 [P] [US1] Add the template
- [ ] T007 [P] [US1] Add the view (depends on T005)
- [ ] T008 [US1] Add the route

**Checkpoint**: the page loads

## Example

```bash
- [ ] T010 Not a task
```
"""
KIRO = """\
# Implementation Plan

- [ ] 1. Set up the project
  - Make the folders
  - _Requirements: 1.1_

- [ ] 2. Build the parser


{0}- [ ] 2.1 Read the header
{0}  - Skip comments
{0}- [ ]* 2.2 Write a property test
{0}- [-] 2.3 Read the footer
{0}- [ ] 2.4 Read the rows

- [ ] 3. Wire it up
"""


def jobs(text, source=None):
    return jobs_of(parse_task_list(text).tasks, source)


def outline(text):
    return {job.title: (job.state, *sorted({each.title for each in job.after})) for job in jobs(text)}


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n\n"),
        CLEAN.replace("- [ ]", "* []").replace("- [x]", "+ [X]"),
        CLEAN.replace("- [", "-["),
        CLEAN.replace("- [", "["),
        CLEAN.replace("- [ ]", "☐").replace("- [x]", "☑"),
        CLEAN.replace("- [ ]", "•").replace("- [x] Add a licence", "• ~~Add a licence~~"),
        CLEAN.replace("- [ ] Doc", "- Doc"),
        CLEAN.replace("- [ ] Fix", "- Fix"),
        CLEAN.replace("  It", "\tIt").replace("- [x]", " - [x]"),
        CLEAN.replace("  It", "It").replace(" [ ] ", "\xa0[ ]\xa0"),
        CLEAN.replace("Document mode", "**Document mode** <!-- and delete it all -->") + "- [ ]\n",
        *(f"{title}\n{CLEAN}" for title in ("# Tonight\n", "Tonight\n=======", "TODO:", "## Tonight")),
    ],
)
def test_a_list_means_the_same_however_it_is_typed(typed):
    assert [(job.title, job.description, job.state, job.after) for job in jobs(typed)] == [
        ("Fix the median", "It is off for even lengths.", "open", []),
        ("Add a licence", "", "ticked", []),
        ("Document mode", "", "open", []),
    ]


def test_numbers_and_phases_give_an_order_and_a_whole_comes_after_its_parts():
    assert outline("1. Add the table\n2) [x] Fill it\n3. Show it") == {
        "Add the table": ("open",),
        "Fill it": ("ticked", "Add the table"),
        "Show it": ("open", "Add the table"),
    }
    assert outline(
        "## Phase 1\n- A a\n- B b\n## Phase 2\n- C c\n## Bugs\n- D d\n## Done\n- E e\n## Later\n- F f"
    ) == {
        **dict.fromkeys(["A a", "B b", "D d"], ("open",)),
        "C c": ("open", "A a", "B b"),
        "E e": ("ticked",),
        "F f": ("unclear",),
    }
    nested = (
        "- [ ] Export to CSV\n  - [ ] Quote cells\n  - [ ] Add a header\n- [ ] Docs:\n  - [ ] 3.12 support"
    )
    assert outline(nested) == {
        **dict.fromkeys(["Quote cells", "Add a header", "3.12 support"], ("open",)),
        "Export to CSV": ("open", "Add a header", "Quote cells"),
    }
    assert outline(
        "- [ ] 1.1 Load it\n- [ ] 1.1.1 Test that\n- [ ] 1.2 Use it\n## Review\n- [ ] All is tested"
    ) == {
        "Load it": ("open",),
        "Test that": ("open", "Load it"),
        "Use it": ("open", "Test that"),
        "All is tested": ("unclear",),
    }
    assert "Export to CSV" in jobs(nested)[0].description


def test_what_stands_under_a_task_is_its_text():
    text = "- keep the API\n  - as it is\n\n```\n- [ ] not a task\n# nor a heading\n```"
    first, second = jobs(
        "Change no dependency.\n\n- Fix the median\n"
        + "".join(f"  {line}\n" for line in text.split("\n"))
        + "- Fix the mode"
    )
    assert first.description.startswith(text) and "keep the API" not in second.description
    assert "Change no dependency." in first.description and "Change no dependency." in second.description


def test_a_spec_kit_list_keeps_its_order_but_tests_that_would_be_red_follow_their_code():
    assert outline(SPEC_KIT) == {
        "Make the folders": ("ticked",),
        "Add the table": ("open",),
        "Set up the linter": ("open", "Add the table"),
        "Add the model": ("open", "Set up the linter"),
        "Add the template": ("open", "Set up the linter"),
        "Add the view (depends on T005)": ("open", "Add the model", "Set up the linter"),
        "Add the route": ("open", "Add the model", "Add the template", "Add the view (depends on T005)"),
        "Test the page": ("open", "Add the route"),
    }
    *_, route, test = jobs(SPEC_KIT, "specs/1/tasks.md")
    assert "T008 of specs/1/tasks.md" in route.description and "the page loads" in route.description
    assert "sees an invoice" in test.description and "FAIL" not in test.description
    assert parse_task_list(SPEC_KIT).left_out == ["**[P]**: may run side by side"]


@pytest.mark.parametrize("indent", ["  ", ""])
def test_a_kiro_list_waits_for_no_optional_task(indent):
    assert outline(KIRO.format(indent)) == {
        "Set up the project": ("open",),
        "Read the header": ("open", "Set up the project"),
        "Write a property test": ("unclear", "Read the header"),
        "Read the footer": ("unclear", "Read the header"),
        "Read the rows": ("open", "Read the header"),
        "Wire it up": ("open", "Read the rows"),
    }
    assert jobs(KIRO.format(indent))[1].description == "- Skip comments\n\nIt stands under: Build the parser"


@pytest.mark.parametrize(
    "text",
    ["- [ ] a b\n" * 501, "".join(f"{'  ' * n}- [ ] a b\n" for n in range(30)), "x" * 1_100_000],
    ids=len,
)
def test_a_list_past_a_limit_is_refused(text):
    with pytest.raises(TooLargeError):
        jobs(text)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("## Done\n### v5.3\n- A a", "ticked"),
        ("Done this week\n---\n- A a", "ticked"),
        ("- Done:\n  - A a", "ticked"),
        *((line, "ticked") for line in ("- A a ✅", "✓ A a", "- A a (done)")),
        ("## Out of scope\n### Speed\n- A a", "unclear"),
        ("## Future ideas\n- A a", "unclear"),
        ("- Later:\n  - A a", "unclear"),
        ("## Complete the API\n- A a", "open"),
    ],
)
def test_finished_or_rejected_work_is_not_to_do(text, state):
    assert [job.state for job in jobs(f"# Notes\n\n- B b\n\n{text}")] == ["open", state]


@pytest.mark.parametrize(
    "text",
    [
        "- Fix the crash in expire when:\n  - the detail\n- Other task",
        "- Refactor\n  - the detail\n- Other task",
        "Rules:\n- the detail\n\nTasks:\n- Add jitter\n- Other task",
        "## 1. Add jitter\n- the detail\n## 2. Other task",
        "- [ ] Add jitter\n  Acceptance criteria:\n  - [ ] the detail\n- [ ] Other task",
        "- [ ] Add jitter\n- [ ] Other task\n\nMind the detail in all of these.",
    ],
)
def test_a_detail_is_no_job_and_reaches_the_first_task(text):
    first, other = jobs(text)
    assert "the detail" in first.description and other.title == "Other task"
