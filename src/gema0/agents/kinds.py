"""The class behind each kind of agent."""

from importlib import import_module

from gema0.agents.dialog import Dialog, DialogHistory
from gema0.agents.protocol import Agent
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError


def create(spec: AgentSpec) -> Agent:
    """Creates an agent. Kind `x` is the class XAgent in x.py or x/agent.py, which is imported only now."""
    module = import_module(f"gema0.agents.{spec.kind}")
    if hasattr(module, "__path__"):
        module = import_module(".agent", module.__name__)
    agent: Agent = getattr(module, f"{spec.kind.title()}Agent")(spec)
    return agent


def open_dialog(spec: AgentSpec, past: DialogHistory | None = None, *, key: str | None = None) -> Dialog:
    """Opens a dialog with an agent. `key` is a stored API key for a builtin agent's model."""
    if spec.kind == "builtin":
        from gema0.agents.builtin.agent import BuiltinDialog

        return BuiltinDialog(spec, past, key=key)
    if spec.kind == "acp":
        from gema0.agents.acp.agent import AcpDialog

        return AcpDialog(spec, past)
    raise InputError(f'The agent "{spec.name}" cannot hold a dialog. Use one of kind "builtin" or "acp".')
