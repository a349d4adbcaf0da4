import pytest

from gema0.core import globs
from gema0.core.findings import Finding
from gema0.core.policy import Policy
from tests.support.checkout import Checkout

PATHS = ["test_a.py", "tests/test_a.py", "tests/security/test_m.py", "api/tests/test_b.py", "api/a b.txt"]


@pytest.mark.parametrize(
    "glob",
    [
        "tests/*.py",
        "test_*.py",
        "/test_*.py",
        "tests",
        "tests/",
        "tests/*",
        "tests/**",
        "**/tests/*.py",
        "*",
        "*/*.txt",
    ],
)
def test_a_glob_matches_what_git_would_ignore(tmp_path, glob):
    repo = Checkout.create(tmp_path / "repo", {"kept": ""})
    repo.write(dict.fromkeys(PATHS, "") | {".gitignore": glob})
    ignored = repo.git("check-ignore", *PATHS).splitlines()
    assert [path for path in PATHS if globs.matches(path, [glob])] == ignored
    if not globs.is_plain_path(glob):
        found = [file for path in globs.find(repo.path, [glob]) for file in (path, *path.rglob("*"))]
        assert [path for path in PATHS if repo.path / path in found] == ignored


def test_a_subfolders_glob_stays_inside_it():
    rooted = [globs.below("api", glob) for glob in ("test_*.py", "/a b.txt", "!tests/x/")]
    assert rooted == ["api/**/test_*.py", "api/a b.txt", "!api/tests/x/"]


def test_the_allowance_that_is_named_is_the_one_that_matched():
    policy = Policy(
        checks=(), allow_test_changes=("old",), allow_test_edits=("tests", "!tests/security/*.py")
    )

    def allowance(path):
        edit = {"kind": "test_weakened", "blocking": True, "is_test_edit": True}
        return policy.allowance_for(Finding(**edit, message="", path=path, test=f"{path}::test_x[old/a]"))

    assert list(map(allowance, ["tests/test_a.py", "old/test_a.py", "tests/security/test_m.py"])) == [
        "--allow-test-edits",
        "--allow-test-changes",
        None,
    ]
