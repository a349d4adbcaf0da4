import pytest

from gema0.agents.presets import installed, reports_cost, resolve
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda program: (tmp_path / program).touch(0o755)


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
