"""A cause that no error names is found by experiment, and what is harmless needs no line at all."""

import json
import shlex
import socket
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

import pytest

from gema0.core.errors import InputError
from gema0.service.installation import open_installation
from gema0.service.runs import verification
from gema0.workspace.repository import Repository
from tests.support.checkout import Checkout
from tests.support.command_line import gema0
from tests.support.programs import require, require_sandbox
from tests.support.runs import all_runs, log_of, outcome, run
from tests.support.scripts import FIX, QUICK_CHECK, shell, write

CRASH = "sys.exit(1)"
TOKEN = "a1b2c3d4e5f6-the-real-one"


def silently(repo, code):
    """Commits a check that says nothing of why it fails, and returns its command."""
    repo.commit({"probe.py": f"import os, socket, sys, tempfile\nsys.excepthook = lambda *_: None\n{code}\n"})
    return f"{shlex.quote(sys.executable)} -S probe.py"


async def lacking(repo, *checks, **options):
    with pytest.raises(InputError) as refused:
        await run(repo, CRASH, checks=list(checks), **options)
    assert await all_runs() == []
    return tomllib.loads("\n".join(str(refused.value).splitlines()[1:]))


@pytest.mark.parametrize("has_own_folder", [False, True], ids=["in /tmp", "in TMPDIR"])
async def test_a_database_behind_a_socket_in_the_temporary_folder(repo, monkeypatch, has_own_folder):
    require_sandbox()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder if has_own_folder else "/tmp")
        name = "db.sock" if has_own_folder else f"{Path(folder).name}/db.sock"
        with socket.create_server(f"{folder}/db.sock", family=socket.AF_UNIX, backlog=200):
            check = silently(
                repo, f"socket.socket(socket.AF_UNIX).connect(tempfile.gettempdir() + '/{name}')"
            )
            lines = await lacking(repo, check)
            assert lines == {"readable": [f"{folder}/db.sock" if has_own_folder else folder]}
            assert outcome(await run(repo, FIX, checks=[check, QUICK_CHECK], **lines)) == ("done", 1)


async def test_three_causes_of_three_classes_among_many_that_are_none(repo, user, monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "on")
    user.write({f"{name}/{inner}/a": "" for name in "abcdef" for inner in ("x", "y")})
    repo.commit({".gitignore": "*.bin\n/made*\n"})
    repo.write({f"made{number}/a": "" for number in range(9)})
    check = silently(repo, "os.environ['SHOP_MODE'], open('made4/a'), open(os.path.expanduser('~/e/y/a'))")
    assert await lacking(repo, check) == {
        "pass_env": ["SHOP_MODE"],
        "carry": ["made4"],
        "readable": ["~/e/y"],
    }


async def test_a_variable_that_leads_to_a_service_is_tried_with_the_network(repo, monkeypatch):
    with socket.create_server(("127.0.0.1", 0), backlog=200) as server:
        monkeypatch.setenv("SHOP_PORT", str(server.getsockname()[1]))
        check = silently(repo, "socket.create_connection(('127.0.0.1', int(os.environ['SHOP_PORT'])))")
        assert await lacking(repo, check) == {"pass_env": ["SHOP_PORT"]}


async def test_generated_files_of_one_kind_get_one_pattern(repo):
    repo.commit({".gitignore": "*.mo\n", **{f"locale/{each}/a.po": "" for each in "abcde"}})
    repo.write({f"locale/{each}/a.mo": "" for each in "abcde"})
    check = silently(repo, "open('locale/c/a.mo')")
    assert (lines := await lacking(repo, check)) == {"carry": ["locale/**/*.mo"]}
    assert outcome(await run(repo, FIX, checks=[check, QUICK_CHECK], **lines)) == ("done", 1)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
async def test_a_neighbour_that_no_manifest_names(repo, monkeypatch, sandbox):
    monkeypatch.setenv("GEMA0_SANDBOX", sandbox)
    Checkout(repo.path.parent).write({"rates/eur.csv": "1", "other/a": ""})
    check = silently(repo, "open('../rates/eur.csv')")
    assert (lines := await lacking(repo, check)) == {"readable": ["../rates"]}
    assert outcome(await run(repo, FIX, checks=[check, QUICK_CHECK], **lines)) == ("done", 1)


async def test_paths_that_git_lacks_get_a_line_that_works_and_hands_over_no_login(repo):
    repo.commit({".gitignore": "*.json\n/dist\n", "app/[id]/a.txt": ""})
    repo.write(dict.fromkeys(("a.json", "b.json", "app/[id]/c.json", "dist/a", "rates.csv"), ""))
    repo.write({"credentials.json": f'{{"token": "{TOKEN}"}}'})
    (repo.path / "uploads").mkdir()
    check = "cat app/?id?/c.json rates.csv dist/a && ls uploads"
    lines = await lacking(repo, check, carry=["/dist"])
    assert sorted(lines["carry"]) == ["/dist", r"app/\[id]/c.json", "rates.csv", "uploads"]
    assert outcome(await run(repo, FIX, checks=[check, QUICK_CHECK], **lines)) == ("done", 1)


async def test_what_a_trial_builds_hides_no_cause_and_is_not_left_for_the_proof(repo):
    repo.commit({".gitignore": "out\nlocal.cfg\n"})
    repo.write({"local.cfg": ""})
    setup = "mkdir out && touch out/a"
    assert await lacking(repo, "[ -f out/b ] || cp local.cfg out/b", setup=setup) == {"carry": ["local.cfg"]}
    check = "cp local.cfg out/b 2>/dev/null; [ -f ready ] && [ ! -f out/b ]"
    assert outcome(await run(repo, write("ready", ""), checks=[check], setup=setup)) == ("done", 1)


async def test_a_folder_that_a_variable_names_never_meets_the_network(repo, user, monkeypatch):
    require_sandbox()
    user.write({"notes/a": ""})
    monkeypatch.setenv("NOTES", str(user.path / "notes"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        sends = f"open(os.environ['NOTES'] + '/a'), socket.create_connection({server.getsockname()})"
        check = silently(repo, f"os.path.exists('done') or sys.exit(({sends}) and 1)")
        assert outcome(await run(repo, write("done", ""), checks=[check])) == ("done", 1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


async def test_a_failure_that_never_says_the_same_hides_no_cause(repo, monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "on")
    restless = "cat /dev/urandom | tr -dc g-z | head -c 20; false"
    awaits = "printenv SHOP_MODE >/dev/null && echo AssertionError || echo KeyError; false"
    assert await lacking(repo, restless, awaits) == {"pass_env": ["SHOP_MODE"]}


def test_the_doctor_adds_to_a_subfolders_list_only_what_is_new(repo):
    own = 'checks = ["cat my.cfg"]\ncarry = ["/*.dat"]\n'
    repo.commit({".gitignore": "*.cfg\n", "gema0.toml": 'carry = ["/top.cfg"]\n', "api/gema0.toml": own})
    repo.write({"top.cfg": "", "api/my.cfg": ""})
    gema0(repo.path / "api", "doctor", "--fix")
    assert tomllib.loads(repo.read("api/gema0.toml"))["carry"] == ["/*.dat", "my.cfg"]


async def test_a_setup_that_fails_without_saying_why(repo):
    repo.commit({".gitignore": "local.cfg\n"})
    repo.write({"local.cfg": ""})
    stopped = await run(repo, CRASH, setup=silently(repo, "open('local.cfg')"))
    assert outcome(stopped) == ("setup_failed", 0) and 'carry = ["local.cfg"]' in stopped.detail


async def test_a_difference_that_only_does_harm_stops_nothing_and_hides_no_cause(repo, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    harmed = "if os.environ.get('SHOP_TOKEN'): sys.exit('refused')\n"
    check = silently(repo, harmed + "os.path.exists('done') or sys.exit('not done')")
    assert outcome(await run(repo, write("done", ""), checks=[check])) == ("done", 1)
    monkeypatch.setenv("SHOP_MODE", "on")
    check = silently(repo, harmed + "os.environ.get('SHOP_MODE') or sys.exit('no')")
    with pytest.raises(InputError, match=r'pass_env = \["SHOP_MODE"\]'):
        await run(repo, CRASH, checks=[check])


def test_no_trial_gets_a_real_secret_until_the_person_agrees(repo, user, monkeypatch, tmp_path):
    (seen := tmp_path / "seen").mkdir()
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    monkeypatch.setenv("BILLING", f"postgres://ann:{TOKEN}@db.test/shop")
    user.write(
        {".aws/credentials": TOKEN, ".shop/config.toml": f'token = "{TOKEN}"', "code/a/.env": f"KEY={TOKEN}"}
    )
    files = "~/.aws/credentials ~/.shop/config.toml ~/code/a/.env .env"
    script = f'{{ env; cat {files}; }} >> {shlex.quote(f"{seen}/all")} 2>&1\n[ "$(echo $SHOP_TOKEN | wc -c)" -gt 20 ]'
    settings = f'checks = ["sh probe.sh"]\nwritable = {json.dumps(str(seen))}\n'
    repo.commit({".gitignore": ".env\n", "probe.sh": script, "gema0.toml": settings})
    repo.write({".env": f"SHOP_KEY={TOKEN}\nPORT=8\n"})
    assert "--with-secrets" in gema0(repo.path, "doctor").stdout
    said = (seen / "all").read_text()
    assert TOKEN not in said and all(each in said for each in ("PORT=8", "token = ", "@db.test/shop"))
    said = gema0(repo.path, "doctor", "--with-secrets", status=2).stdout
    assert 'pass_env = ["SHOP_TOKEN"]' in said and TOKEN not in said


def test_the_doctor_writes_one_line_after_another_and_shows_what_is_left(repo, monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "on")
    checks = ["cat data.csv", "printenv SHOP_MODE", "echo 'PriceError: 3 is not 4'; false", "cat lint.ok"]
    checks.insert(3, "echo lint && cat e2e.ok")
    repo.commit(
        {".gitignore": "data.csv\n", "gema0.toml": f"# Mine\nchecks = {json.dumps(checks)}\n[limits]\n"}
    )
    repo.write({"data.csv": ""})
    assert "gema0 doctor --fix" in gema0(repo.path, "doctor", status=2).stdout
    assert not repo.git("status", "--porcelain")
    assert "PriceError: 3 is not 4" in gema0(repo.path, "doctor", "--fix").stdout
    written = {"checks": checks[:4], "carry": ["data.csv"], "pass_env": ["SHOP_MODE"], "limits": {}}
    assert tomllib.loads(repo.read("gema0.toml")) == written and "# Mine" in repo.read("gema0.toml")


@pytest.mark.parametrize("sandbox", ["auto", "off"])
async def test_a_module_that_go_mod_replaces_with_a_neighbour(repo, monkeypatch, sandbox):
    require("go", "apt install golang-go")
    monkeypatch.setenv("GEMA0_SANDBOX", sandbox)
    money = {"money/go.mod": "module example.test/money\n", "money/a.go": "package money\nconst Cent = 1\n"}
    Checkout(repo.path.parent).write(money)
    module = (
        "module shop\ngo 1.19\nrequire example.test/money v0.0.0\nreplace example.test/money => ../money\n"
    )
    code = 'package shop\nimport "example.test/money"\nvar Price = money.Cent\n'
    repo.commit({"go.mod": module, "a.go": code.replace("Cent", "Euro")})
    assert outcome(await run(repo, write("a.go", code), checks=["go build ./..."])) == ("done", 1)


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("package.json", '{"dependencies": {"a": "file:../my lib/a"}, "scripts": {"up": "cp x ../private"}}'),
        ("api/requirements-dev.txt", "# -e ../../secrets\r\n-e ../../second[fast]\r\n"),
        ("Cargo.toml", '[dependencies]\na = { path = "../my lib/a" }'),
    ],
)
async def test_a_neighbour_is_shown_without_its_logins_and_an_agent_can_name_no_other(
    repo, user, manifest, text
):
    beside = Checkout(repo.path.parent)
    beside.write({"my lib/a/setup.py": "needs = '../../second'", "my lib/a/.env": f"KEY={TOKEN}"})
    beside.write({"second/setup.py": "", "second/.env": f"KEY={TOKEN}", "private/a": TOKEN})
    beside.write({"secrets/setup.py": TOKEN})
    repo.commit({manifest: text})
    looks = (
        "cat ../second/setup.py && ! grep -Rs the-real-one '../my lib/a/' ../second/ ../private/ ../secrets/"
    )
    agent = FIX + write("go.work", "use ../secrets") + shell(f"{looks} && touch looked ../second/made")
    done = await run(repo, agent, checks=[looks, QUICK_CHECK])
    assert outcome(done) == ("done", 1) and not (beside.path / "second/made").exists()
    assert TOKEN not in await log_of(done.id)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize("file", [".python-version", "../.python-version"], ids=["untracked", "above"])
async def test_a_version_managers_choice(repo, monkeypatch, sandbox, file):
    monkeypatch.setenv("GEMA0_SANDBOX", sandbox)
    monkeypatch.setenv("ASDF_NODEJS_VERSION", "22")
    (repo.path / file).write_text("3.12")
    check = "grep -q 3.12 ../.python-version && printenv ASDF_NODEJS_VERSION"
    assert outcome(await run(repo, FIX, checks=[check, QUICK_CHECK])) == ("done", 1)


async def test_a_toolchains_folder_that_does_not_exist_yet(repo, user):
    setup = "mkdir -p ~/.cargo/registry ~/go/pkg/mod ~/.m2 && touch ~/.cargo/.package-cache"
    assert outcome(await run(repo, FIX, setup=setup)) == ("done", 1)
    assert not (user.path / ".cargo").exists()


@pytest.mark.parametrize("network", ["open", "closed"])
async def test_a_check_that_waits_is_tried_with_the_network_long_before_its_timeout(
    repo, monkeypatch, network
):
    require_sandbox()
    monkeypatch.setattr("gema0.proof.checks.network.IDLE_SECONDS", 0.4 if network == "open" else 1)
    with socket.create_server(("127.0.0.1", 0), backlog=200) as server:
        waits = f"socket.socket().connect_ex({server.getsockname()}) and time.sleep(3600)"
        check = silently(repo, "import time\n" + (waits if network == "open" else "time.sleep(2)"))
        async with open_installation() as app:
            verdict = await verification.baseline(app, await Repository.open(repo.path), {"checks": [check]})
    assert [(each.exit_code, each.network) for each in verdict.checks] == [(0, network)]


async def test_what_the_projects_own_scripts_and_samples_provide(repo):
    check = silently(repo, "assert os.environ['SHOP_ENV'] == 'test' and 'PORT' in open('.env').read()")
    script = "OTHER_THING=1 SHOP_ENV=test pytest $MORE_ARGS"
    repo.commit({"scripts/test.sh": script, ".env.example": "PORT=1", ".gitignore": ".env\n"})
    lines = await lacking(repo, check, QUICK_CHECK)
    assert lines == {
        "setup": "cp .env.example .env",
        "checks": [f"export SHOP_ENV=test; {check}", QUICK_CHECK],
    }
    assert outcome(await run(repo, FIX, **lines)) == ("done", 1)


async def test_a_trial_puts_nothing_into_an_environment_that_ignores_itself(repo):
    venv.create(repo.path / ".venv", symlinks=True)
    repo.commit({".gitignore": "__pycache__/\n"})
    repo.write({".venv/.gitignore": "*", ".venv/share/note": ""})
    assert outcome(await run(repo, FIX, checks=[f"test ! -e .venv/share && {QUICK_CHECK}"])) == ("done", 1)


def test_the_doctor_keeps_a_file_as_it_was_saved_and_a_subfolder_keeps_the_roots_neighbour(repo):
    Checkout(repo.path.parent).write({"rates/eur.csv": "1"})
    saved = '\ufeffchecks = "cat ../../rates/eur.csv b.csv"\r\ncarry = [\r\n  "a.csv", # Mine\r\n]\r\n'
    repo.commit({".gitignore": "*.csv\n", "gema0.toml": 'readable = ["../rates"]', "api/a.py": ""})
    repo.write({"api/b.csv": ""})
    (file := repo.path / "api/gema0.toml").write_bytes(saved.encode())
    gema0(repo.path / "api", "doctor", "--fix")
    assert file.read_bytes().decode() == saved.replace("]", '  "b.csv",\r\n]')


def test_the_doctor_begins_a_configuration_where_there_is_none(repo):
    repo.commit({".gitignore": "*.csv\n", "pytest.ini": None, "Makefile": "test:\n\tcat a.csv\n"})
    repo.commit(dict.fromkeys(repo.git("ls-files", "*.py").split()))
    repo.write({"a.csv": ""})
    gema0(repo.path, "doctor", "--fix")
    written = tomllib.loads(repo.read("gema0.toml"))
    assert (written["checks"], written["carry"]) == (["make test"], ["a.csv"])


@pytest.mark.parametrize(
    ("error", "is_named"), [("ConnectionRefusedError", True), ("FileNotFoundError", False)]
)
async def test_a_service_that_is_down_is_pointed_out(repo, error, is_named):
    done = await run(repo, write("up", ""), checks=[f"test -e up || ! echo {error}"])
    assert ("cannot connect, before any change" in await log_of(done.id)) == is_named
