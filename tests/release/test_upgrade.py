"""Work that 0.1.0 left unfinished goes on."""

import json
import sqlite3
from contextlib import closing

import pytest

from gema0.service.accounts.keys import KeyUse
from gema0.service.installation import open_installation
from gema0.service.runs import status
from gema0.service.scheduler.engine import working
from gema0.store import plan_runs
from gema0.store.projects import ssh_keys
from tests.support.scripts import FIX, script
from tests.support.waiting import eventually
from tools.freeze import RELEASES, SECRET_KEY

pytestmark = pytest.mark.new_database
RUN = "fix-median-sbkak"
OTHERWISE = f"then go on with `gema0 resume {RUN}`."


@pytest.fixture
def left(repo, home, monkeypatch):
    """Loads that release's database, with its blocked run moved to `repo` and changed as given."""

    def load(**changes):
        monkeypatch.setenv("GEMA0_SECRET_KEY", SECRET_KEY)
        with closing(sqlite3.connect(home / "gema0.db")) as database, database:
            database.executescript((RELEASES / "0.1.0/database.sql").read_text())
            spec, state = map(
                json.loads, database.execute("SELECT spec, state FROM runs WHERE id = ?", [RUN]).fetchone()
            )
            base, notes = repo.git("rev-parse", "HEAD"), str(home / "runs" / RUN / "work/.gema0")
            spec |= {"repo": str(repo.path), "base": base, "notes_dir": notes}
            spec["executor"]["command"] = script(FIX)
            state |= {"head": base, "proof_base": base, **changes}
            database.execute(
                "UPDATE runs SET spec = ?, state = ?, phase = ?, notes_dir = ? WHERE id = ?",
                [json.dumps(spec), json.dumps(state), state["phase"], notes, RUN],
            )
            database.execute("UPDATE plan_runs SET halt = 'Autonomy is switched off.'")

    return load


@pytest.mark.parametrize(
    "state",
    [
        {"phase": "executing", "action": "turn", "reason": None, "detail": None},
        {"reason": "autonomy_off", "detail": f"Autonomy is switched off. Switch autonomy on, {OTHERWISE}"},
    ],
    ids=["at work", "held by the kill switch"],
)
async def test_a_queued_run_goes_on(left, state):
    left(**state)
    async with open_installation() as app, working(app):
        await status.set_autonomy(app, True)

        async def is_done():
            return (await status.get_run(app, RUN)).phase == "done"

        await eventually(is_done)


async def test_sentences_become_causes_and_an_ended_plan_waits_for_a_person(left):
    question = "Which median?\n" + "Either will do. " * 100
    report = {"status": "blocked", "summary": "Stuck.", "checks": "", "blockers": question}
    left(report=report)
    async with open_installation() as app:
        cause = (await status.get_run(app, RUN)).cause
        [plan] = await app.db.read(plan_runs.plan_runs.all)
        assert await app.db.read(plan_runs.may_go_on) == []
    assert (cause.kind, cause.text, cause.remedies) == ("agent_question", question, ("answer",))
    assert plan.halt_cause.kind == "kill_switch"


async def test_a_key_goes_on_serving_the_projects_that_used_it(left, home):
    left()
    with closing(sqlite3.connect(home / "gema0.db")) as database, database:
        database.execute("UPDATE repos SET ssh_key_id = (SELECT id FROM ssh_keys)")
        used = {project for (project,) in database.execute("SELECT project_id FROM repos")}
    async with open_installation() as app:
        [key] = await app.db.read(ssh_keys.all)
    assert used and {*key.projects} == used
    assert KeyUse(used.pop(), None, "none").may_have(key, is_managed=True)
    stranger = KeyUse("another project", None, "none")
    assert [stranger.may_have(key, is_managed=mode) for mode in (True, False)] == [False, True]
