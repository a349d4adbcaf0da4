"""What a model call costs, by the list prices that ship with genai-prices."""

from collections.abc import Mapping

import genai_prices

from gema0.core.agent import Usage

_PROVIDER_IDS: dict[str | None, str] = {"gemini": "google"}
# A model that is newer than the table is priced like this one, which errs towards stopping early.
_UNLISTED_CLAUDE = "claude-opus-4-5"


def price(provider: str | None, model: str, usage: genai_prices.types.AbstractUsage) -> float | None:
    try:
        found = genai_prices.calc_price(usage, model, provider_id=_PROVIDER_IDS.get(provider, provider))
    except LookupError:
        return None
    return float(found.total_price)


def is_priced(provider: str, model: str) -> bool:
    return price(provider, model, genai_prices.Usage(input_tokens=1)) is not None


def claude_price(model: str, counts: Mapping[str, int]) -> float:
    """Prices token counts in the form of Anthropic's API, which reports cached tokens apart from the others."""
    written, read = counts.get("cache_creation_input_tokens", 0), counts.get("cache_read_input_tokens", 0)
    usage = genai_prices.Usage(
        input_tokens=counts.get("input_tokens", 0) + written + read,
        cache_write_tokens=written,
        cache_read_tokens=read,
        output_tokens=counts.get("output_tokens", 0),
    )
    return price("anthropic", model, usage) or price("anthropic", _UNLISTED_CLAUDE, usage) or 0


def list_price(model: str, usage: Usage) -> float | None:
    """Prices the tokens of a program that names no cost. All count as uncached, since it does not tell."""
    counts = genai_prices.Usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    return price(None, model.rpartition("/")[2], counts)
