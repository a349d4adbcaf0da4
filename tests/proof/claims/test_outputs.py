"""What counts as noise in a command's output, and when times show a gain."""

import random

import pytest

from gema0.proof.steps.claims.faster import interval, is_faster
from gema0.proof.steps.claims.outputs import Expected, without_line_numbers, without_timings


@pytest.mark.parametrize(
    ("bases", "same", "other"),
    [
        (["sum 45 in 0.52s", "sum 45 in 0.48s"], "sum 45 in 11.3s", "sum 46 in 0.52s"),
        (["/tmp/tmp3fa9/out: 7", "/tmp/tmpx_1b/out: 7"], "/tmp/tmp0000/out: 7", "/tmp/tmp3fa9/log: 7"),
        (["12:00:59 up\n3", "12:01:00 up\n3"], "13:00:00 up\n3", "12:00:59 up\n4"),
        (["0.5\n10", "0.7\n10"], "0.6\n10", "0.6\n11"),
        (["a\nb\nc", "c\na\nb"], "b\nc\na", "a\nb\nd"),
        (["go\nretry\nok 1", "go\nok 1"], "go\nretry\nretry\nok 1", "go\nok 2"),
        (["took 1 min 2 s, 9 rows", "took 58 s, 9 rows"], "took 2 h s, 9 rows", "took 58 s, 8 rows"),
        (["a  b", "a  b"], "a  b", "a b"),
        (["a\nb", "a\nb"], "a\nb", "b\na"),
        (["a", "a"], "a", "a\nmore"),
    ],
)
def test_only_what_varies_on_the_base_is_noise(bases, same, other):
    expected = Expected.of(bases)
    assert expected.matches(same) and not expected.matches(other)


def test_an_output_of_nothing_but_noise_is_blank():
    assert Expected.of(["0.51\n", "0.49\n"]).is_blank and Expected.of(["", ""]).is_blank
    assert not Expected.of(["7 0.51", "7 0.49"]).is_blank


def test_a_duration_is_a_timing_only_if_the_run_can_have_measured_it():
    assert without_timings("took 0.5s, or 20 ms; ttl 90s", 0.6) == "took (time), or (time); ttl 90s"


def test_the_line_numbers_of_changed_files_are_left_out():
    text = without_line_numbers('src/a.py:12: Warning\nFile "a.py", line 3\nb.py:7', ["src/a.py"])
    assert text == 'src/a.py:(line): Warning\nFile "a.py", line (line)\nb.py:7'


def test_a_gain_needs_nine_pairs_that_agree():
    assert interval([2.0] * 8) is None
    assert is_faster([2.0] * 9) is True
    assert is_faster([2.0] * 8 + [0.9]) is None
    assert is_faster([1.01] * 9) is False


def test_noise_alone_is_seldom_a_gain():
    rng, gains = random.Random(1), 0
    for _ in range(1000):
        ratios = [rng.lognormvariate(0, 0.5) for _ in range(44)]
        answers = (is_faster(ratios[:count]) for count in (9, 14, 20, 30, 44))
        gains += next((answer for answer in answers if answer is not None), False)
    assert gains <= 10
