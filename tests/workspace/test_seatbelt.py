"""The macOS sandbox cannot run here. These tests read its profile, and check that it trusts nothing untried."""

import json
import re
from pathlib import Path

import pytest

from gema0.workspace.sandbox import Mount, Sandbox, seatbelt

FILE_RULE = re.compile(r'\((allow|deny) ([\w* -]+) \((subpath|literal) ("(?:[^"\\]|\\.)*")\)\)')


def allows(profile, operation, path):
    """Decides as the kernel is documented to: the last rule that matches, and otherwise no."""
    verdict = "deny"
    for action, operations, reach, quoted in FILE_RULE.findall(profile):
        named = Path(json.loads(quoted))
        applies = any(operation.startswith(each.rstrip("*")) for each in operations.split())
        if applies and (path == named or (reach == "subpath" and path.is_relative_to(named))):
            verdict = action
    return verdict == "allow"


def test_the_profile_gives_what_bubblewrap_gives(user, tmp_path):
    home, tree, store = user.path, tmp_path / 'own "data"/run/tree', tmp_path / "copy"
    user.write({".aws/credentials": "x", "fixtures/a": "x", ".claude/settings.json": "theirs"})
    user.write({".npmrc": "registry=https://mirror.test/\n//mirror.test/:_authToken=abcdefgh12345678\n"})
    (tree / "web/node_modules").mkdir(parents=True)
    store.mkdir()
    sandbox = Sandbox(
        hidden=(tree.parents[1],),
        readable=(home / "fixtures", tree / "web/node_modules"),
        writable=(tree,),
        mounts=(Mount(home / ".claude", lower=None, store=store),),
        network=False,
    )
    with seatbelt.confined(sandbox, ["true"], tree, tree, {"HOME": str(home), "PATH": "/usr/bin"}) as start:
        profile, stand_in = Path(start.argv[2]).read_text(), Path(start.env["HOME"])

        def rights(path):
            return "r" * allows(profile, "file-read-data", path) + "w" * allows(
                profile, "file-write-data", path
            )

        expected = {
            tree / "a.py": "rw",
            tree / "web/node_modules/a.js": "r",
            tree.parents[1] / "gema0.db": "",
            home / "fixtures/a": "r",
            home / ".aws/credentials": "",
            home / ".npmrc": "",
            home / ".claude/settings.json": "",
            store / "settings.json": "rw",
            stand_in / ".new": "rw",
            Path(start.env["TMPDIR"], "a"): "rw",
            Path("/usr/bin/env"): "r",
        }
        assert {path: rights(path) for path in expected} == expected
        assert not allows(profile, "file-write-unlink", tree / "web")
        assert (stand_in / ".npmrc").read_text() == "registry=https://mirror.test/\n"
        assert (stand_in / ".claude").resolve() == store and (stand_in / "fixtures/a").exists()
        assert not (stand_in / ".aws").exists()
        assert '"*:*"' not in profile and "SecurityServer" not in profile
        assert profile.count("(") == profile.count(")")
    assert not stand_in.exists() and (home / "fixtures/a").exists()


def test_a_command_that_must_leave_nothing_cannot_write_to_a_package_cache(user, tmp_path):
    (store := tmp_path / "copy").mkdir()
    mount = Mount(user.path / ".m2", lower=None, store=store, cache=tmp_path / "shared")
    sandbox = Sandbox(mounts=(mount,), keeps_caches=False)
    with seatbelt.confined(sandbox, ["true"], tmp_path / "tree", tmp_path / "tree", {}) as start:
        profile = Path(start.argv[2]).read_text()
    assert allows(profile, "file-read-data", store / "a") and not allows(
        profile, "file-write-data", store / "a"
    )


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (None, "sandbox-exec is missing"),
        ('shift 3; exec "$@"', "does not keep a command from a file"),
        (
            "echo 'unbound variable: pseudo-tty' >&2; exit 65",
            "cannot run an ordinary command (unbound variable",
        ),
        ("exit 0", "cannot run an ordinary command"),
    ],
)
async def test_a_program_that_fails_the_trial_is_no_sandbox(tmp_path, monkeypatch, program, reason):
    monkeypatch.setattr(seatbelt, "PROGRAM", str(file := tmp_path / "sandbox-exec"))
    if program:
        file.write_text(f"#!/bin/sh\n{program}\n")
        file.chmod(0o755)
    assert reason in await seatbelt.obstacle()


async def test_a_program_that_confines_passes_the_trial(user, tmp_path, monkeypatch):
    monkeypatch.setattr(seatbelt, "PROGRAM", str(file := tmp_path / "sandbox-exec"))
    options = '--dev-bind / / --tmpfs "${PWD%/*}" --bind "$PWD" "$PWD"'
    file.write_text(f'#!/bin/sh\nshift 3\nexec bwrap {options} "$@"\n')
    file.chmod(0o755)
    assert await seatbelt.obstacle() is None
