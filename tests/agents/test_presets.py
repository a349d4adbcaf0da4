import json
import shlex
from dataclasses import replace

import pytest

from gema0.agents import failures, own_sandbox, profiles
from gema0.agents.catalog import PROGRAMS
from gema0.agents.logins import keychain_problem
from gema0.agents.presets import installed, reports_cost, resolve
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.workspace.environment import inherited
from gema0.workspace.process import ExecEnv
from gema0.workspace.sandbox import Sandbox
from tests.agents.conftest import Desk
from tests.support.checkout import Checkout


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda program: (tmp_path / program).touch(0o755)


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return Checkout(tmp_path / "user")


def test_acp_is_preferred_to_the_headless_command(install):
    assert installed() == []
    install("claude")
    assert [(spec.name, spec.kind, reports_cost(spec)) for spec in installed()] == [
        ("claude", "command", True)
    ]
    install("claude-agent-acp")
    assert resolve("Claude", {}).kind == "acp"


def test_a_configured_agent_comes_before_a_preset():
    assert resolve("CLAUDE", {"Claude": AgentSpec(command="mine")}) == AgentSpec(
        name="Claude", command="mine"
    )


def test_a_model_is_a_builtin_agent(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "some-key")
    assert reports_cost(resolve("Gemini:gemini-2.5-flash", {}))
    assert not reports_cost(resolve("gemini:unheard-of", {}))


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("opncode", 'Did you mean "opencode"?'),
        ("codex", "npm install -g @openai/codex"),
        ("openai:gpt-5", "Set OPENAI_API_KEY"),
        ("antropic:claude", 'Did you mean "anthropic"?'),
        ("openai:", "Write openai:MODEL"),
        ("local", "is not a URL"),
    ],
)
def test_a_name_that_cannot_run_gives_the_remedy(name, remedy):
    with pytest.raises(InputError) as refusal:
        resolve(name, {"local": AgentSpec(kind="builtin", model="m", base_url="localhost:11434")})
    assert remedy in str(refusal.value)


@pytest.mark.parametrize(
    ("agent", "names"),
    [
        (
            "claude",
            "CLAUDE_CONFIG_DIR CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_GIT_BASH_PATH",
        ),
        (
            "claude",
            "AWS_PROFILE AWS_REGION CLOUD_ML_REGION ANTHROPIC_VERTEX_PROJECT_ID CLAUDE_CODE_OAUTH_TOKEN",
        ),
        ("codex", "CODEX_HOME OPENAI_BASE_URL"),
        ("gemini", "GEMINI_CLI_HOME GOOGLE_CLOUD_PROJECT GOOGLE_GENAI_USE_VERTEXAI"),
    ],
)
def test_the_variables_that_choose_a_login_are_passed(agent, names, install, monkeypatch):
    install(agent)
    for name in names.split():
        monkeypatch.setenv(name, "chosen")
    assert inherited(resolve(agent, {}).pass_env).keys() >= set(names.split())
    assert inherited().keys().isdisjoint(names.split())


def test_a_clouds_keys_go_only_to_an_agent_that_uses_that_cloud(install, monkeypatch, tmp_path):
    install("claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work-account"))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    spec = resolve("claude", {})
    assert [profile.paths[0] for profile in profiles.of(spec)] == [tmp_path / "work-account"]
    assert "AWS_SECRET_ACCESS_KEY" not in inherited(spec.pass_env) and not spec.readable
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert "AWS_SECRET_ACCESS_KEY" in inherited(resolve("claude", {}).pass_env)
    assert "~/.aws/credentials" in resolve("claude", {}).readable


def test_a_login_that_the_sandbox_would_hide_is_pointed_out(install, monkeypatch, tmp_path):
    install("codex")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert keychain_problem(resolve("codex", {})) is None
    (tmp_path / "config.toml").write_text('cli_auth_credentials_store = "keyring"')
    assert 'cli_auth_credentials_store = "file"' in keychain_problem(resolve("codex", {}))


def test_with_no_sandbox_an_agent_gets_its_own_and_the_user_is_told(install, tmp_path):
    for program in ("claude", "gemini", "agent", "bwrap", "socat"):
        install(program)
    claude, gemini, cursor = (resolve(name, {}) for name in ("claude", "gemini", "cursor"))
    unconfined = ExecEnv(tmp_path, {})
    settings = json.loads(shlex.split(own_sandbox.command_line(claude, unconfined))[-1])["sandbox"]
    assert settings["enabled"] and settings["filesystem"]["allowWrite"] == [str(tmp_path)]
    assert own_sandbox.command_line(cursor, unconfined) == "agent --sandbox enabled acp"
    assert own_sandbox.command_line(claude, replace(unconfined, sandbox=Sandbox())) == claude.command
    said = own_sandbox.describe_unconfined("it needs Linux", [claude, gemini])
    assert 'change all your files. So can the agent "gemini". claude is told' in said


def test_a_namesake_is_no_agent_until_it_has_an_agents_settings(install, user):
    install("goose")
    assert installed() == [] and resolve("goose", {}).command == "goose acp"
    user.write({".config/goose/custom_providers/own.json": '{"api_key_env": "OWN_KEY"}'})
    [goose] = installed()
    assert "OWN_KEY" in goose.pass_env


@pytest.mark.parametrize(
    ("name", "program", "key"),
    [
        ("copilot", "copilot", "COPILOT_GITHUB_TOKEN"),
        ("droid", "droid", "FACTORY_API_KEY"),
        ("goose", "goose", "GROQ_API_KEY"),
        ("kiro", "kiro-cli", "KIRO_API_KEY"),
        ("vibe", "vibe-acp", "MISTRAL_API_KEY"),
    ],
)
def test_a_key_stands_in_for_a_login_that_the_sandbox_hides(name, program, key, install, user, monkeypatch):
    install(program)
    monkeypatch.setenv("GH_TOKEN", "may-merge")
    spec = resolve(name, {})
    assert "the sandbox hides it. Export" in keychain_problem(spec) and profiles.of(spec) == [PROGRAMS[name]]
    monkeypatch.setenv(key, "some-key")
    assert keychain_problem(spec) is None and inherited(spec.pass_env).keys() & {key, "GH_TOKEN"} == {key}


async def test_amp_is_not_started_with_no_login_since_it_would_open_a_browser(install, user):
    install("amp")
    assert "Run `amp login`" in (await Desk(ExecEnv(user.path, {}), None).turn(resolve("amp", {}))).detail


def test_a_personal_google_account_is_told_what_still_works():
    said = "This client is no longer supported for Gemini Code Assist for individuals."
    assert "Export GEMINI_API_KEY" in failures.classify(said, "gemini").detail
