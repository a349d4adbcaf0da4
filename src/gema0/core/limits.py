import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from gema0.core.frozen import Frozen

_UNITS = {"d": 86400.0, "h": 3600.0, "ms": 0.001, "m": 60.0, "s": 1.0}
_PART = r"(\d+(?:\.\d+)?) *(ms|d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)? *"
_YEAR = 365 * 86400


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError(f'"{value}" is not a duration. Write it like 90s, 30m or 1h30m')
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))


Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0, le=_YEAR)]


def format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return "".join(
        f"{amount}{unit}" for amount, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if amount
    )


class Limits(Frozen):
    max_iterations: int = Field(30, ge=1, le=100_000)
    max_same_hash: int = Field(3, ge=1)
    max_same_brief: int = Field(6, ge=1)
    max_consecutive_llm_calls: int = Field(6, ge=1)
    turn_timeout: Seconds = 30 * 60
    check_timeout: Seconds = 15 * 60
    max_time: Seconds = 4 * 3600
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    cooldown_ms: int = Field(0, ge=0, le=86_400_000)
