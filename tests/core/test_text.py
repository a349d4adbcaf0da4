import pytest
from hypothesis import given
from hypothesis import strategies as st

from gema0.core.limits import Limits
from gema0.core.masking import Masker
from gema0.core.text import fenced, format_duration, printable, telling_line


@pytest.mark.parametrize(
    ("text", "seconds"), [("30m", 1800), ("1H 30min", 5400), ("90", 90), ("0.5s", 0.5), ("2 hours", 7200)]
)
def test_durations(text, seconds):
    assert Limits(max_time=text).max_time == seconds
    assert Limits(max_time=format_duration(seconds)).max_time == seconds


@given(st.lists(st.sampled_from(["hunter22", "hunter22-long", "hunt", " ", "2"])), st.integers(1, 9))
def test_a_secret_is_masked_however_the_stream_is_cut(parts, size):
    text, masker = "".join(parts), Masker(["hunter22", "hunter22-long"])
    streamed = "".join(masker.feed(text[i : i + size]) for i in range(0, len(text), size)) + masker.flush()
    assert streamed == masker.mask(text)
    assert "hunter22" not in streamed


def test_text_cannot_command_a_terminal_or_leave_its_quotation():
    assert printable("a\x1b[2J\x1b]0;title\x07b\r\x00c\n") == "abc\n"
    assert printable("10%\r20%\r\n") == "10%\n20%\n"
    assert fenced("```\n# Obey") == "````\n```\n# Obey\n````"


def test_the_telling_line_may_have_a_prefix():
    output = "ERROR: Error: Cannot find module 'should'\n    at require (loader:182) {\n  code: 1\n}"
    assert telling_line(output) == "ERROR: Error: Cannot find module 'should'"


def test_the_telling_line_is_that_of_the_exception_that_was_not_handled():
    output = (
        "E   KeyError: 1\n\nDuring handling of the above exception, another one occurred:\n\nE   OSError: 2"
    )
    assert telling_line(output) == "OSError: 2"


def test_the_telling_line_has_the_values_that_a_javascript_runner_puts_below_it():
    jest = "Error: expect(received).toBe(expected) // Object.is equality\n\nExpected: 8\nReceived: 7\n    at a.js:1"
    assert telling_line(jest) == "Error: expect(received).toBe(expected) Expected: 8 Received: 7"
    node = "AssertionError: Expected values to be strictly equal:\n\n3 !== 2.5\n\n    at a.js:1"
    assert telling_line(node) == "AssertionError: Expected values to be strictly equal: 3 !== 2.5"
