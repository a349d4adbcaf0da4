"""A plan's items land one by one, and the rest of the plan stays right."""

from tests.support.command_line import gema0 as cli
from tests.support.forge import forge
from tests.support.plans import Plan, agent, titles

RULE = '[auto_land]\nto = "branch"\npaths = ["**", "!held*"]\n'
OWN_FILE = "Path(title + '.py').write_text('print(1)')\n"
APPEND = OWN_FILE + "open('list', 'a').write(title + '\\n')\n"


async def add(plan, title, *after):
    await plan.add(title, *after, checks=[f"test -f {title}.py"], claims=[f"changes: python {title}.py"])


async def test_only_an_items_own_change_lands_and_a_revert_outlasts_the_plan(admin, repo):
    repo.commit({"gema0.toml": RULE})
    plan = await Plan.create(admin, repo, agent(APPEND))
    for title, *after in (["held"], ["free"], ["needy", "held"], ["next", "free"]):
        await add(plan, title, *after)
    digest = await plan.run(parallel=1)
    assert titles(digest.landed) == ["free", "next"] and digest.status == "done"
    assert repo.files("main") == ["free.py", "gema0.toml", "list", "next.py"]
    assert "held" not in repo.git("log", "--name-only", "--format=", "main")
    assert repo.read("list") == "first\nfree\nnext\n"
    assert 'Held back: It depends on work that has not landed: "held".' in digest.text

    cli(repo.path, "revert", await plan.run_of("free"))
    stat = cli(repo.path, "plan", "diff", "--stat").stdout
    assert "3 files changed" in stat and "free" not in stat
    before = repo.git("rev-parse", "HEAD")
    for _ in range(2):
        await admin.post(f"{plan.path}/run/accept")
    assert repo.git("log", "--format=%s", f"{before}..").split() == ["needy", "held"]
    assert "free.py" not in repo.files("main") and repo.read("list") == "first\nheld\nneedy\nnext\n"


async def test_a_plan_of_which_all_has_landed_is_over_and_the_next_starts_from_the_users_branch(admin, repo):
    repo.commit({"gema0.toml": 'squash = true\ninvariants = ["Be brief."]\n' + RULE})
    plan = await Plan.create(admin, repo, agent(OWN_FILE))
    await add(plan, "one")
    first = await plan.run()
    assert (first.status, titles(first.landed), first.decisions) == ("done", ["one"], [])
    repo.git("revert", "--no-edit", "HEAD")
    await add(plan, "two")
    assert "one.py" not in repo.files((await plan.run()).branch) and "two.py" in repo.files("main")

    repo.git("revert", "--no-edit", "HEAD")
    await add(plan, "three", "two")
    said = (await plan.run()).text
    assert 'It depends on work that has not landed: "two"' in said and "It was reverted on main" in said


async def test_the_rest_of_a_plan_that_conflicts_is_updated_and_the_update_waits_for_a_person(admin, repo):
    repo.commit({"gema0.toml": RULE})
    resolve = "Path('list').write_text('first\\nboth\\n')"
    plan = await Plan.create(admin, repo, agent(OWN_FILE, held=APPEND, Merge=resolve))
    await add(plan, "held")
    await add(plan, "free")
    await plan.add("stuck", checks=["false"])
    await plan.run(parallel=1, max_iterations=1)
    repo.write({"list": "first\nmine\n"})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert "conflicts with its target in list" in cli(repo.path, "plan", "accept", status=2).stderr
    cli(repo.path, "plan", "update")
    assert "held.py" not in repo.files("main")
    cli(repo.path, "plan", "accept")
    assert repo.read("list") == "first\nboth\n" and {"held.py", "free.py"} <= set(repo.files("main"))


async def test_an_items_pull_request_holds_no_other_items_work(admin, repo, tmp_path, monkeypatch):
    repo.commit({"gema0.toml": RULE.replace("branch", "pull_request")})
    plan = await Plan.create(admin, repo, agent(OWN_FILE))
    await add(plan, "held")
    await add(plan, "free")
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        [published] = (await plan.run(parallel=1)).landed
        branch = f"gema0/{published.run_id}"
        assert server.remote.git("log", "--name-only", "--format=", f"main..{branch}") == "free.py"
        assert "lands as a pull request" in server.bodies[0]
        assert "Close that request" in cli(repo.path, "revert", published.run_id, status=2).stderr
        server.remote.git("update-ref", "refs/heads/main", branch)
        repo.git("pull", "-q", "origin", "main")
        rest = cli(repo.path, "plan", "pr")
        assert "Opened" in rest.stdout and server.bodies[1].count("# Receipt for") == 1
    assert not (await admin.get(f"{plan.path}/run"))["warnings"]
