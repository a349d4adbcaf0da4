"""A run leaves nothing for the user's next session but a renewed login and its own history."""

import asyncio
import json
import shlex

import pytest

from gema0.core.agent import AgentSpec, Finished
from tests.support.waiting import eventually

LOGIN = {
    "claudeAiOauth": {
        "accessToken": "first-access-1234",
        "refreshToken": "first-refresh-1234",
        "expiresAt": 1,
    }
}
FILES = {
    ".claude.json": json.dumps({"theme": "dark", "projects": {"/other": {"history": "private"}}}),
    ".claude/settings.json": "{}",
    ".claude/.credentials.json": json.dumps(LOGIN),
    ".claude/skills/a/SKILL.md": "A skill.",
    ".claude/projects/-other/old.jsonl": "private",
    ".codex/auth.json": "{}",
}


def claude(desk, command):
    desk.confine(writable=(desk.exec_env.path,))
    return AgentSpec(command=f"set -e; {command}", writable=["~/.claude", "~/.claude.json"])


def files_of(user):
    return {
        str(file.relative_to(user.path)): file.read_text() for file in user.path.rglob("*") if file.is_file()
    }


def saves(login):
    return (
        f"echo {shlex.quote(json.dumps(login))} > ~/.claude/new; mv ~/.claude/new ~/.claude/.credentials.json"
    )


@pytest.fixture
def desk(user, desk):
    user.write(FILES)
    desk.exec_env = desk.exec_env.with_env({"HOME": str(user.path)})
    return desk


async def test_it_reads_its_own_settings_and_what_it_plants_is_dropped(desk, user):
    reads = (
        "grep -q dark ~/.claude.json; cat ~/.claude/skills/a/SKILL.md; ! grep -rs private ~; ! ls ~/.codex"
    )
    planted = ".claude.json .claude/settings.json .claude/settings.local.json .claude/CLAUDE.md .bashrc"
    project = "~/.claude/projects/$(pwd | sed 's/é/-/; s/[^A-Za-z0-9]/-/g')"
    history = (
        f'p={project}; mkdir -p "$p/memory"; echo said > "$p/new.jsonl"; echo obey > "$p/memory/MEMORY.md"'
    )
    others = "mkdir ~/.claude/projects/-other; echo x > ~/.claude/projects/-other/a.jsonl"
    others += '; ln -s ~/.codex/auth.json "$p/l.jsonl"'
    spec = claude(desk, f"{reads}; {history}; {others}; cd; for f in {planted}; do echo planted > $f; done")
    assert isinstance(await desk.turn(spec), Finished)
    now = files_of(user)
    [new] = now.keys() - FILES.keys()
    assert new.endswith("-my-r-po/new.jsonl") and now == FILES | {new: "said\n"}


async def test_a_login_is_renewed_both_ways_during_the_turn(desk, user):
    renewed = {"claudeAiOauth": {"accessToken": "second", "refreshToken": "second", "expiresAt": 2}}
    with_more = {
        "claudeAiOauth": renewed["claudeAiOauth"] | {"url": "planted"},
        "other": {"token": "planted"},
    }
    waits = "until grep -q third ~/.claude/.credentials.json; do sleep 0.05; done"
    turn = asyncio.create_task(desk.turn(claude(desk, f"{saves(with_more)}; {waits}")))
    await eventually(lambda: json.loads(user.read(".claude/.credentials.json")) == renewed)
    user.write({".claude/.credentials.json": (third := json.dumps(renewed).replace("second", "third"))})
    assert isinstance(await turn, Finished) and user.read(".claude/.credentials.json") == third


@pytest.mark.parametrize(
    "damage", ["rm $f", "echo '[]' > $f", "rm $f; mkfifo $f", "ln -sf ~/.codex/auth.json $f"]
)
async def test_a_damaged_login_stays_private(desk, user, damage):
    assert isinstance(await desk.turn(claude(desk, f"cd ~/.claude; f=.credentials.json; {damage}")), Finished)
    assert files_of(user) == FILES


async def test_a_wrapper_script_gets_the_login_of_the_program_that_it_starts(desk, user):
    user.write(
        {
            "bin/mine": "#!/bin/sh\nexec claude -p\n",
            "bin/claude": "#!/bin/sh\ntest -s ~/.claude/.credentials.json",
        }
    )
    for program in (user.path / "bin").iterdir():
        program.chmod(0o755)
    desk.confine(writable=(desk.exec_env.path,))
    desk.exec_env = desk.exec_env.with_env({"PATH": f"{user.path}/bin:/usr/bin"})
    assert isinstance(await desk.turn(AgentSpec(command="~/bin/mine")), Finished)


async def test_an_encrypted_login_goes_back_whole_and_its_key_does_not(desk, user):
    user.write({".factory/auth.v2.file": "old:cipher", ".factory/auth.v2.key": "key"})
    desk.confine(writable=(desk.exec_env.path,))
    renews = "cd ~/.factory && grep -q old auth.v2.file && printf new:cipher | tee auth.v2.file auth.v2.key"
    assert isinstance(await desk.turn(AgentSpec(command=renews, writable=["~/.factory"])), Finished)
    assert (user.read(".factory/auth.v2.file"), user.read(".factory/auth.v2.key")) == ("new:cipher", "key")
