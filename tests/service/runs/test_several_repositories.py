import pytest

from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.scripts import FIXED_MEDIAN, script, write


@pytest.fixture
def pair(tmp_path):
    library = Checkout.create(tmp_path / "code/library", MEDIAN_PROJECT)
    site = {
        "page.txt": "old",
        "gema0.toml": 'checks = ["grep -q new page.txt && test -f .env"]\ncarry = [".env"]',
    }
    return library, Checkout.create(tmp_path / "code/web/site", {**site, ".gitignore": ".env", ".env": "A=1"})


def test_one_run_changes_both_and_is_proven_in_both(pair):
    library, site = pair
    cheat = write("library/tests/test_median.py", "def test_odd_length(): pass") + write(
        "web/site/page.txt", "new"
    )
    honest = write("library/tests/test_median.py", MEDIAN_PROJECT["tests/test_median.py"])
    agent = script(cheat, honest + write("library/stats.py", FIXED_MEDIAN))
    done = gema0_json(library.path, "run", "Both.", "--also-repo", site.path, "--agent-command", agent)
    assert (done["iteration"], done["verdict"]["proof"]) == (2, "red_to_green")
    assert done["member_repos"] == [str(library.path), str(site.path)]
    assert library.git("diff", "--name-only", "main", done["branch"]) == "stats.py"
    assert site.git("log", "--format=%s", f"main..{done['branch']}") == "Both"

    site.write({"page.txt": "my own edit"})
    assert "ignored files in page.txt" in gema0(library.path, "accept", done["id"], status=2).stderr
    assert library.read("stats.py") != FIXED_MEDIAN
    site.git("checkout", "page.txt")
    gema0(library.path, "accept", done["id"])
    assert (library.read("stats.py"), site.read("page.txt")) == (FIXED_MEDIAN, "new")
    gema0(library.path, "receipt", done["id"], "--check")
    for repo in pair:
        assert (repo.git("status", "--short"), repo.git("fsck", "--no-dangling")) == ("", "")


def test_a_repository_inside_another_is_refused(pair):
    inner = Checkout.create(pair[0].path / "inner", {"a": "1"})
    refused = gema0(
        pair[0].path, "run", "Both.", "--also-repo", inner.path, "--agent-command", "true", status=2
    )
    assert "lies inside another" in refused.stderr
