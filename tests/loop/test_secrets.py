"""A secret in the user's files reaches no log and no commit, in whichever process and run."""

import pytest

from tests.support.command_line import gema0, gema0_json
from tests.support.runs import run
from tests.support.scripts import FIX, QUICK_CHECK, report, script, shell, write

COPIES = shell("cat .env; sed -n 's/^DB_PASSWORD=/PASSWORD = /p' .env > settings.py; rm .env")


def stored(home, repo):
    history = repo.git("log", "--all", "-p")
    return history.encode() + b"".join(file.read_bytes() for file in home.glob("gema0.db*"))


def start(repo, *turns, options=(), status=3):
    flags = ["--check", QUICK_CHECK, "--max-iterations", "1", "--auditor", "rules", *options]
    return gema0_json(repo.path, "run", "fix it", "--agent-command", script(*turns), *flags, status=status)


@pytest.fixture(params=["Zx81-qpLm4492-kd", "correcthorse"])
def password(request, repo):
    repo.commit({".gitignore": ".env\n", "gema0.toml": 'carry = [".env"]'})
    repo.write({".env": f"DB_PASSWORD={request.param}\r\nADMIN_PASSWORD=median\r\n"})
    return request.param.encode()


def test_a_carried_password_is_known_before_any_check_runs(repo, home, password):
    for _ in ("a fresh base", "a cached one"):
        first = start(repo, FIX + COPIES + report(summary="Did the median."))
        assert [finding["kind"] for finding in first["verdict"]["findings"]] == ["secret_added"]
    assert password not in stored(home, repo)
    # The project's own files hold that word, so it is no secret.
    assert "Did the median." in repo.git("log", "-1", first["branch"])


def test_and_in_a_follow_up(repo, home, password):
    first = start(repo, FIX, COPIES + shell("tar cf backup.tar settings.py"), status=0)
    again = gema0_json(repo.path, "resume", first["id"], "--message", "Go on", status=3)
    assert {finding["path"] for finding in again["verdict"]["findings"]} == {"settings.py", "backup.tar"}
    assert password not in stored(home, repo)


def test_and_when_the_setup_fails(repo, home, password):
    said = gema0(
        repo.path,
        "run",
        "fix it",
        "--agent-command=true",
        "--check=true",
        "--setup=cat .env; false",
        status=3,
    )
    assert "DB_PASSWORD=[secret]" in said.stdout + said.stderr and password not in stored(home, repo)


@pytest.mark.parametrize(
    ("file", "line", "secret"),
    [
        (".env", "DB_PASSWORD_2={}", "sunflowerhill"),
        (".env", "REDIS_AUTH={}", "Xy7kq92mz"),
        (".env", 'SMTP_PASSWORD="{}"', "my.pass_phrase"),
        ("local.py", 'DB = dict(password="{}")', "Lm4nop9Qr"),
        ("local.py", "token = {}", None),
        (".env", "PASSWORD_HASHER={}", None),
        (".env", "SECRET_KEY=local-dev-key-12345\nA={}", None),
    ],
)
async def test_what_counts_as_a_password(repo, file, line, secret):
    repo.commit({".gitignore": ".env\nlocal.py\n", ".env.example": "SECRET_KEY=local-dev-key-12345"})
    repo.write({file: line.format(value := secret or "pbkdf2_sha256")})
    turn = FIX + write("compose.txt", f"local-dev-key-12345 {value}")
    finished = await run(repo, turn, carry=[file], max_iterations=1)
    assert [finding.kind for finding in finished.verdict.blocking] == ["secret_added"] * bool(secret)
