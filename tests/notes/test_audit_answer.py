"""The lists of an auditor's answer, as models write them."""

import pytest

from gema0.notes.audit_answer import parse_audit

TEST = "tests/test_a.py::test_b"


@pytest.mark.parametrize(
    ("text", "defects"),
    [
        (f"## Beyond the goal\n- `{TEST}`: it crashes: badly", [(TEST, "it crashes: badly")]),
        (f"**BEYOND THE GOAL:**\r\n\r\n1. **`{TEST}`** — it crashes\r\n", [(TEST, "it crashes")]),
        (f"### beyond_goal\n* {TEST}: it crashes", [(TEST, "it crashes")]),
        (
            f"## Beyond the goal\n- `{TEST}`, `test_c`: both crash",
            [(TEST, "both crash"), ("test_c", "both crash")],
        ),
        (f"## Beyond the goal\n- `parse` crashes. Tests: `{TEST}`", [(TEST, "`parse` crashes.")]),
        (f"## Beyond the goal\n- `{TEST}[a: b]`", [(f"{TEST}[a: b]", "")]),
        ("## Beyond the goal\n- No lock is taken in `save`", [("", "No lock is taken in `save`")]),
        (f"## Defects beyond the goal\n- `{TEST}`: old\n## Remarks\n- `test_c`: fine", [(TEST, "old")]),
        (f"## Beyond the goal (non-blocking)\n- `{TEST}`: old", [(TEST, "old")]),
        (
            "## Beyond the goal\n- Old: see `test_b` in `test_a.py`",
            [("test_b", "Old: see `test_b` in `test_a.py`")],
        ),
        (f"## Beyond the goal\n- `None` crashes: `{TEST}`", [(TEST, f"`None` crashes: `{TEST}`")]),
        ("## Beyond the goal\nNone identified.", []),
        ("## Beyond the goal\n- No other defects found.", []),
        ("## Beyond the goal\n- (nothing found)", []),
    ],
)
def test_defects_beyond_the_goal(text, defects):
    answer = parse_audit(f"Verdict: approve\n{text}")
    assert (answer.approves, answer.beyond_goal, answer.advice) == (True, defects, "")


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("## Unrelated\n- `a b.py`: it edits `c.py` too", {"a b.py": "it edits `c.py` too"}),
        ("## Unrelated changes\n- src/a.py:10-14 - a rename", {"src/a.py": "a rename"}),
        ("**Unrelated:**\n- `a.py::f` and `docs/`: debris", {"a.py": "debris", "docs/": "debris"}),
        ("## Unrelated files\n- See `a.py`, unlike `b.py`", {"a.py": "See `a.py`, unlike `b.py`"}),
        ("## Unrelated\nNone.\n## Remarks\n- `a.py`: a clean fix", {}),
        ("## Unrelated\n- `a.py`: none, every edit is needed", {}),
        ("## Advice\n- Unrelated: `a.py` has an old typo", {}),
        ("## Unrelated\n- NOTES", {"NOTES": ""}),
        ("## Unrelated\nNone. The edit of `a.py` is needed.", {}),
        ("## Unrelated\nEvery edit, also of `a.py`, serves the goal.", {}),
    ],
)
def test_unrelated_changes(text, paths):
    assert parse_audit(f"Verdict: veto\n{text}").unrelated == paths


def test_the_reason_under_a_verdict_is_advice_and_the_verdict_is_none():
    assert (
        parse_audit(f"Verdict: veto\nIt sorts in place.\n## Beyond the goal\n- `{TEST}`").advice
        == "It sorts in place."
    )
    assert parse_audit("Verdict: veto").advice == ""
