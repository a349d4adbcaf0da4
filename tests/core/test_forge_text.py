import pytest

from gema0.core.forge_text import inert


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FIXED: #7, #8", "FIXED: (#7), #8"),
        ("closing issues a/b.c#7 and resolves\nGH-8", "closing issues (a/b.c#7) and resolves\n(GH-8)"),
        ("_Implements https://host.test/a/-/issues/7_", "_Implements (https://host.test/a/-/issues/7)_"),
        ("@a, _@b_ and (@org/team)", "@\u200ba, _@\u200bb_ and (@\u200borg/team)"),
        ("[CI SKIP]\n\nskip-checks: true", "(CI SKIP)\n\n(skip-checks: true)"),
        ("Fix UTF-8 in prefixes #7 for a@host.test, 2 @ 3", None),
        ("Co-authored-by: Bot <1+bot[bot]@host.test>", None),
    ],
)
def test_words_that_a_forge_would_obey_stay_readable(text, expected):
    assert inert(text) == inert(inert(text)) == (expected or text)
