"""Whatever a parser is given, it answers with a value or with a message for a person."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gema0.core.errors import InputError
from tests.support.parsers import PARSERS

PIECES = st.sampled_from(
    [
        *"{}[]\"':,=#-*|\\/~@.\n\r\t\0 \ufeff\u2028İß²",
        *("null", "true", "-1", "1e999", "nan", "9" * 5000, "[]", "{}", '""', "---\n", "```\n", "<!--"),
        *('"\\ud800"', '"\\u0000"', '"~nobody/x"', "&a", "*a", "!!x", "? ", "1979-05-27", "-----"),
    ]
) | st.text(max_size=4)
# Each replaces one word or sign of the sample, so that most of it stays well formed.
EDITS = st.lists(
    st.tuples(st.integers(0, 500), st.lists(PIECES, max_size=2).map("".join)), min_size=1, max_size=3
)


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_input_is_read_or_refused_with_a_message(name, tmp_path):
    parser, file = PARSERS[name], tmp_path / "input.md"
    file.write_text(parser.sample)
    assert parser.read(file)

    @settings(max_examples=200)
    @given(EDITS)
    def damage(edits):
        tokens = re.findall(r'"[^"\n]*"|\w+|\W', parser.sample)
        for place, piece in edits:
            tokens[place % len(tokens)] = piece
        file.write_text("".join(tokens), errors="replace")
        with suppress(InputError):
            parser.read(file)

    damage()
