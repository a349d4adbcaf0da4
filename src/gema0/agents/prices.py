"""What a model call costs, by the list prices that ship with genai-prices."""

import genai_prices

_PROVIDER_IDS = {"gemini": "google"}


def price(provider: str, model: str, usage: genai_prices.types.AbstractUsage) -> float | None:
    try:
        found = genai_prices.calc_price(usage, model, provider_id=_PROVIDER_IDS.get(provider, provider))
    except LookupError:
        return None
    return float(found.total_price)


def is_priced(provider: str, model: str) -> bool:
    return price(provider, model, genai_prices.Usage(input_tokens=1)) is not None
