"""Pushes into real windows, under a real window manager."""

import asyncio
import json

import pytest

import gema0
from gema0.agents.desktop.matching import choose
from gema0.agents.desktop.screen import ScreenError, Window
from gema0.notes.window_map import Target
from gema0.service.admin import doctor
from gema0.service.folders import sources
from gema0.service.folders.clipboard import ClipboardBridge
from gema0.service.folders.console import push_queue, saved_notes
from gema0.service.folders.console.chat import Console, parse_message
from gema0.service.installation import open_installation
from gema0.service.runs import status
from tests.support.checkout import FIXED_MEDIAN
from tests.support.desktop import open_desktop
from tests.support.runs import GOAL, outcome
from tests.support.scripts import QUICK_CHECK, report_text
from tests.support.supervising import entry, registry, state, supervising
from tests.support.waiting import eventually

EDITOR, REVIEWER, DECOY = "stats.py - shop - Cursor", "audit - Cursor", "stats.py - shop-2 - Cursor"
TEXT = "Zażółć gęślą jaźń 日本語 🙂 {ENTER} +^%~ \"'$(x)\n\tsecond line"
REPORT = ".gema0/20_agent_report.md"


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with open_desktop(tmp_path_factory.mktemp("desktop"), [EDITOR, REVIEWER, DECOY]) as desktop:
        yield desktop


@pytest.fixture
def desktop(screen, repo, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen.display)
    map_windows(repo)
    screen.focus(DECOY)
    screen.facts.clear()
    return screen


def map_windows(repo, executor="shop", delay_ms=40):
    titles = {"CURSOR_1": executor, "CURSOR_2": "audit"}
    windows = {name: {"title": title, "process": "chromium"} for name, title in titles.items()}
    repo.write({".gema0/windows_map.json": json.dumps({**windows, "keys": {"delay_ms": delay_ms}})})


async def say(app, repo, line):
    return await Console(app, await sources.folder_of_repository(app, repo.path), "Ada", None).execute(
        parse_message(line)
    )


async def queue(app, repo):
    return await push_queue.show(app, await sources.folder_of_repository(app, repo.path))


def all_ended(app, repo):
    async def look():
        items = (await queue(app, repo)).items
        return all(push.status not in ("queued", "sending") for push in items) and items

    return eventually(look)


async def test_the_exact_text_reaches_its_window_and_no_other(desktop, repo, tmp_path):
    desktop.copy("what I had copied")
    async with supervising(registry(tmp_path, entry(repo))) as (app, _):
        await say(app, repo, "ZAPISZ plan: First this.")
        [dry] = (await say(app, repo, "dry push to cursor_1 Nothing @plan.md")).rehearsals
        assert (dry.window, dry.strokes[0].value, dry.strokes[-1].value) == (EDITOR, "ctrl+l", "ctrl+enter")
        await say(app, repo, f"PUSH TO CURSOR_1 {TEXT} @plan.md")
        await say(app, repo, "broadcast Stop.")
        assert [push.status for push in await all_ended(app, repo)] == ["delivered"] * 3
    await eventually(lambda: desktop.seen(REVIEWER, "sent"))
    assert desktop.seen(EDITOR, "sent") == [f"{TEXT} @.gema0/plan.md", "Stop."]
    assert (desktop.seen(REVIEWER, "sent"), desktop.seen(DECOY, "key")) == (["Stop."], [])
    await eventually(lambda: desktop.clipboard() == "what I had copied")


async def test_a_run_blocks_on_an_ambiguous_window_and_reaches_done_after_resume(desktop, repo, monkeypatch):
    monkeypatch.setenv("GEMA0_SUPERVISOR_PUSH_RETRY_MAX", "2")
    monkeypatch.setenv("GEMA0_SUPERVISOR_PUSH_RETRY_BASE_MS", "10")
    map_windows(repo, executor="stats.py")
    blocked = await gema0.run(GOAL, repo=repo.path, agent="desktop", checks=[QUICK_CHECK])
    assert outcome(blocked) == ("delivery_failed", 0) and "fits several windows" in blocked.detail
    assert desktop.facts == []
    map_windows(repo)
    running = asyncio.create_task(gema0.resume(blocked.id))
    for turn, edit in enumerate([{"try.txt": "1"}, {"stats.py": FIXED_MEDIAN}], 1):
        await eventually(lambda count=turn: len(desktop.seen(EDITOR, "sent")) == count)
        assert f"iteration {turn} of" in repo.read(desktop.seen(EDITOR, "sent")[-1].rpartition(" @")[2])
        repo.write({**edit, REPORT: report_text()})
    assert outcome(await running) == ("done", 2)
    assert (len(desktop.seen(EDITOR, "sent")), desktop.seen(DECOY, "key")) == (2, [])


async def test_the_panic_key_aborts_and_pauses_until_the_queue_is_resumed(desktop, repo, tmp_path):
    map_windows(repo, delay_ms=5000)
    async with supervising(registry(tmp_path, entry(repo))) as (app, _):
        await say(app, repo, "PUSH TO CURSOR_1 Once.")
        await eventually(lambda: "l" in desktop.seen(EDITOR, "key"))
        desktop.run("xdotool", "key", "ctrl+alt+shift+p")

        async def is_aborted():
            shown = await queue(app, repo)
            return shown.paused and shown.items[0].status == "queued" and "panic" in shown.items[0].last_error

        await eventually(is_aborted)
        assert desktop.seen(EDITOR, "sent") == []
        map_windows(repo)
        await push_queue.set_paused(app, await sources.folder_of_repository(app, repo.path), False)
        await all_ended(app, repo)
    assert await eventually(lambda: desktop.seen(EDITOR, "sent")) == ["Once."]


async def test_typing_stops_when_another_window_takes_the_focus(desktop, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SUPERVISOR_PUSH_RETRY_MAX", "1")
    map_windows(repo, delay_ms=1000)
    async with supervising(registry(tmp_path, entry(repo))) as (app, _):
        await say(app, repo, "PUSH TO CURSOR_1 Private.")
        await eventually(lambda: "l" in desktop.seen(EDITOR, "key"))
        desktop.focus(DECOY)
        [push] = await all_ended(app, repo)
    assert push.status == "failed" and "lost the focus" in push.last_error
    assert desktop.seen(DECOY, "key") == desktop.seen(EDITOR, "sent") == []


async def test_failed_deliveries_show_and_block_the_run(desktop, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_SUPERVISOR_PUSH_RETRY_MAX", "2")
    monkeypatch.setenv("GEMA0_SUPERVISOR_PUSH_RETRY_BASE_MS", "10")
    map_windows(repo, executor="closed")
    repo.write({".gema0/10_step_current.md": "Fix it.", "try.txt": "1", REPORT: report_text()})
    async with supervising(registry(tmp_path, entry(repo, window="CURSOR_1"))) as (app, _):

        async def blocked():
            return [run for run in await status.list_runs(app) if run.reason == "delivery_failed"]

        await eventually(blocked)
        await eventually(lambda: state(repo)["push_delivery_status"] == "failed")
    assert (state(repo)["push_delivery_attempts"], state(repo)["push_delivery_next_at"]) == (2, None)
    assert 'title like "closed"' in state(repo)["push_delivery_last_error"]


async def test_copied_text_becomes_a_note_when_asked(desktop, repo, tmp_path):
    async with supervising(
        registry(tmp_path, entry(repo)), bridge=ClipboardBridge(repo.path.name, "copied")
    ) as (
        app,
        _,
    ):
        numbers = iter(range(10_000))

        def is_noted():
            desktop.copy(f"Żółw {next(numbers)}")  # Only what is copied after the bridge is up counts.
            return (repo.path / ".gema0/copied.md").exists()

        await eventually(is_noted)
        note = await saved_notes.read(app, await sources.folder_of_repository(app, repo.path), "copied", 1)
    assert note.content.startswith("Żółw") and note.versions[-1].author == "clipboard"


async def test_doctor_warns_when_the_editor_cannot_see_the_notes(repo, tmp_path):
    async with open_installation() as app:
        for notes, is_warned in ((None, False), (tmp_path / "notes", True)):
            found = await doctor.diagnose(app, repo.path, notes)
            assert any(d.level == "warning" and "is not inside" in d.text for d in found) is is_warned


@pytest.mark.parametrize(
    ("title", "found"),
    [("Shop", 0), ("shop-2", 1), ("warehose", 2), ("shop-3", None), ("a.py", None), ("mail", None)],
)
def test_a_title_is_matched_loosely_but_never_guessed(title, found):
    titles = ["a.py - shop - Cursor", "a.py - shop-2 - Cursor", "● b.py — warehouse — Cursor"]
    windows = [
        *(Window(n, text, "Cursor.exe") for n, text in enumerate(titles)),
        Window(9, "mail", "firefox"),
    ]
    if found is None:
        with pytest.raises(ScreenError):
            choose(Target(title=title), windows)
    else:
        assert choose(Target(title=title), windows).id == found
