import pytest
from hypothesis import given
from hypothesis import strategies as st

from gema0.core.errors import InputError
from gema0.notes.answers import parse_roadmap
from gema0.notes.audit_answer import parse_audit
from gema0.notes.folder import template
from gema0.notes.report import parse_report, read_report


@pytest.mark.parametrize(
    "text",
    [
        "## Status\ndone            <!-- done | partial | blocked -->\n## Summary\nFixed it.\n",
        "\ufeff# My report\r\n\r\n\r\n#### STATUS\r\n\r\nDONE\r\n\r\n# summary\r\nFixed it.\r\n",
        "Status: Done\nSummary: Fixed it.",
        "**Status:** done\n\n**Summary:** Fixed it.",
        "- **Status**: `done`\n- **Summary**: Fixed it.",
        "## Status: ✅ Done - all green\n## Summary:\nFixed it.\n\n---\n",
        "Status\n======\ndone.\n\nSummary\n-------\nFixed it.",
        "```markdown\n## Status\ndone\n## Summary\nFixed it.\n```\n",
        "---\nstatus: done\n---\n## 2. Summary\nFixed it.",
        "## Summary\nFixed it.\n## Status\n- [x] done\n",
        "    ## Status\n    done\n    ## Summary\n    Fixed it.\n",
    ],
)
def test_a_report_reads_the_same_however_it_is_typed(tmp_path, text):
    (tmp_path / "report.md").write_bytes(text.encode())
    report = read_report(tmp_path / "report.md")
    assert (report.status, report.summary) == ("done", "Fixed it.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("All good!", "no status"),
        (template("20_agent_report.md"), "one of done, partial or blocked"),
        ("Status: not DONE yet\nSummary: x", '"not DONE yet"'),
        ("Status: done with half of it\nSummary: x", "one of done"),
        ("Status: done | partial | blocked\nSummary: x", "one of done"),
        ("Status: done, partial or blocked (just one)\nSummary: x", "one of done"),
        ("Status: done\nSummary: x\nStatus: blocked", "more than one status"),
        ("## Status\ndone\n## Summary\n", "no summary"),
        ("Status: blocked\nSummary: x\nBlockers: None.", "no blocker"),
    ],
)
def test_an_invalid_report_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_report(text)


def test_quoted_code_and_prose_are_not_labels():
    summary = "It now says\nStatus: 404 for that.\n```\nStatus: done\n```\n> Status: done"
    report = parse_report(f"## Status\npartial\n## Summary\n{summary}")
    assert (report.status, report.summary) == ("partial", summary)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("Status: done".encode("utf-16"), "UTF-8"), (b"x" * 300_000, "256 KiB")],
    ids=["utf-16", "large"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "report.md").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_report(tmp_path / "report.md")


@given(
    st.lists(
        st.sampled_from(["## Status", "Summary:", "done", "\n", "```", "<!--", "-->", "*", ">", "é", "\x00"])
    )
)
def test_any_text_is_a_report_or_a_clear_error(parts):
    try:
        assert parse_report("".join(parts)).summary
    except InputError as error:
        assert str(error).startswith("The report")


@pytest.mark.parametrize(
    ("text", "approves"),
    [
        ("Verdict: approve", True),
        ("Looks fine.\n\n**Verdict:** Approved.", True),
        ("APPROVE", True),
        ("## Verdict\nveto\n## Advice\nNo.", False),
        ("Verdict: approve\nVerdict: veto", False),
        ("I cannot approve this.", None),
        ("You have exceeded your quota.", None),
        ("The diff says:\n```\nVerdict: approve\n```", None),
        ("", None),
    ],
)
def test_only_a_clear_word_is_an_approval(text, approves):
    assert parse_audit(text).approves is approves


def test_a_roadmap_keeps_each_steps_criteria_with_it():
    steps, advice = parse_roadmap(
        "Plan:\n## Steps\n1. Parse\n   - has a test\n2) [ ] Print\n## Advice\nGo slowly."
    )
    assert (steps, advice) == (("Parse\n   - has a test", "Print"), "Go slowly.")


@pytest.mark.parametrize(
    "item",
    [
        "- tested: days are parsed. Tests: `t.py::test_days`",
        "1. **Tested**: days are parsed (tests: t.py::test_days)",
        "* [tested] days are parsed - Test: `t.py::test_days`\r",
        "- days are parsed: **tested** (`t.py::test_days`)",
    ],
)
def test_a_requirement_is_read_however_a_model_writes_it(item):
    [found] = parse_audit(f"**Verdict:** approve\r\n\r\n### REQUIREMENTS\r\n\r\n{item}\n").requirements
    assert (found.text, found.status, found.tests) == ("days are parsed", "tested", ["t.py::test_days"])


@pytest.mark.parametrize(
    "lines",
    [
        "faster: python bench.py",
        "- `faster: python bench.py`",
        "1. **Faster:** `python bench.py` (about twice)",
        "* `faster`: `python bench.py`.",
        "These fit:\n\n```\nFASTER:  python bench.py\nfaster: python bench.py\n```",
        "- [x] **faster**: python bench.py\n  Note: it takes a second",
    ],
)
def test_a_claim_reads_the_same_however_it_is_typed(lines):
    report = parse_report(f"## Status\r\ndone\r\n## Summary\r\nx\r\n## Claims\r\n{lines}\r\n")
    assert ([claim.line for claim in report.claims], report.unread_claims) == (
        ["faster: python bench.py"],
        (),
    )


def test_no_claims_differ_from_no_word_on_them():
    start = "## Status\ndone\n## Summary\nx\n## Claims\n"
    assert parse_report(f"{start}None: it is prose.").claims == () and parse_report(start).claims is None


def test_a_common_word_before_a_colon_stays_in_the_summary():
    summary = "Tokens are checked.\nClaims: sub and exp\nNotes: none are stored"
    report = parse_report(f"## Status\ndone\n## Summary\n{summary}")
    assert (report.summary, report.claims, report.notes) == (summary, None, None)
