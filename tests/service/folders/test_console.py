import json

import pytest

from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.service.folders import sources
from gema0.service.folders.console import push_queue, saved_notes
from gema0.service.folders.console.chat import Console, parse_message
from gema0.service.folders.console.commands import Command
from gema0.service.installation import open_installation
from gema0.service.runs import status
from gema0.service.scheduler.control import until_at_rest
from gema0.service.scheduler.engine import working
from gema0.store import pushes
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, report

WINDOWS = {".gema0/windows_map.json": json.dumps({"CURSOR_1": "app", "CURSOR_2": "audit"})}


@pytest.fixture
async def console(repo):
    async with open_installation() as app:
        watched = await sources.folder_of_repository(app, repo.path)
        yield Console(app, watched, "Ada")


def say(console, line):
    return console.execute(parse_message(line))


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("zapisz Plan B: one\r\ntwo", Command("save", "Plan B", "one\ntwo")),
        ("\ufeff SAVE a.md: x: y", Command("save", "a.md", "x: y")),
        ("Push To cursor_1 mail a@b.pl @x.md now", Command("push", "cursor_1", "mail a@b.pl now", "x.md")),
        ("DRY PUSH CURSOR_2 hi", Command("push", "CURSOR_2", "hi", is_dry=True)),
        ("ask gemini why?", Command("ask", "gemini", "why?")),
        ("State Set phase=blocked", Command("state", text="phase=blocked")),
        *(
            (text, Command("echo", text=text))
            for text in ("hello", "help me out", "push the button", "save us")
        ),
    ],
)
def test_a_line_is_a_command_in_any_case_or_else_an_echo(line, command):
    assert parse_message(line) == command


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("ZAPISZ no colon", "ZAPISZ name: text"),
        ("SAVE ../out: x", "is a path"),
        ("PUSH TO CURSOR_1", "PUSH TO CURSOR_1 text"),
        ("PUSH TO CURSOR_9 hi", "It names: CURSOR_1, CURSOR_2"),
        ("PUSH TO CURSOR_1 hi @none.md", "neither a note nor a file"),
        ("PUSH TO CURSOR_1 hi @../../x.md", "outside the workspace"),
        ("PUSH TO CURSOR_1 " + "x" * 60_000, "at most 50000"),
        ("ASK GEMINI why?", "Set GEMINI_API_KEY"),
        ("STATE SET phase=done", "no run yet"),
        (" ", "empty"),
    ],
    ids=lambda text: text[:24],
)
async def test_a_mistake_is_named_and_nothing_is_sent(console, repo, monkeypatch, line, complaint):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    repo.write(WINDOWS)
    with pytest.raises(InputError, match=complaint):
        await say(console, line)
    assert (await push_queue.show(console.app, console.watched)).items == []


async def test_a_note_keeps_every_version_also_one_written_by_hand(console, repo):
    await say(console, "ZAPISZ plan: first")
    repo.write({".gema0/plan.md": "by hand"})
    assert (await say(console, "save plan.md: third")).note.version == 3
    versions = [
        await saved_notes.read(console.app, console.watched, "plan.md", number) for number in (1, 2, None)
    ]
    assert [note.content for note in versions] == ["first", "by hand", "third"]
    assert repo.read(".gema0/plan.md") == "third"
    with pytest.raises(NotFoundError):
        await saved_notes.read(console.app, console.watched, "plan", 4)


async def test_the_queue_goes_by_priority_and_obeys_pause_clear_and_autonomy(console, repo):
    app, watched = console.app, console.watched
    repo.write(WINDOWS)
    first, second = (await say(console, "BROADCAST hi")).pushes
    assert (first.target, second.target) == ("CURSOR_1", "CURSOR_2")
    urgent = await app.db.write(pushes.add, first.replace(priority="high", automatic=True))

    def upcoming():
        return app.db.read(pushes.next_for, "default", autonomy=True)

    assert await upcoming() == urgent
    await status.set_autonomy(app, False)
    assert await upcoming() == first
    assert (await push_queue.set_paused(app, watched, True)).paused and await upcoming() is None
    await push_queue.set_paused(app, watched, False)
    assert await upcoming() == first
    assert {push.status for push in (await push_queue.clear(app, watched)).items} == {"cancelled"}
    assert await upcoming() is None


async def test_state_set_makes_only_legal_moves(console, repo):
    blocked = await run(repo, report("blocked", blockers="Stuck."), FIX, in_place=True)
    for params in ("phase=done", "phase=planning"):
        with pytest.raises(ConflictError, match="illegal transition"):
            await say(console, f"STATE SET {params}")
    with pytest.raises(InputError, match="cannot be set"):
        await say(console, "STATE SET iteration=0")
    assert (await say(console, "state")).run == blocked
    async with working(console.app):
        await say(console, "state set Owner = Auditor")
        await until_at_rest(console.app, blocked.id)
    assert outcome((await say(console, "STATE")).run) == ("done", 2)
