"""From a list to a plan, in a repository that is no project yet."""

import json

from tests.support.command_line import gema0, gema0_json
from tests.support.plans import Plan, agent, titles
from tests.support.scripts import agents_file, say, script


def test_a_list_is_run_in_a_plain_repository_and_importing_it_again_adds_only_what_is_new(repo, home):
    agents_file(
        home, worker=agent(B="assert Path('A').exists() and 'in blue' in instruction; Path('B').touch()")
    )
    (repo.path / "docs").mkdir()
    (todo := repo.path / "docs/TODO.md").write_text(
        "1. [ ] A\n2. [ ] B\n   in blue\n3. [x] C\n4. [ ] D\n5. [ ] E\n"
    )
    assert gema0_json(repo.path / "docs", "plan", "list") == []
    said = gema0(
        repo.path / "docs", "plan", "import", "TODO.md", "--check", "true", "--agent", "worker"
    ).stdout
    assert "Not added: 1 task ticked" in said and "Next: gema0 plan run" in said
    assert [each["workspace"] for each in gema0_json(repo.path, "project", "list")] == [str(repo.path)]

    gema0(repo.path, "plan", "remove", "D")
    gema0(repo.path, "plan", "set", "A", "--title", "A first")
    todo.write_text("# Tonight\n\n1. [ ] a.\n2. [ ] B\n   in blue\n3. [ ] D\n4. [ ] F\n5. [x] E\n")
    again = gema0_json(repo.path, "plan", "import", todo, "--check", "true", "--agent", "worker")
    items = {each["title"]: each for each in gema0_json(repo.path, "plan", "list")}
    assert titles(again["items"]) == ["F"] and items["F"]["depends_on"] == [items["B"]["id"]]
    assert (sorted(items), items["E"]["completion"]) == (["A first", "B", "E", "F"], "by_hand")

    assert titles(gema0_json(repo.path, "plan", "run")["done"]) == ["A first", "B", "F"]
    assert "Nothing was added" in gema0(repo.path, "plan", "import", todo).stdout


async def test_the_same_words_are_another_task_in_another_feature_but_not_in_a_pasted_copy(admin, repo):
    plan = await Plan.create(admin, repo, agent())

    async def added(text, **more):
        return titles((await admin.post(f"{plan.path}/import", text=text, **more))["items"])

    await plan.add("Typed by hand")
    assert await added("- Set up\n- Typed by hand", source="specs/1/tasks.md") == ["Set up"]
    assert await added("- Set up", source="specs/2/tasks.md") == ["Set up"]
    assert await added("- Set up") == []
    assert await added("## Parser\n- Add tests\n## Docs\n- Tidy up") == ["Add tests", "Tidy up"]
    [lexers] = (
        await admin.post(f"{plan.path}/import", text="## Lexer\n- Add tests\n## Parser\n- Add tests")
    )["items"]
    assert "Lexer" in lexers["description"]
    assert "no tasks" in await admin.refused("POST", f"{plan.path}/import", text="# Tonight\n\n- [ ]\n")


async def test_an_item_that_has_not_begun_follows_the_list(admin, repo):
    plan = await Plan.create(admin, repo, agent())
    first = "1. Add the table\n   5 columns\n2. Ship it\n3. Tpyo here\n4. Tidy up"
    await admin.post(f"{plan.path}/import", text=first, source="TODO.md")
    second = "1. Add the table\n   6 columns\n2. Fill it\n3. Ship it\n## Later\n4. Tidy up"
    again = await admin.post(f"{plan.path}/import", text=second, source="TODO.md")
    items = {each["title"]: each for each in await admin.items(plan.path)}
    assert (items["Add the table"]["description"], items["Tidy up"]["status"]) == ("6 columns", "proposed")
    assert items["Ship it"]["depends_on"] == [items["Fill it"]["id"]]
    assert 'still in the plan: "Tpyo here"' in " ".join(again["notices"])


def test_prose_is_drafted_and_the_message_says_so(repo, home, tmp_path):
    (prose := tmp_path / "idea.md").write_text("We need invoices.\nThey should be in blue.\n")
    assert "goes to `plan draft`" in gema0(repo.path, "plan", "import", prose, status=2).stderr
    agents_file(home, architect=script(say(json.dumps({"items": [{"title": "Add invoices"}]}))))
    drafted = gema0_json(repo.path, "plan", "import", prose, "--agent", "architect")
    assert [each["status"] for each in drafted["items"]] == ["proposed"] and "plan draft" in drafted[
        "notices"
    ][0]
    assert gema0_json(repo.path, "plan", "import", prose)["items"] == []
    assert "git" in gema0(tmp_path, "plan", "import", prose, status=2).stderr
