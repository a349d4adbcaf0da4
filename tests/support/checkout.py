import subprocess
from dataclasses import dataclass
from pathlib import Path

BUGGY_MEDIAN = """\
def median(values):
    ordered = sorted(values)
    return ordered[len(ordered) // 2]
"""
FIXED_MEDIAN = """\
def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
"""
MEDIAN_TESTS = """\
from stats import median


def test_odd_length():
    assert median([3, 1, 2]) == 2


def test_even_length():
    assert median([4, 1, 3, 2]) == 2.5
"""
MEDIAN_PROJECT = {
    "stats.py": BUGGY_MEDIAN,
    "tests/test_median.py": MEDIAN_TESTS,
    "pytest.ini": "[pytest]\npythonpath = .\n",
}


@dataclass
class Checkout:
    """A user's real git repository."""

    path: Path

    @classmethod
    def create(cls, path, files):
        path.mkdir(parents=True, exist_ok=True)
        checkout = cls(path)
        checkout.git("init", "-q", "-b", "main")
        checkout.commit(files)
        return checkout

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Set each file's text; None deletes it."""
        for name, text in files.items():
            file = self.path / name
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def files(self, revision):
        return self.git("-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", revision).splitlines()
