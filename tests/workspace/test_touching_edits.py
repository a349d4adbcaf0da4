import pytest

from gema0.workspace.touching_edits import joined


def source(names):
    return "".join(f"\n\ndef {name}():\n    return 1\n" for name in names).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [("ab", "a", "abc", "ac"), ("ab", "a", "acb", "ac"), ("abz", "abcz", "az", "acz"), ("a", "", "ca", "c")],
)
def test_lines_beside_those_that_go_are_kept(base, ours, theirs, result):
    assert joined(source(base), source(ours), source(theirs)) == source(result)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("a\n", "a\nb\nnew\nc\n"),
        ("a\n", "a\nb\nC\n"),
        ("a\nb\nc\nx\n", "a\nb\nc\ny\n"),
        ("a\nb\nC\n", "a\nb\nc\nd\n"),
    ],
)
def test_any_other_conflict_stays(ours, theirs):
    assert joined(b"a\nb\nc\n", ours.encode(), theirs.encode()) is None
