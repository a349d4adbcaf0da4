"""One way to call Gemini, OpenAI, Anthropic or any OpenAI-compatible server."""

import asyncio
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai import models
from pydantic_ai.direct import model_request_stream
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from gema0.agents.prices import price
from gema0.agents.protocol import Activity
from gema0.agents.providers import Endpoint
from gema0.agents.tool import Tool
from gema0.core.agent import Failed, RateLimited, Usage
from gema0.core.masking import Masker
from gema0.core.text import one_line

ATTEMPTS = 5
LONGEST_WAIT = 60.0  # A longer wait is left to the caller, so that no process or dialog stays open.
FIRST_BACKOFF = 1.0
# Given no key, each client library would look for one in the environment, and send it to any address.
_NO_KEY = "none"
_NO_TOOLS_IN_CHAT = (
    "openai_chat_function_tools_require_reasoning_off",
    "thinking_enabled_by_default",
)
# Local servers have no common code for it.
_FULL_CONTEXT = re.compile(
    r"exceed\w*[ _](the |its )?(available |model's )?context|context (size|length|window) (has been |is |was )?exceeded"
    r"|context length of only|greater than the context length",
    re.I,
)
_RESPONSES_ONLY = re.compile(r"codex-|(gpt-[\d.]+|o\d)(-\w+)?-(codex|pro|deep-research)\b")


@dataclass(frozen=True)
class TooLong:
    """The messages do not fit the model's context window."""

    # Where the server says so: its window in tokens, and the share of the request that fits in it.
    window: int | None = None
    share: float = 1


class Model:
    def __init__(
        self, endpoint: Endpoint, emit: Callable[[Activity], None], spend: Callable[[Usage], None]
    ) -> None:
        self._endpoint, self._emit, self._spend = endpoint, emit, spend

    async def __aenter__(self) -> Self:
        # Importing a provider's library takes seconds, which the event loop cannot spare.
        self._model = await asyncio.to_thread(_connect, self._endpoint)
        await self._model.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._model.__aexit__(None, None, None)

    @property
    def context_window(self) -> int | None:
        return self._model.context_window

    async def answer(
        self, messages: Sequence[wire.ModelMessage], tools: Sequence[Tool] = (), *, quietly: bool = False
    ) -> wire.ModelResponse | TooLong | RateLimited | Failed:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return await self._stream(messages, tools, quietly)
            except (errors.AgentRunError, errors.UserError) as error:
                if too_long := _as_too_long(error):
                    return too_long
                asked = error.retry_after if isinstance(error, errors.ModelAPIError) else None
                wait = asked or FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.25)
                if attempt == ATTEMPTS or wait > LONGEST_WAIT or not _is_transient(error):
                    return self._explain(error, asked)
            self._emit(
                Activity("tool", f"The model did not answer; trying again in {wait:.0f} s", retracts=True)
            )
            await asyncio.sleep(wait)
        raise AssertionError("the last attempt returns")

    async def _stream(
        self, messages: Sequence[wire.ModelMessage], tools: Sequence[Tool], quietly: bool
    ) -> wire.ModelResponse:
        offered = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False
            )
            for t in tools
        ]
        parameters = models.ModelRequestParameters(function_tools=offered)
        async with model_request_stream(self._model, messages, model_request_parameters=parameters) as stream:
            try:
                async for event in stream:
                    if not quietly and (activity := _activity(event)):
                        self._emit(activity)
            finally:
                self._account(stream.get().usage)
        response = stream.get()
        # Gemini ends a malformed tool call like this, and usually gets it right the next time.
        if not (response.text or response.tool_calls) and response.finish_reason in (None, "error"):
            raise errors.UnexpectedModelBehavior("the answer was empty")
        return response

    def _account(self, usage: RequestUsage) -> None:
        if usage.input_tokens or usage.output_tokens:
            cost = price(self._endpoint.provider, self._endpoint.model, usage)
            self._spend(
                Usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, cost_usd=cost)
            )

    def _explain(self, error: Exception, retry_after: float | None) -> RateLimited | Failed:
        to = self._endpoint
        who = to.base_url or to.provider
        match getattr(error, "body", None):
            case {"error": {"message": str(message)}} | {"message": str(message)}:
                pass
            case _:
                message = str(error)
        match error:
            case errors.ModelQuotaExceededError():
                cause = f"The quota at {who} is used up"
                remedy = "Add credit, wait for it to renew, or use another model"
            case errors.ModelRateLimitError() | errors.ModelOverloadedError():
                return RateLimited(retry_after=retry_after, detail=self._safe(f"{who}: {message}"))
            case errors.ModelAuthenticationError() if not to.key:
                cause, remedy = f"{who} wants an API key", "Name its variable in the agent's api_key_env"
            case errors.ModelAuthenticationError():
                cause, remedy = f"{who} refused the API key", f"Check {to.key_variable or 'the stored key'}"
            case errors.ModelNotFoundError() | errors.ModelHTTPError(status_code=404):
                cause, remedy = f'{who} has no model "{to.model}"', "Check the model's name and the address"
            case errors.ModelConnectionError():
                cause, remedy = f"Cannot reach {who}", "Check the address and the network"
            case _ if retry_after:
                return RateLimited(retry_after=retry_after, detail=self._safe(f"{who}: {message}"))
            case _:
                cause, remedy = f"The call to {who} failed", "Try again, or use another model"
        return Failed(detail=f"{cause} ({self._safe(message)}). {remedy}.")

    def _safe(self, message: str) -> str:
        return one_line(Masker([self._endpoint.key or ""]).mask(message), 300)


def _as_too_long(error: Exception) -> TooLong | None:
    body, status = getattr(error, "body", None), getattr(error, "status_code", None)
    match body.get("error", body) if isinstance(body, dict) else None:
        case {"type": "exceed_context_size_error", "n_ctx": int(window), "n_prompt_tokens": int(needed)}:
            return TooLong(window, window / needed) if 0 < window <= needed else TooLong()
    is_known = isinstance(error, errors.ModelContextWindowExceededError) or status == 413
    return TooLong() if is_known or _FULL_CONTEXT.search(f"{body or error}") else None


def _is_transient(error: Exception) -> bool:
    permanent = (errors.ModelQuotaExceededError, errors.ModelRequestRejectedError, errors.UserError)
    if isinstance(error, errors.ModelHTTPError) and not isinstance(error, permanent):
        return not 300 <= error.status_code < 500 or error.status_code in (408, 409, 429)
    return not isinstance(error, permanent)


def _activity(event: object) -> Activity | None:
    match event:
        case wire.PartStartEvent(part=wire.TextPart(content=text)) if text:
            return Activity("text", text)
        case wire.PartDeltaEvent(delta=wire.TextPartDelta(content_delta=text)) if text:
            return Activity("text", text)
        case wire.PartStartEvent(part=wire.ThinkingPart(content=text)) if text:
            return Activity("thought", text)
        case wire.PartDeltaEvent(delta=wire.ThinkingPartDelta(content_delta=str(text))) if text:
            return Activity("thought", text)
    return None


def _connect(to: Endpoint) -> models.Model:
    """Connects to a model, with the library's own retries off: they would hide waits, and repeat hopeless calls."""
    key = to.key or _NO_KEY
    if to.provider == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(to.model, provider=GoogleProvider(api_key=key, base_url=to.base_url))
    if to.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(api_key=key, base_url=to.base_url)
        anthropic.client.max_retries = 0
        # Each call repeats the dialog, and Anthropic caches it only when asked.
        settings = AnthropicModelSettings(anthropic_cache_messages=True)
        return AnthropicModel(to.model, provider=anthropic, settings=settings)
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = OpenAIProvider(api_key=key, base_url=to.base_url)
    openai.client.max_retries = 0
    # Chat Completions is what every compatible server speaks, so it is used wherever it can be.
    chat = OpenAIChatModel(to.model, provider=openai)
    refuses_tools = all(map(chat.profile.get, _NO_TOOLS_IN_CHAT))
    if refuses_tools or _RESPONSES_ONLY.match(to.model):
        # Unlike Chat Completions, it would keep the dialog on OpenAI's servers.
        private = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(to.model, provider=openai, settings=private)
    return chat
