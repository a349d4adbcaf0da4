"""The class behind each kind of agent."""

from pkgutil import resolve_name

from gema0.agents.protocol import Agent
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError

# By name, because some of their libraries take a second to import.
_KINDS = {
    "command": "gema0.agents.command:CommandAgent",
    "manual": "gema0.agents.manual:ManualAgent",
}


def create(spec: AgentSpec) -> Agent:
    if spec.kind not in _KINDS:
        raise InputError(f'Agents of kind "{spec.kind}" cannot run. Use one of: {", ".join(_KINDS)}.')
    agent: Agent = resolve_name(_KINDS[spec.kind])(spec)
    return agent
