import json
import tomllib

import pytest

from bench.proof.projects import PYTEST
from gema0.core.agent import AgentSpec
from gema0.service.admin import doctor, onboarding
from gema0.service.installation import open_installation
from tests.support.checkout import FIXED_MEDIAN
from tests.support.scripts import agents_file

pytestmark = pytest.mark.both_databases


async def said_about(topic):
    async with open_installation() as app:
        return next(each for each in await doctor.diagnose_machine(app) if each.topic == topic)


async def test_the_doctor_names_the_database(database):
    said = (await said_about("database")).text
    assert said.lower().startswith(database) and "://" not in said


async def test_the_doctor_says_when_the_panel_was_not_built(monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "STATIC", tmp_path)
    missing = await said_about("panel")
    assert missing.level == "warning" and "Node 20.19" in missing.text
    (tmp_path / "index.html").touch()
    assert (await said_about("panel")).level == "ok"


async def said_in(repo, topic):
    async with open_installation() as app:
        return [
            each for each in await doctor.diagnose(app, repo.path, run_checks=True) if each.topic == topic
        ]


async def test_the_agent_that_the_project_names_counts_as_found(repo, monkeypatch):
    monkeypatch.setattr(doctor.presets, "installed", list)
    repo.commit({"gema0.toml": 'checks = ["true"]'})
    assert [each.level for each in await said_in(repo, "agents")] == ["warning"]
    repo.commit({"gema0.toml": 'checks = ["true"]\nagent = "mine"\n[agents.mine]\ncommand = "my-agent"'})
    assert [(each.level, each.text) for each in await said_in(repo, "agents")] == [("ok", "mine (command)")]


async def test_the_users_own_agents_count_as_found(repo, home, monkeypatch):
    monkeypatch.setattr(doctor.presets, "installed", list)
    agents_file(home, mine="my-agent", other="other-agent")
    assert (await said_about("agents")).text == "mine (command), other (command)"
    async with open_installation() as app:
        assert (await onboarding.initialise(app, repo.path)).agents == ["mine", "other"]
    assert "mine" not in repo.read("gema0.toml")


async def test_init_does_not_overrule_the_agent_that_the_user_chose(repo, home, monkeypatch):
    monkeypatch.setattr(doctor.presets, "installed", lambda: [AgentSpec(name="claude", command="claude")])
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('agent = "mine"\nagents.mine.command = "my-agent"\n')
    async with open_installation() as app:
        await onboarding.initialise(app, repo.path)
    assert "agent" not in tomllib.loads(repo.read("gema0.toml"))


@pytest.mark.parametrize(("check", "is_warned"), [("true", True), (PYTEST, False)], ids=["none", "pytest"])
async def test_checks_that_report_no_tests_are_named_before_any_run(repo, check, is_warned):
    repo.commit({"stats.py": FIXED_MEDIAN, "gema0.toml": f"checks = [{json.dumps(check)}]"})
    passing, *others = await said_in(repo, "fresh tree")
    assert passing.level == "ok"
    assert ["exit code only" in each.text for each in others] == [True] * is_warned
