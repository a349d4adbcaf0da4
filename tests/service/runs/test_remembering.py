"""A person's correction becomes an invariant, which later agents get. Nobody else can add one."""

import json
import shlex

import pytest

import gema0
from gema0.core.errors import InputError, TooLargeError
from gema0.service.installation import open_installation
from gema0.store.projects import projects
from tests.support import plans
from tests.support.audits import APPROVE
from tests.support.command_line import COMMAND, gema0_json
from tests.support.command_line import gema0 as cli
from tests.support.model_server import Call, ModelServer
from tests.support.runs import note, outcome, run
from tests.support.scripts import (
    CHURN,
    FIX,
    QUICK_CHECK,
    agents_file,
    expect,
    raw_report,
    report,
    report_text,
    say,
    script,
    write,
)
from tests.support.server import running_server
from tests.support.waiting import eventually

RULE, OTHER = "Never print from the library", "Keep it short"
ASKS = report("blocked", blockers="How?")
ECHOES = "(notes / 'heard').write_text(instruction)\n"


async def remembered():
    """The invariants of each project."""
    async with open_installation() as app:
        return [project.invariants for project in await app.db.read(projects.all)]


async def test_a_correction_in_a_plain_repository_reaches_runs_and_their_auditor(repo, home):
    older = await run(repo, ASKS, expect(f"## Invariants\n\n- {RULE}") + FIX)
    first = await run(repo, FIX, expect(f"## Invariants\n\n- {RULE}") + CHURN)
    assert "no message to remember" in cli(repo.path, "resume", first.id, "--remember", status=2).stderr
    shown = cli(repo.path, "resume", first.id, "-m", RULE, "--remember")
    assert "has no auditor, so nothing checks it" in shown.stdout + shown.stderr
    receipt = json.loads(note(first, ".gema0_state/receipt.json"))["receipt"]
    assert "No auditor checked the work against the project's invariants." in receipt["not_proven"]
    assert outcome(await gema0.resume(older.id)) == ("done", 2)
    await gema0.resume(first.id, message=f" {RULE}\n", remember=True)
    assert await remembered() == [[RULE]]

    objects = say(f"{APPROVE}## Requirements\n- missing: {RULE}")
    agents_file(home, auditor=script(expect(f"- {RULE}") + objects, say(APPROVE)))
    mends = expect(f"requirement missing: {RULE}") + CHURN
    later = await run(repo, expect(RULE) + FIX, mends, auditor="auditor")
    assert outcome(later) == ("done", 2)
    verdict = await gema0.verify(
        repo.path, base="main", head=later.branch, checks=[QUICK_CHECK], auditor="auditor"
    )
    assert [finding.kind for finding in verdict.blocking] == ["requirement_missing"]


async def test_one_invariant_is_edited_or_dropped_and_no_follow_up_keeps_the_old_one(repo):
    def invariants(*args):
        return {each["text"]: each["key"] for each in gema0_json(repo.path, "project", "invariants", *args)}

    invariants(RULE)
    keys = invariants(OTHER)
    done = await run(repo, ECHOES + FIX + "open('more', 'a').write('.')\n")
    cli(repo.path, "accept", done.id)
    assert list(invariants("--edit", keys[RULE], "Log,\nnever print")) == ["Log,\nnever print", OTHER]
    stale = cli(repo.path, "project", "invariants", "--drop", keys[RULE], status=2)
    assert "edited or dropped" in stale.stderr
    invariants("--drop", keys[OTHER])

    linked = await gema0.resume(done.id, message="Use tabs", remember=True)
    assert linked.follows == done.id
    assert "## Invariants\n\n- Log,\n  never print\n- Use tabs\n\n" in note(linked, "heard")


async def test_a_refused_resume_remembers_nothing_and_makes_no_project(repo, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a-made-up-secret")
    blocked = await run(repo, ASKS)
    with pytest.raises(InputError, match="no test changes"):
        await gema0.resume(blocked.id, message=RULE, remember=True, approve=True)
    with pytest.raises(TooLargeError, match="16000"):
        await gema0.resume(blocked.id, message="x" * 16_001, remember=True)
    repo.git("switch", "-q", blocked.branch)
    with pytest.raises(InputError, match="checked out"):
        await gema0.resume(blocked.id, message=RULE, remember=True)
    assert await remembered() == []

    repo.git("switch", "-q", "main")
    await gema0.resume(blocked.id, message="Never log a-made-up-secret", remember=True)
    [[kept]] = await remembered()
    assert kept.startswith("Never log") and "made-up" not in kept


async def test_a_follow_up_that_cannot_start_remembers_nothing(repo):
    repo.commit({"check.sh": QUICK_CHECK})
    done = await run(repo, FIX, checks=["sh check.sh"])
    cli(repo.path, "accept", done.id)
    repo.commit({"check.sh": "no-such-program-here"})
    with pytest.raises(InputError):
        await gema0.resume(done.id, message=RULE, remember=True)
    assert not any(await remembered())


@pytest.mark.both_databases
async def test_the_api_remembers_only_what_it_delivers(repo, home):
    waits = "Path('begun').touch()\nwhile not (notes / 'go').exists(): time.sleep(0.02)\n"
    async with running_server(worker=True) as admin:
        await admin.post("agents", name="a", command=script(waits + ASKS, expect(f"- {RULE}") + ASKS))
        project = f"projects/{(made := await admin.project_in(repo))['id']}"
        started = await admin.post("runs", project_id=made["id"], goal="Fix", agent="a", checks=[QUICK_CHECK])
        resume = f"runs/{started['id']}/resume"
        [begun] = await eventually(lambda: list(home.glob("runs/*/work/begun")))
        await admin.post(resume, message=RULE, remember=True)
        (begun.parent / ".gema0/go").touch()
        assert (await admin.at_rest(started))["reason"] == "agent_blocked"

        late = {"message": f"stats.py:3\n> middle\n\n{OTHER}", "remember": [OTHER]}
        assert "changed since" in await admin.refused("POST", resume, **late, seen={"iteration": 0})
        assert "no message" in await admin.refused("POST", resume, remember=True)
        assert await remembered() == [[RULE]]
        await admin.post(resume, **late)
        assert await remembered() == [[RULE, OTHER]]
        assert "invariants" in str([e for e in await admin.items("audit") if OTHER in str(e["data"])])

        before = await admin.at_rest(started)
        await admin.patch(project, invariants=[f"Rule {n}" for n in range(200)])
        assert "at most 200" in await admin.refused("POST", resume, **late)
        assert (await admin.get(f"runs/{started['id']}"))["updated_at"] == before["updated_at"]


async def test_a_plan_that_began_earlier_gives_a_correction_to_its_later_items(repo):
    async with running_server(worker=True) as admin:
        obeys = expect("## Invariants\n\n- Use blue") + plans.OWN_FILE
        plan = await plans.Plan.create(admin, repo, plans.agent(obeys, first=plans.ASKS))
        await plan.add("first")
        await plan.add("second", "first")
        await admin.post(f"{plan.path}/run", agent="worker")
        await admin.at_rest(first := {"id": await eventually(lambda: plan.run_of("first"))})
        await admin.post(f"runs/{first['id']}/resume", message="Use blue", remember=True)
        await admin.at_rest(first)
        await plan.until("done")


def attempts(home, *commands):
    """A shell command that runs Gema0 as an agent with no sandbox could, with its tag and without."""
    lines = [
        shlex.join(["env", *cleared, f"GEMA0_HOME={home}", *COMMAND, *command])
        for command, cleared in zip(commands, ([], ["-u", "GEMA0_PROCESS_TAG"]) * 2, strict=False)
    ]
    return " ; ".join(f"{line} 2>&1" for line in lines) + " ; true"


async def test_an_executor_cannot_add_an_invariant(repo, home, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    cli(
        repo.path,
        "project",
        "create",
        "App",
        "--workspace",
        ".",
        "--confirm-outside-root",
        "--invariant",
        OTHER,
    )
    blocked = await run(repo, ASKS)
    tries = attempts(
        home,
        ["project", "set", "App", "--invariant", RULE],
        ["resume", blocked.id, "-m", RULE, "--remember"],
        ["project", "create", "Mine", "--invariant", RULE],
    )
    says = f"## Invariants\n- {RULE}\n## Useful commands\n`make`\n## Invariants\n- {RULE}\n"
    turn = f"(notes / 'said').write_bytes(subprocess.check_output({tries!r}, shell=True))\n"
    done = await run(
        repo, turn + write(".gema0/invariants.md", RULE) + FIX + raw_report(report_text() + says)
    )
    assert note(done, "said").count("Only a person can") == 3
    later = await run(repo, ECHOES + FIX)
    assert await remembered() == [[OTHER]] and RULE not in note(later, "heard")


async def test_the_agent_of_a_session_cannot_add_an_invariant(repo, home, monkeypatch):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    tries = attempts(home, ["project", "invariants", RULE], ["project", "invariants", RULE])
    with ModelServer(Call("shell", command=tries), Call("add_to_work_log", text=RULE), "Done.") as model:
        async with running_server() as admin:
            await admin.post("agents", name="a", model="openai:scripted", base_url=f"{model.url}/v1")
            project = await admin.project_in(repo)
            await admin.ask(
                await admin.post("sessions", project_id=project["id"], agent="a", mode="auto"), "Go"
            )
    assert model.requests[-1].results[0].count("Only a person can") == 2
    assert await remembered() == [[]]
