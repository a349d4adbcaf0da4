"""Chooses the agent for each role of a run."""

from collections.abc import Callable, Sequence

from gema0.agents import model_choice, presets
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.options import OPTIONS
from gema0.core.run import Roles
from gema0.service.config import Config
from gema0.service.rules import Echo

Chooser = Callable[[Sequence[str]], str]


def executor_for(
    configuration: Config,
    command: str | None = None,
    echo: Echo = lambda _: None,
    choose: Chooser | None = None,
) -> AgentSpec:
    if command is not None:
        if not command.strip():
            raise InputError("Give either --agent NAME or --agent-command with a command.")
        return AgentSpec(name="command", command=command, pass_env=configuration.pass_env)
    agent = presets.resolve(
        configuration.agent or _only_agent(configuration, echo, choose), configuration.agents
    )
    return model_choice.with_model(agent, configuration.model, is_preset=presets.is_preset(agent))


def refuse_editor_for_issue(executor: AgentSpec) -> None:
    if executor.works_in_editor:
        raise InputError(
            f"{executor.name} works in your checkout, and an issue's work starts from the forge's default branch. "
            "Choose an agent that is a program.",
            field="agent",
        )


def roles_with(executor: AgentSpec, configuration: Config) -> Roles:
    if not is_automatic(configuration):
        return Roles(executor=executor, auditor=adviser(configuration.auditor, configuration))
    auditor = automatic_auditor(executor)
    return Roles(executor=executor, auditor=auditor, auditor_is_automatic=auditor is not None)


def program(name: str, configuration: Config, option: str) -> AgentSpec:
    if (agent := presets.resolve(name, configuration.agents)).works_in_editor:
        raise InputError(
            f"{option} needs an agent that is a program or a model, and {name} is not. Name another."
        )
    return agent


def fallback_for(executor: AgentSpec, configuration: Config) -> tuple[Roles, ...]:
    """The agents that take over from `executor`. A person in an editor has none, since they may only be away."""
    if (most := OPTIONS["fallback"].most) and len(configuration.fallback) > most:
        raise InputError(f"There can be at most {most} fallback agents. Name fewer.")
    named = {
        agent.name: agent
        for agent in (program(name, configuration, "--fallback") for name in configuration.fallback)
    }
    named.pop(executor.name, None)
    return (
        ()
        if executor.works_in_editor
        else tuple(roles_with(agent, configuration) for agent in named.values())
    )


def adviser(name: str | None, configuration: Config) -> AgentSpec | None:
    return None if name is None or name.lower() == "rules" else presets.resolve(name, configuration.agents)


def is_automatic(configuration: Config) -> bool:
    """True if nobody named an auditor. An agent that is configured as "auto" counts as named."""
    return configuration.auditor is None or (
        configuration.auditor.lower() == "auto" and configuration.auditor not in configuration.agents
    )


def automatic_auditor(executor: AgentSpec) -> AgentSpec | None:
    """The executor as its own auditor, if it is a preset or a model. Another agent may not know that role."""
    return executor if presets.is_preset(executor) or executor.kind == "builtin" else None


def _only_agent(configuration: Config, echo: Echo, choose: Chooser | None) -> str:
    names = list(presets.available(configuration.agents))
    if len(names) > 1 and choose:
        return choose(names)
    if len(names) > 1:
        raise InputError(
            f"There are several agents here: {', '.join(names)}. Choose one.",
            advice="Name it with --agent NAME.",
            field="agent",
        )
    echo(f"Using the agent {names[0]}." if names else "No agent is installed, so the work is yours.")
    return names[0] if names else "manual"
