"""Validates options, and adds them to requests as fields."""

import functools
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
)

from gema0.core import globs
from gema0.core.claims import Claim
from gema0.core.fields import Name, Sentence
from gema0.core.frozen import Frozen
from gema0.core.options import OPTIONS, Option, Place, Value, options_at

M = TypeVar("M", bound=BaseModel)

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


def _readable_glob(glob: str) -> str:
    globs.compiled(glob)
    return glob


def _switch_or_auto(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError('it must be "auto", true or false') from None


_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Globs = Annotated[tuple[Annotated[Sentence, AfterValidator(_readable_glob)], ...], _ONE_OR_MANY]


def _type_of_one(option: Option) -> Any:
    match option.value:
        case Value.GLOB | Value.FILES:
            return Annotated[Sentence, AfterValidator(_readable_glob)]
        case Value.CLAIM:
            return Annotated[Sentence, AfterValidator(lambda line: Claim.parse(line, "person").line)]
        case Value.SWITCH:
            return bool
        case Value.SWITCH_OR_AUTO:
            return Annotated[bool | Literal["auto"], BeforeValidator(_switch_or_auto)]
        case Value.N:
            return Annotated[int, Field(ge=option.least, le=option.most)]
        case Value.USD:
            return Annotated[float, Field(gt=0, allow_inf_nan=False)]
        case Value.DURATION:
            return Seconds
    return Sentence


@functools.cache
def validator_of(name: str) -> TypeAdapter[Any]:
    option = OPTIONS[name]
    one = _type_of_one(option)
    return TypeAdapter(Annotated[tuple[one, ...], _ONE_OR_MANY] if option.is_list else one)  # type: ignore[valid-type]


class WithCheckedOptions(Frozen):
    """Holds each field that is an option to that option's bounds."""

    @field_validator("*", mode="before")
    @classmethod
    def _checked(cls, value: object, info: ValidationInfo) -> object:
        is_option = info.field_name in OPTIONS and value is not None
        return validator_of(info.field_name).validate_python(value) if is_option else value


def with_options(place: Place) -> Callable[[type[M]], type[M]]:
    """Gives a request a field for each option of a place. Read them with `given_in`."""

    def extend(model: type[M]) -> type[M]:
        fields: dict[str, Any] = {option.name: _field(option) for option in options_at(place)}
        return create_model(
            model.__name__, __base__=model, __module__=model.__module__, __doc__=model.__doc__, **fields
        )

    return extend


def _field(option: Option) -> tuple[Any, Any]:
    one = Name if option.value is Value.NAME else _type_of_one(option)
    if not option.is_list:
        return one | None, Field(None, description=option.help)
    listed = Annotated[list[one], Field(max_length=option.most or 200), _ONE_OR_MANY]  # type: ignore[valid-type]
    return listed, Field([], description=option.help)
