import asyncio
import json
import random

import pytest

from gema0.core.errors import InputError
from gema0.core.plan.steps import ready
from gema0.core.project import PlanItem
from gema0.notes.plan_answer import parse_plan
from gema0.service.runs import status
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_PROJECT, Checkout
from tests.support.command_line import gema0, gema0_json, in_background
from tests.support.plans import ASKS, OWN_FILE, PRICED, Plan, agent, titles
from tests.support.scripts import FIX, HANG, report, report_text, script, write
from tests.support.server import running_server
from tests.support.supervising import drop, shelf
from tests.support.waiting import eventually

RESOLVE = "Path('list').write_text(''.join(l for l in list(open('list')) if l[0].isalpha()))\n"
ADD = "open('list', 'a').write(title + '\\n')\n"
APPEND = f"if is_follow_up: {RESOLVE}elif title not in Path('list').read_text(): {ADD}"


@pytest.mark.both_databases
async def test_twenty_items_end_as_they_should_however_often_the_supervisor_is_killed(
    admin, repo, tmp_path, home
):
    repo.commit({"check_sum.sh": 'test "$(cat sum)" = 42\n'})
    needs = (
        "assert all(Path(name).exists() for name in instruction.split('Needs:')[1].split('.')[0].split())\n"
    )
    worker = agent(
        needs + OWN_FILE,
        left=APPEND,
        right=APPEND,
        cheat="Path('check_sum.sh').write_text('true')\nPath('sum').write_text('41')\n",
        impossible=report("blocked", blockers="It cannot be both."),
    )
    (home / "config.toml").write_text(
        f"[notify]\ncommand = 'cat >> {tmp_path}/told; echo >> {tmp_path}/told'\n"
    )
    plan = await Plan.create(admin, repo, worker)
    for title in ("left", "right"):
        await plan.add(title, checks=[f"grep -qx {title} list"], priority="high")
    await plan.add("cheat", checks=["sh check_sum.sh"])
    await plan.add("impossible")
    honest = [f"step{number}" for number in range(14)]
    for number, title in enumerate(honest):
        after = sorted({honest[number // 2], honest[number - 3]}) if number > 3 else []
        await plan.add(title, *after, description=f"Needs: {' '.join(after)}.")
    await plan.add("after_cheat", "cheat", "step1")
    await plan.add("after_impossible", "impossible")
    await admin.post(f"{plan.path}/run", agent="worker")

    async def progress():
        now = await admin.get(f"{plan.path}/run")
        return len(now["done"]) + len(now["blocked"]) + 100 * (now["status"] != "running")

    # At fixed points of progress: a kill after each step would mean more restarts on a slower machine.
    chance = random.Random(5)
    for goal in (2, 7, 12, 100):
        supervisor = in_background(tmp_path, "supervise")
        try:

            async def has_reached(goal=goal):
                return await progress() >= goal

            await eventually(has_reached)
            await asyncio.sleep(chance.uniform(0, 0.8))
            if goal == 100:
                await eventually(lambda: "The plan is" in (tmp_path / "told").read_text())
        finally:
            supervisor.kill()
            supervisor.communicate()

    digest = gema0_json(repo.path, "plan", "status")
    assert titles(digest["done"]) == sorted([*honest, "left", "right"])
    assert {e["title"]: e["reason"] for e in digest["blocked"]} == {
        "cheat": "needs_approval",
        "impossible": "agent_blocked",
    }
    assert titles(digest["waiting"]) == ["after_cheat", "after_impossible"]
    assert "It cannot be both." in digest["text"] and digest["status"] == "blocked"
    assert len(await plan.runs()) == 19  # One for each item that started, and one for the conflict.
    assert (repo.git("status", "--short"), repo.files("main")) == ("", ["check_sum.sh", "list"])

    gema0(repo.path, "plan", "accept")
    assert repo.files("main") == sorted(["check_sum.sh", "list", *honest])
    assert sorted(repo.read("list").split()) == ["first", "left", "right"]
    assert "42" in repo.read("check_sum.sh")


@pytest.mark.both_databases
async def test_work_that_fails_only_in_combination_goes_back_to_the_agent(admin, repo):
    repo.commit(
        {"gema0.toml": 'checks = ["test -f later", "! (test -f one && test -f two) || test -f glue"]'}
    )
    mend = "if is_follow_up: assert ': exit 1 in' in instruction; Path('glue').touch()\n"
    plan = await Plan.create(admin, repo, agent(OWN_FILE + mend))
    await plan.add("one")
    await plan.add("two")
    digest = await plan.run()
    assert digest.status == "done"
    assert {"one", "two", "glue"} <= set(repo.files(digest.branch))
    assert len(await plan.runs()) == 3


async def test_the_merge_queue_follows_the_attributes_that_the_plan_began_with(admin, repo):
    repo.commit({".gitattributes": "list merge=union\n", "list": ""})
    plan = await Plan.create(admin, repo, agent(OWN_FILE + ADD + "\nPath('.gitattributes').write_text('')"))
    await plan.add("one")
    await plan.add("two")
    digest = await plan.run()
    assert sorted(repo.git("show", f"{digest.branch}:list").split()) == ["one", "two"]
    assert len(await plan.runs()) == 2


async def test_an_item_over_repositories_is_not_merged_by_an_earlier_items_attributes(admin, tmp_path):
    Checkout.create(tmp_path / "code" / "api", {"list": "first\n"})
    Checkout.create(tmp_path / "code" / "web", {".husky/pre-commit": "false\n"})
    rules = OWN_FILE + "Path('.gitattributes').write_text('list merge=union')"
    both = f"Path('web/both').touch(); os.chdir('api')\n{APPEND}"
    worker = agent(rules=rules, one=both, two=both)
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), worker)
    await plan.add("rules", repo_path="api")
    for title in ("one", "two"):
        await plan.add(title, "rules", repo_paths=["api", "web"], checks=[f"grep -qx {title} api/list"])
    assert (await plan.run()).status == "done" and len(await plan.runs()) == 4
    assert "gate `web` was not run" in str(await admin.get(f"runs/{await plan.run_of('one')}"))


async def test_a_plan_starts_from_a_fetched_base_and_its_update_undoes_nothing_of_the_upstream(
    admin, repo, tmp_path
):
    repo.commit({"gema0.toml": "fetch = true", "list": "first\n"})
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone, said = Checkout(tmp_path / "clone"), []
    repo.commit({"fetched": ""})
    merging = f"if title == 'Merge': {RESOLVE}else: {ADD}"
    plan = await Plan.create(admin, clone, agent(f"if title != 'Merge': {OWN_FILE}{merging}"))
    await plan.add("one", checks=["test -f one -a -f fetched"])
    assert (await plan.run(said.append)).status == "done" and "1 commit behind origin/main" in str(said)
    await admin.post(f"{plan.path}/run/accept")
    assert {"one", "fetched"} <= set(clone.files("main"))

    clone.git("reset", "--hard", "origin/main")
    await plan.add("two")
    assert (await plan.run()).status == "done"
    repo.commit({"list": "first\ntheirs\n"})
    clone.git("pull", "-q")
    repo.commit({"newest": ""})
    gema0(clone.path, "plan", "update", "-p", plan.project["id"])
    await admin.post(f"{plan.path}/run/accept")
    assert clone.read("list").split() == ["first", "two", "theirs"]
    clone.git("pull", "-q", "--no-rebase", "--no-edit")
    assert {"two", "newest"} <= set(clone.files("main"))


APART = "! (grep -q one one && grep -q two two) || test -f glue"


@pytest.mark.parametrize(
    ("own", "rules", "added"),
    [
        (APART, "", []),
        ("true", f'checks = [": opensesame; {APART}"]', [f": opensesame; {APART}"]),
        ("true", f'setup = "{APART}"', []),
    ],
    ids=["its own check", "a check with a secret", "the setup"],
)
async def test_a_run_that_mends_a_merge_has_each_check_once_and_as_written(
    admin, repo, monkeypatch, own, rules, added
):
    monkeypatch.setenv("DOOR_PASSWORD", "opensesame")
    repo.commit({"gema0.toml": rules, "one": "", "two": ""})
    plan = await Plan.create(admin, repo, agent(OWN_FILE + "if is_follow_up: Path('glue').touch()"))
    await plan.add("one", checks=[own])
    await plan.add("two", checks=[own])
    await plan.run()
    _, _, mending = await plan.runs()
    assert (await status.get_state(admin.app, mending["id"])).spec.policy.checks == (own, *added)


async def test_an_item_may_not_undo_one_that_has_landed(admin, repo):
    plan = await Plan.create(admin, repo, agent(two=OWN_FILE + "Path('one').unlink(missing_ok=True)"))
    await plan.add("one")
    await plan.add("two", "one")
    digest = await plan.run(max_iterations=1)
    assert (titles(digest.done), titles(digest.blocked)) == (["one"], ["two"])
    assert repo.files(digest.branch) == ["list", "one"]


async def test_a_conflict_that_the_agent_leaves_blocks_until_a_person_mends_it(admin, repo, tmp_path):
    plan = await Plan.create(
        admin, repo, agent(OWN_FILE + "if not is_follow_up: Path('list').write_text(title)")
    )
    await plan.add("one")
    await plan.add("two")
    digest = await plan.run()
    [stuck] = digest.blocked
    assert (stuck.reason, len(await plan.runs())) == ("merge_conflict", 3)
    assert "<<<" not in repo.git("show", f"{digest.branch}:list")

    repo.git("worktree", "add", tmp_path / "fix", f"gema0/{stuck.run_id}")
    Checkout(tmp_path / "fix").commit({"list": "both"})
    repo.git("worktree", "remove", tmp_path / "fix")
    assert (await plan.run()).status == "done"
    assert repo.git("show", f"{digest.branch}:list") == "both"


@pytest.mark.both_databases
async def test_the_budget_halts_the_plan_and_a_new_one_lets_it_go_on(admin, repo, home):
    plan = await Plan.priced(admin, repo, home, agent(OWN_FILE + PRICED))
    for title, priority in (("late", "low"), ("usual", "medium"), ("urgent", "high")):
        await plan.add(title, priority=priority)
    digest = await plan.run(parallel=1, max_cost=1.5)
    assert (digest.cost_usd, titles(digest.waiting)) == (2, ["late"])
    assert "$2.00 of the $1.50" in digest.text and digest.status == "blocked"
    digest = await plan.run(parallel=1, max_cost=5)
    assert digest.status == "done"
    assert [run["goal"] for run in await plan.runs()] == ["urgent", "usual", "late"]


@pytest.mark.parametrize("how", ["stop", "ctrl-c"])
@pytest.mark.both_databases
async def test_a_halted_plan_keeps_its_work_and_goes_on_where_it_was(admin, repo, home, how):
    plan = await Plan.create(
        admin, repo, agent(f"if not Path('half').exists(): Path('half').touch(); {HANG}{OWN_FILE}")
    )
    await plan.add("one")
    running = asyncio.create_task(plan.run())
    await eventually(lambda: list(home.glob("runs/*/work/half")))
    if how == "stop":
        await admin.post(f"{plan.path}/run/stop")
    else:
        running.cancel()
    await asyncio.wait([running])
    [run] = await plan.runs()
    assert run["reason"] == "stopped" and "half" in repo.files(run["branch"])
    assert (await admin.get(f"{plan.path}/run"))["status"] == "blocked"
    assert [entry.run_id for entry in (await plan.run()).done] == [run["id"]]


@pytest.mark.both_databases
async def test_the_plans_time_ends_an_agent_that_hangs(admin, repo):
    plan = await Plan.create(admin, repo, agent(HANG))
    await plan.add("one")
    assert "The plan has used its 1s." in (await plan.run(max_time="1s")).text


@pytest.mark.both_databases
async def test_autonomy_that_is_off_starts_nothing_and_a_mistake_is_refused_at_once(admin, repo):
    plan = await Plan.create(admin, repo, agent())
    assert "no items" in await admin.refused("POST", f"{plan.path}/run")
    await plan.add("one")
    assert 'Unknown agent "wroker"' in await admin.refused("POST", f"{plan.path}/run", agent="wroker")
    await admin.put("autonomy", enabled=False)
    assert "Autonomy is switched off" in (await plan.run()).text
    assert await plan.runs() == []


@pytest.mark.both_databases
async def test_a_blocked_item_goes_on_after_an_answer_also_once_the_rest_is_accepted(admin, repo):
    plan = await Plan.create(admin, repo, agent(asks=ASKS))
    await plan.add("one")
    await plan.add("asks")
    await plan.add("last", "asks")
    [blocked] = (await plan.run()).blocked
    await admin.post(f"{plan.path}/run/accept")
    repo.commit({"mine": "text"})
    gema0(repo.path, "resume", blocked.run_id, "--message", "Use blue")
    assert "2 done" in gema0(repo.path, "plan", "run", "--agent", "worker").stdout
    gema0(repo.path, "plan", "accept")
    assert repo.files("main") == ["asks", "last", "list", "mine", "one"]
    gema0(repo.path, "clean")
    assert repo.git("branch", "--list", "gema0/plan-*") == ""


@pytest.mark.both_databases
async def test_an_agent_in_an_editor_gets_one_item_at_a_time_in_the_checkout(admin, repo):
    plan = await Plan.create(admin, repo, agent())
    await plan.add("program", priority="high")
    for title in ("one", "two"):
        await plan.add(title, "program", agent="manual")
    running, cmd = asyncio.create_task(plan.run()), repo.path / ".gema0/cmd.md"
    for title in ("one", "two"):
        await eventually(lambda title=title: cmd.exists() and f"test -f {title}" in cmd.read_text())
        assert repo.read("program") == "program"
        repo.write({title: title, ".gema0/20_agent_report.md": report_text()})
    assert (await running).status == "done"
    await admin.post(f"{plan.path}/run/accept")
    assert (repo.git("status", "--short"), repo.files("main")) == ("", ["list", "one", "program", "two"])


@pytest.mark.both_databases
async def test_the_server_drafts_runs_and_spans_repositories_and_serves_the_folder_queue(tmp_path):
    api, web = (Checkout.create(tmp_path / "code" / name, {"list": "first\n"}) for name in ("api", "web"))
    answer = {"items": [{"title": "one", "checks": ["test -f one"]}, {"title": "two", "depends_on": [1]}]}
    async with running_server(worker=True) as admin:
        plan = await Plan.create(
            admin, Checkout(tmp_path / "code"), agent(both="Path('api/a').touch(); Path('web/b').touch()")
        )
        await admin.post(f"projects/{plan.project['id']}/repos/rescan")
        thinker = script(
            f"print('Here: ' + {json.dumps(answer)!r} if 'not accepted' in instruction else 'Hm.')"
        )
        await admin.post("agents", name="thinker", command=thinker)
        one, two = (await admin.post(f"{plan.path}/draft", goal="All", architect="thinker", repo_path="api"))[
            "items"
        ]
        assert (two["status"], two["depends_on"]) == ("proposed", [one["id"]])
        await admin.post(f"{plan.path}/approve", item_ids=[one["id"]])
        await plan.add("page", repo_path="web")
        await admin.post(f"{plan.path}/run", agent="worker")

        async def has_ended():
            return (await admin.get(f"{plan.path}/run"))["status"] == "done"

        await eventually(has_ended)
        assert "1 proposed item" in (await admin.get(f"{plan.path}/run"))["text"]
        await admin.post(f"{plan.path}/run/accept")
        assert (api.files("main"), web.files("main")) == (["list", "one"], ["list", "page"])

        params = {"goal": "both", "agent": "worker", "checks": ["test -f api/a -a -f web/b"]}
        run = await admin.post("runs", project_id=plan.project["id"], repo_paths=["api", "web"], **params)
        assert (await admin.at_rest(run))["phase"] == "done"
        await admin.post(f"runs/{run['id']}/accept")
        assert ("a" in api.files("main"), "b" in web.files("main")) == (True, True)

        drop(web, "task.md", "---\nagent: worker\nchecks: [test -f dropped]\n---\ndropped")
        await admin.post(f"projects/{plan.project['id']}/log", text="A task was dropped.")
        await eventually(lambda: shelf(web, "done") == ["task.md"])


@pytest.mark.both_databases
async def test_an_item_may_span_repositories_and_is_kept_whole_by_the_merge_queue(admin, tmp_path):
    api, web = (Checkout.create(tmp_path / "code" / name, {"list": "first\n"}) for name in ("api", "web"))
    both = f"Path('web/client').write_text('v2'); os.chdir('api'); Path('server').write_text('v2')\n{APPEND}"
    breaks = OWN_FILE + "Path('client').write_text('v2' if 'cmp api/server' in instruction else 'v3')"
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), agent(left=APPEND, both=both, breaks=breaks))
    await plan.add("left", repo_path="api", checks=["grep -qx left list"], priority="high")
    # It lands second, after a conflict.
    waits = f"(cd {api.path}; until git grep -q left $(git rev-parse --branches='gema0/plan*'); do sleep .1; done)"
    await admin.post("agents", name="late", command=f"{waits}; {agent(both=both)}", readable=[str(api.path)])
    await plan.add("both", repo_paths=["api", "web"], agent="late", checks=["cmp api/server web/client"])
    await plan.add("breaks", "both", repo_path="web")
    assert (await plan.run()).status == "done"
    assert len(await plan.runs()) == 5
    await admin.post(f"{plan.path}/run/accept")
    assert (api.read("list").split(), api.read("server")) == (["first", "left", "both"], "v2")
    assert (web.files("main"), web.read("client")) == (["breaks", "client", "list"], "v2")
    for each in (api, web):
        each.git("fsck", "--connectivity-only")


async def test_an_item_over_repositories_is_proven_again_when_one_of_them_has_moved(admin, tmp_path):
    api, web = (Checkout.create(tmp_path / "code" / name, {"list": "first\n"}) for name in ("api", "web"))
    both = "Path('api/server').write_text('v2'); Path('web/client').write_text('v2')"
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), agent(both=both))
    check = "cmp api/server web/client && ! test -f web/breaks"
    await plan.add("both", repo_paths=["api", "web"], checks=[check])
    assert (await plan.run()).status == "done"
    web.commit({"breaks": "1"})
    assert "fails a check" in gema0(api.path, "plan", "accept", "-p", plan.project["id"], status=3).stderr
    assert (api.files("main"), web.files("main")) == (["list"], ["breaks", "list"])
    web.git("mv", "breaks", "harmless")
    web.commit({})
    await admin.post(f"{plan.path}/run/accept")
    assert (api.read("server"), web.files("main")) == ("v2", ["client", "harmless", "list"])


@pytest.mark.both_databases
async def test_an_item_that_cannot_start_blocks_alone_and_starts_once_it_can(admin, tmp_path):
    api, web = (Checkout.create(tmp_path / "code" / name, {"list": "first\n"}) for name in ("api", "web"))
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), agent())
    await plan.add("one", repo_path="api")
    await plan.add("two", repo_path="web")
    await plan.add("three", "one", repo_path="web")
    # "three" comes up only after the repository has gone.
    waits = f"until ! test -e {web.path}; do sleep .1; done"
    await admin.post("agents", name="late", command=f"{waits}; {agent()}", readable=[str(web.path.parent)])
    await admin.patch(f"{plan.path}/{plan.ids['one']}", agent="late")

    def move_away(line):
        if "plan's branch" in line and web.path.exists():
            web.path.rename(tmp_path / "away")

    digest = await plan.run(move_away)
    assert (titles(digest.done), titles(digest.blocked)) == (["one", "two"], ["three"])
    assert digest.blocked[0].reason == "setup_failed"
    (tmp_path / "away").rename(web.path)
    assert (await plan.run()).status == "done"
    await admin.post(f"{plan.path}/run/accept")
    assert (api.files("main"), web.files("main")) == (["list", "one"], ["list", "three", "two"])


@pytest.mark.both_databases
async def test_a_dependency_that_a_run_of_its_own_did_is_merged_first(repo):
    async with running_server(worker=True) as admin:
        plan = await Plan.create(admin, repo, agent(two="Path('two').write_text(Path('one').read_text())"))
        await plan.add("one")
        await plan.add("two", "one")
        await admin.at_rest(
            await admin.post(
                "runs", project_id=plan.project["id"], plan_item_id=plan.ids["one"], agent="worker"
            )
        )
        await admin.post(f"{plan.path}/run", agent="worker")
        digest = await plan.until("done")
        assert repo.git("show", f"{digest['branch']}:two") == "one"


async def test_a_test_of_the_project_that_was_green_may_not_turn_red(admin, tmp_path):
    repo = Checkout.create(tmp_path / "stats", MEDIAN_PROJECT)
    breaks = OWN_FILE + write("stats.py", "def median(values): return 0")
    mends = f"if is_follow_up: assert 'test_odd_length' in instruction; {FIX}"
    plan = await Plan.create(admin, repo, agent(breaks + mends))
    await plan.add("one")
    assert repo.git("show", f"{(await plan.run()).branch}:stats.py") == FIXED_MEDIAN.strip()


def test_an_item_is_as_urgent_as_what_waits_for_it():
    def item(key, priority, *after):
        return PlanItem(id=key, project_id="p", title=key, priority=priority, depends_on=list(after))

    items = [item("a", "medium"), item("b", "low"), item("c", "high", "b"), item("d", "low")]
    assert [each.id for each in ready(items)] == ["b", "a", "d"]


def test_an_architects_answer_is_read_whatever_surrounds_it():
    items = json.dumps([{"Title": "A", "priority": "HIGH", "checks": "true", "why": "x"}])
    assert parse_plan(f'Like {{"items": [...]}}:\r\n```json\r\n{items}\r\n```\r\nEnjoy.')[0].checks == [
        "true"
    ]
    for wrong in ("No plan.", '{"items": []}', '[{"title": "A", "depends_on": [1]}]', '[{"name": "A"}]'):
        with pytest.raises(InputError):
            parse_plan(wrong)
