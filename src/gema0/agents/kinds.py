"""The class behind each kind of agent."""

from pkgutil import resolve_name

from gema0.agents.dialog import Dialog, Past
from gema0.agents.protocol import Agent
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError

# By name, because some of their libraries take a second to import.
_KINDS = {
    "acp": "gema0.agents.acp.agent:AcpAgent",
    "builtin": "gema0.agents.builtin.agent:BuiltinAgent",
    "command": "gema0.agents.command:CommandAgent",
    "desktop": "gema0.agents.desktop.agent:DesktopAgent",
    "manual": "gema0.agents.manual:ManualAgent",
}


def create(spec: AgentSpec) -> Agent:
    agent: Agent = resolve_name(_KINDS[spec.kind])(spec)
    return agent


def open_dialog(spec: AgentSpec, past: Past | None = None, *, key: str | None = None) -> Dialog:
    """`key` is a stored API key for a builtin agent's model."""
    if spec.kind == "builtin":
        from gema0.agents.builtin.agent import BuiltinDialog

        return BuiltinDialog(spec, past, key=key)
    if spec.kind == "acp":
        from gema0.agents.acp.agent import AcpDialog

        return AcpDialog(spec, past)
    raise InputError(f'The agent "{spec.name}" cannot hold a dialog. Use one of kind "builtin" or "acp".')
