"""ASK: one question to a model, with no tools."""

import os

from gema0.agents import presets, providers
from gema0.core.agent import AgentSpec, Failed, RateLimited
from gema0.core.errors import ConflictError, InputError
from gema0.core.text import printable
from gema0.service import config, rules
from gema0.service.config import Config
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.workspace import clock

_GEMINI = "gemini:gemini-flash-latest"
_PATIENCE = 120.0


async def ask(app: Installation, watched: WatchedFolder, name: str, question: str) -> str:
    from pydantic_ai import messages  # Slow to import.

    from gema0.agents.model import Model

    configuration = rules.configured(app, config.file_layer(watched.root / config.REPO_CONFIG), watched.rules)
    configuration, mask = await rules.with_stored_agents(app, configuration), (await app.masker()).mask
    agent = _model(name, configuration)
    endpoint = providers.endpoint(agent, await app.runtime.key_of(agent))
    try:
        async with (
            clock.timeout(_PATIENCE),
            Model(endpoint, lambda _: None, lambda _: None) as model,
        ):
            answer = await model.answer(
                [messages.ModelRequest.user_text_prompt(mask(question))], quietly=True
            )
    except TimeoutError:
        raise ConflictError(f"{name} did not answer within two minutes. Ask again later.") from None
    if isinstance(answer, messages.ModelResponse):
        return mask(printable(answer.text or ""))
    if isinstance(answer, Failed | RateLimited):
        raise ConflictError(f"{name} did not answer. {answer.detail}")
    raise InputError(f"The question is too long for {name}. Shorten it.")


def _model(name: str, configuration: Config) -> AgentSpec:
    """A configured agent or a `provider:model`. GEMINI is the model that GEMA0_GEMINI_MODEL names, if no agent is."""
    models = {key: agent for key, agent in configuration.agents.items() if agent.kind == "builtin"}
    if name.lower() in map(str.lower, models) or ":" in name:
        return presets.resolve(name, models)
    if name.lower() == "gemini":
        chosen = os.environ.get("GEMA0_GEMINI_MODEL") or _GEMINI
        return presets.resolve(chosen if ":" in chosen else f"gemini:{chosen}", {})
    raise InputError(
        f'"{name}" is no model. Ask {", ".join(["GEMINI", *models])}, or one such as openai:gpt-5.'
    )
