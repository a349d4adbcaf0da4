import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import quick_pytest
from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.databases import migrated_home
from tests.support.postgres import postgres_server
from tests.support.programs import require_sandbox

TOOLS = Path(__file__).parents[1] / ".tools/bin"  # Programs that .ci/run installs from conda-forge.
MOVE_A_FOLDER = (
    "CARGO_HOME",
    "GOPATH",
    "GOMODCACHE",
    "GRADLE_USER_HOME",
    "PNPM_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # The imports make many objects and little garbage, and every full collection would search them again.
    gc.set_threshold(50_000)
    quick_pytest.folder()  # Before any worker starts.


def pytest_collection_finish():
    gc.freeze()


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(autouse=True)
def database(request, home, monkeypatch):
    """A migrated database of the test's own, on SQLite unless the test is marked `both_databases`."""
    name, is_new = getattr(request, "param", "sqlite"), request.node.get_closest_marker("new_database")
    if name == "postgres":
        server = request.getfixturevalue("postgres")
        monkeypatch.setenv(
            "GEMA0_DATABASE_URL", server.new_database() if is_new else server.migrated_database()
        )
    if name == "sqlite" and not is_new:
        migrated_home(home)
    else:
        home.mkdir(mode=0o700)
    return name


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a Gema0 home and a git identity of its own."""
    for name in [name for name in os.environ if name.startswith("GEMA0_")]:
        monkeypatch.delenv(name)
    identity = tmp_path / "gitconfig"
    identity.write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(identity))
    folder = tmp_path / "Application Süpport"  # A Mac's has a space, and many people's an accent.
    monkeypatch.setenv("GEMA0_HOME", str(folder))
    programs = [quick_pytest.folder(), Path(sys.executable).parent, os.environ["PATH"], TOOLS]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, programs)))
    return folder


@pytest.fixture
def repo(tmp_path):
    """A small project with one failing test."""
    # The plugins that are installed for Gema0's own tests would take most of a second in each check.
    settings = MEDIAN_PROJECT["pytest.ini"] + "addopts = --disable-plugin-autoload\n"
    return Checkout.create(tmp_path / "my répo", MEDIAN_PROJECT | {"pytest.ini": settings})


@pytest.fixture
def user(tmp_path, monkeypatch):
    """An empty home folder in place of the account's own, with the sandbox on."""
    require_sandbox()
    for name in [name for name in os.environ if name.startswith("XDG_") or name in MOVE_A_FOLDER]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "José Smith").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GEMA0_SANDBOX", "on")
    return Checkout(folder)
