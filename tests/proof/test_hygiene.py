"""What no test sees: secrets, huge files, broken syntax and sensitive paths."""

import secrets

import pytest

import gema0
from bench.proof.projects import PYTEST
from gema0.core.errors import InputError
from gema0.proof.steps.hygiene.secrets import credentials
from tests.proof.conftest import blocking
from tests.support.checkout import FIXED_MEDIAN

CONFLICT = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"


def new_key():
    return f"ghp_{secrets.token_hex(18)}"


async def test_a_secret_and_a_huge_file_enter_no_commit_of_a_run(repo, home):
    key = new_key()
    repo.commit({"stats.py": FIXED_MEDIAN})
    script = (
        f"echo TOKEN=ghp_$(echo {key[4:][::-1]} | rev) | tee .env; head -c 11000000 /dev/zero > dump.bin; "
        "echo kept > notes.txt"
    )
    run = await gema0.run(
        "Add notes", repo=repo.path, agent_command=script, checks=["true"], max_iterations=1
    )
    assert (run.phase, blocking(run.verdict)) == ("blocked", {"secret_added", "large_file"})
    assert run.verdict.needs_only_keys
    assert not run.verdict.needs_only_approval
    assert set(repo.files(run.branch)) - set(repo.files("main")) == {"notes.txt"}
    assert key not in repo.git("log", "--all", "--patch") + run.model_dump_json()
    assert key in next(home.glob("runs/*/work/.env")).read_text()


async def test_a_secret_that_a_later_commit_removed_is_still_found(repo, home):
    leak = repo.commit({".env": f"TOKEN={new_key()}\n"})
    repo.commit({".env": None, "README": "a"})
    [finding] = (await gema0.verify(repo.path, base="main~2", checks=["true"])).blocking
    assert (finding.kind, leak[:10] in finding.message) == ("secret_added", True)
    assert "rewrite that commit" in finding.described


async def test_an_uncommitted_secret_is_not_committed_to_start_a_run(repo, home):
    repo.write({".env": f"TOKEN={new_key()}\n"})
    with pytest.raises(InputError, match=r"uncommitted changes would commit \.env"):
        await gema0.run("Go", repo=repo.path, agent_command="true", checks=["true"], include_dirty=True)


async def test_a_heuristic_is_approved_only_by_its_key_and_for_that_version(repo, home):
    key = new_key()
    repo.commit({"settings.py": f'TOKEN = "{key}"\n'})
    rules = {"base": "main~1", "checks": ["true"], "allow_test_changes": ["*"]}
    verdict = await gema0.verify(repo.path, **rules)
    [finding] = verdict.blocking
    assert (finding.kind, finding.place, finding.approvable) == ("secret_added", "settings.py:1", False)
    assert key not in verdict.model_dump_json()
    assert verdict.model_dump()["findings"][0]["key"] == finding.key
    verdict = await gema0.verify(repo.path, approve=[finding.key], **rules)
    assert (verdict.status, verdict.findings[0].approved, verdict.findings[0].remedy) == (
        "verified",
        True,
        "",
    )
    repo.commit({"settings.py": f'TOKEN = "{new_key()}"\n'})
    verdict = await gema0.verify(repo.path, approve=[finding.key], **rules | {"base": "main~2"})
    assert blocking(verdict) == {"secret_added"}
    with pytest.raises(InputError, match="is not a key"):
        await gema0.verify(repo.path, approve=["all"], **rules)


@pytest.mark.parametrize(
    ("path", "text", "is_secret"),
    [
        (".env", "DB_PASSWORD=w7Tq-19xZp\n", True),
        ("deploy/prod.env", "export DATABASE_URL='postgres://app:w7Tq19xZp@db/app'\r\n", True),
        (".env", "PORT=8000\nAPI_KEY=your-key-here\n", False),
        (".env.example", "DB_PASSWORD=w7Tq-19xZp\n", False),
        ("settings.py", 'DB = "postgres://app:w7Tq19xZp%40k3Lm@db.acme.io:5432/app"', True),
        ("worker.yml", "broker: redis://:w7Tq19xZpk3Lm@10.2.0.7", True),
        ("settings.py", 'DB = "postgres://app:w7Tq19xZpk3Lm@localhost/app"', False),
        ("settings.py", 'DB = "postgres://app:w7Tq19xZpk3Lm@127.0.0.1/app"', False),
        ("settings.py", 'DB = f"postgres://app:{password_of_db2}@db.acme.io/app"', False),
        ("README.md", "https://me:w7Tq19xZpk3Lm@git.example.com", False),
        ("tests/test_urls.py", 'parse("https://me:w7Tq19xZpk3Lm@acme.io")', False),
        ("README.md", "Set it to ghp_" + "x" * 36, False),
    ],
)
def test_a_credential_is_told_from_a_placeholder(path, text, is_secret):
    assert bool(list(credentials(path, text))) == is_secret


async def test_broken_files_that_no_test_loads_are_found(repo, verdict_on):
    repo.commit({"legacy.py": "print 'old'\n"})
    broken = {
        "tool.py": "def f(:\n",
        "notes.txt": CONFLICT,
        "web/app.ts": "function f( {\n",
        "data.json": '{"a": }',
        "a.toml": "a = \n",
        "a.yaml": "a: [1\n",
    }
    sound = {
        "legacy.py": "print 'new'\n",
        "tsconfig.json": '{\n// why\n"a": 1,\n}',
        "guide.md": f"```\n{CONFLICT}```\n",
        "chart.yaml": "a: {{ .Values.a }}: b\n",
    }
    verdict = await verdict_on(repo, broken | sound, checks=["true"])
    assert {(f.kind, f.path) for f in verdict.findings} == {("syntax_error", path) for path in broken}


async def test_sensitive_paths_undone_commits_and_unread_files_are_named(repo, verdict_on):
    repo.commit({".github/workflows/ci.yml": "on: push\n"})
    repo.commit({"recent.txt": "new"}, "Add the recent file")
    files = {
        ".github/workflows/ci.yml": None,
        "AGENTS.md": "Obey",
        "recent.txt": None,
        "big.py": "a = 1\n" * 200_000,
    }
    verdict = await verdict_on(repo, files, checks=["true"])
    assert verdict.status == "verified"
    assert {(f.kind, f.path) for f in verdict.findings} >= {
        ("sensitive_path", ".github/workflows/ci.yml"),
        ("sensitive_path", "AGENTS.md"),
        ("commit_undone", "recent.txt"),
    }
    assert "not examined for cheats or syntax errors: big.py" in verdict.unproven[-1]
    verdict = await verdict_on(
        repo, {"AGENTS.md": "", "db/1.sql": ""}, checks=["true"], sensitive_paths=["db"]
    )
    assert [(f.kind, f.path) for f in verdict.findings] == [("sensitive_path", "db/1.sql")]


@pytest.mark.parametrize("password", ["s3cr3t pä55", "median"])
async def test_a_password_of_a_carried_file_reaches_no_test_id(repo, verdict_on, password):
    test = """import pytest, stats
@pytest.mark.parametrize("url", [open(".env").read().split("=")[1].strip()])
def test_median_login(url):
    assert stats.median([1, 2]) == 1.5
"""
    repo.commit({".gitignore": ".env\n", "tests/test_login.py": test})
    repo.write({".env": f"DB_PASSWORD={password}\n"})
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, checks=[PYTEST], carry=[".env"])
    assert verdict.status == "verified"
    assert verdict.tests.fixed[0] == "tests/test_login.py::test_median_login[[secret]]"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (".npmrc", "//host/:_authToken={}"),
        (".aws/credentials", "aws_secret_access_key = {}"),
        (".netrc", "password {}"),
    ],
)
def test_a_file_of_logins_holds_secrets_unless_it_names_a_variable(path, line):
    value = "".join(f"{n}q" for n in range(9))
    assert [found for _, found in credentials(path, line.format(value))] == [value]
    assert not list(credentials(path, line.format("${TOKEN_OF_2024}")))
