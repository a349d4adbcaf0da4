import pytest

from gema0.cli.styled import show


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "a       b\n"),
        ({"FORCE_COLOR": "1"}, "\x1b[31m\x1b[1ma       b\x1b[0m\n"),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, "\x1b[1ma       b\x1b[0m\n"),
        ({"FORCE_COLOR": "1", "TERM": "dumb"}, "a       b\n"),
    ],
)
def test_a_line_has_the_styles_that_the_terminal_wants_and_none_of_its_own(
    variables, expected, capsys, monkeypatch
):
    for name in ("FORCE_COLOR", "NO_COLOR", "TERM"):
        monkeypatch.setenv(name, variables.get(name, ""))
    show([("a\t\x1b[2Jb", "bold red")])
    assert capsys.readouterr().out == expected
