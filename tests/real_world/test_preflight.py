"""What a fresh tree lacks is named before an agent starts, and the named line works."""

import json
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from gema0.core.errors import InputError
from gema0.service.admin import doctor
from gema0.service.installation import open_installation
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.command_line import gema0
from tests.support.programs import require, require_sandbox
from tests.support.runs import all_runs, log_of, outcome, run
from tests.support.scripts import FIX, QUICK_CHECK, write

PYTEST = ["python -m pytest -q -p no:cacheprovider"]
CRASH = "sys.exit(1)"


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch, repo):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("GEMA0_PASS_ENV", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")


async def refusal(repo, checks=PYTEST, **options):
    with pytest.raises(InputError) as refused:
        await run(repo, CRASH, checks=checks, **options)
    assert await all_runs() == []
    return str(refused.value)


def lines_in(message):
    return tomllib.loads("\n".join(re.findall(r"(?m)^  (\w+ = .*)", message)))


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_median.py": f"import os\nos.environ['SHOP_URL']\n{MEDIAN_TESTS}"},
        {
            "shop.py": "import os\nURL = os.getenv('SHOP_URL')",
            "tests/test_shop.py": "import shop\nshop.URL.strip()\ndef test_url():\n    assert shop.URL",
        },
        {"tests/conftest.py": "import os\nURL = os.getenv('SHOP_URL').strip()"},
        {"tests/test_shop.py": "import os\ndef test_url():\n    assert os.getenv('SHOP_URL')"},
    ],
)
async def test_a_variable(repo, monkeypatch, files):
    monkeypatch.setenv("SHOP_URL", "http://localhost")
    repo.commit(files)
    assert lines_in(await refusal(repo))["pass_env"][1:] == ["SHOP_URL"]


async def test_a_suite_that_breaks_off_is_not_run_whole_for_each_trial(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_URL", "http://localhost")
    (log := tmp_path / "log").mkdir()
    counts = f"def test_slow():\n    open({str(log / 'runs')!r}, 'a').write('x')"
    repo.commit({"stats.py": FIXED_MEDIAN, "tests/conftest.py": "import os\nos.environ['SHOP_URL']"})
    repo.commit({"tests/test_slow.py": counts})
    assert "SHOP_URL" in lines_in(await refusal(repo, writable=[str(log)]))["pass_env"]
    assert (log / "runs").read_text() == "x"


async def test_a_secret_is_named_without_being_handed_over(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_TOKEN", "the-real-token")
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    check = f'echo "${{SHOP_TOKEN:?}}" > {tmp_path}/seen'
    assert "SHOP_TOKEN" in lines_in(await refusal(repo, [check]))["pass_env"]
    assert (tmp_path / "seen").read_text() == "placeholder\n"


async def test_an_ignored_folder_and_nothing_else_that_the_error_mentions(repo):
    test = f"import dist.table  # from the vendor\n{MEDIAN_TESTS}"
    repo.commit({".gitignore": "dist/\nvendor/\n", "tests/test_median.py": test})
    repo.write({"dist/table.py": "", "vendor/unused.py": ""})
    assert (lines := lines_in(await refusal(repo))) == {"carry": ["dist"]}
    assert outcome(await run(repo, FIX, checks=PYTEST, **lines)) == ("done", 1)


async def test_a_built_folder_also_gets_the_line_that_builds_it(repo):
    require("node", "apt install nodejs")
    manifest = json.dumps({"scripts": {"test": "node --test", "build": "make"}})
    repo.commit({".gitignore": "dist/\n", "package.json": manifest, "a.test.js": "require('./dist/a.js')"})
    repo.commit({"pytest.ini": None})
    repo.write({"dist/a.js": ""})
    said = await refusal(repo, ["node a.test.js"])
    assert 'carry = ["dist"]' in said and 'setup = "npm run build"' in said


async def test_a_folder_that_nobody_has_built(repo):
    jest = require(str(Path(__file__).parents[1] / "proof/programs/node_modules/.bin/jest"), "./dev test")
    files = {"package.json": json.dumps({"scripts": {"test": "jest", "build": "make"}}), "pytest.ini": None}
    repo.commit(files | {".gitignore": "lib/\n", "tests/a.test.js": "require('../lib/a')"})
    assert lines_in(await refusal(repo, [jest])) == {"checks": [f"npm run build && {jest}"]}


async def test_a_declared_package_that_is_not_installed(repo):
    manifest = '[project]\nname = "x"\n[project.optional-dependencies]\nfancy = ["no-such-thing"]\n[tool.uv]'
    repo.commit({"pyproject.toml": manifest, "tests/test_fancy.py": "import no_such_thing"})
    assert lines_in(await refusal(repo)) == {"setup": "uv sync --extra fancy"}


async def test_a_missing_runner(repo):
    manifest = {"scripts": {"test": "no-such-runner"}, "devDependencies": {"no-such-runner": "1"}}
    repo.commit({"package.json": json.dumps(manifest), "package-lock.json": "{}", "pytest.ini": None})
    assert lines_in(await refusal(repo, ["no-such-runner"])) == {"setup": "npm ci"}


async def test_a_module_that_the_goal_is_to_create_is_no_obstacle(repo, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "mentioned, but not needed")
    test = "import shop  # reads SHOP_URL, and writes to out\ndef test_price():\n    assert shop.price() == 3"
    repo.commit({".gitignore": "out/\n", "tests/test_shop.py": test})
    repo.write({"out/old.txt": ""})
    done = await run(repo, FIX + write("shop.py", "def price():\n    return 1 + 2"), checks=PYTEST)
    assert outcome(done) == ("done", 1)


async def test_a_setup_that_lacks_a_variable(repo, monkeypatch):
    monkeypatch.setenv("MIRROR_TOKEN", "the-real-token")
    stopped = await run(repo, CRASH, setup='test "${MIRROR_TOKEN:?}"')
    assert outcome(stopped) == ("setup_failed", 0) and '"MIRROR_TOKEN"]' in stopped.detail


async def test_a_folder_that_the_sandbox_keeps_read_only(repo):
    require_sandbox()
    said = await refusal(repo, [f"echo x > {sys.prefix}/state.lock"])
    assert lines_in(said) == {"writable": [sys.prefix.replace(str(Path.home()), "~")]}


def verify(repo, check, status=3):
    return gema0(repo.path, "verify", "--base", "HEAD^", "--check", check, status=status).stderr


def test_verify_names_the_line_too_and_it_works(repo):
    require_sandbox()
    with tempfile.TemporaryDirectory(dir=sys.prefix) as folder:
        check = f"echo x > {folder}/state.lock"
        repo.commit({"notes.txt": "a"})
        [wanted] = lines_in(verify(repo, check))["writable"]
        assert Path(wanted).expanduser() == Path(folder)
        repo.commit({"gema0.toml": f'writable = ["{wanted}"]'})
        repo.commit({"notes.txt": "b"})
        assert "on the base too" not in verify(repo, check, status=0)


def test_verify_tells_a_check_that_was_red_from_one_that_the_change_broke(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "http://localhost")
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    repo.commit({"broken": ""})
    assert "on the base too" not in verify(repo, "test ! -e broken")
    said = verify(repo, f'echo "${{SHOP_URL:?}}" > {tmp_path}/seen')
    assert "fails on the base too" in said and "`gema0 doctor`" in said
    assert not (tmp_path / "seen").exists()


async def test_a_linter_that_is_red_already_is_pointed_out(repo):
    done = await run(repo, FIX + write("lint.ok", ""), checks=[QUICK_CHECK, "cat lint.ok"])
    assert f'checks = ["{QUICK_CHECK}"]' in await log_of(done.id)


async def test_the_doctor_tries_the_checks_in_a_fresh_tree(repo):
    async def said():
        async with open_installation() as app:
            found = await doctor.diagnose(app, repo.path, run_checks=True)
        return [(each.level, each.text) for each in found if each.topic == "fresh tree"]

    repo.commit({".gitignore": "data.csv\n", "gema0.toml": 'checks = ["cat data.csv"]'})
    repo.write({"data.csv": ""})
    [(level, text)] = await said()
    assert (level, lines_in(text)) == ("error", {"carry": ["data.csv"]})
    repo.write({"gema0.toml": 'checks = ["cat data.csv"]\ncarry = ["data.csv"]'})
    [(level, text), (second_level, advice)] = await said()
    assert level == "ok" and text.startswith("On HEAD, the checks pass. They take ")
    assert second_level == "warning" and "verified by exit code only" in advice


@pytest.mark.parametrize(
    "reads",
    [
        "(Path.home() / 'test data' / 'rates' / 'eur.csv').read_text()",
        "assert os.path.exists(os.path.expanduser('~/test data/rates/eur.csv')), 'No rates.'",
        "assert any(Path.home().joinpath('test data', 'rates').glob('*'))",
    ],
)
async def test_a_path_that_the_sandbox_hides(repo, user, reads):
    user.write({"test data/rates/eur.csv": "1", "notes/a.txt": ""})
    repo.commit(
        {
            "tests/test_rates.py": f"import os\nfrom pathlib import Path\ndef test_it():\n    'notes'\n    {reads}\n"
        }
    )
    assert (lines := lines_in(await refusal(repo))) == {"readable": ["~/test data/rates"]}
    assert outcome(await run(repo, FIX, checks=PYTEST, **lines)) == ("done", 1)


async def test_a_hidden_path_that_the_setup_reads_or_a_check_writes(repo, user):
    user.write({"wheels/a.whl": "", ".shop/state": ""})
    stopped = await run(repo, CRASH, setup="cp ~/wheels/a.whl .")
    assert lines_in(stopped.detail) == {"readable": ["~/wheels"]}
    with pytest.raises(InputError, match=r'writable = \["~/.shop"\]'):
        await run(repo, CRASH, checks=["echo x > ~/.shop/state"])


async def test_a_test_that_skips_itself_for_want_of_a_hidden_path(repo, user):
    user.write({"fixtures/n.txt": ""})
    skips = "@pytest.mark.skipif(not os.path.exists(os.path.expanduser('~/fixtures/n.txt')), reason='')"
    repo.commit({"tests/test_rates.py": f"import os, pytest\n{skips}\ndef test_it():\n    assert 1\n"})
    assert lines_in(await refusal(repo)) == {"readable": ["~/fixtures"]}
    repo.commit({"stats.py": FIXED_MEDIAN})
    assert lines_in(verify(repo, PYTEST[0], status=2)) == {"readable": ["~/fixtures"]}


async def test_a_hidden_path_is_named_although_the_check_is_red_for_the_goal_too(repo, user):
    user.write({"fixtures/n.txt": ""})
    assert lines_in(await refusal(repo, [f"cat ~/fixtures/n.txt && {QUICK_CHECK}"])) == {
        "readable": ["~/fixtures"]
    }
