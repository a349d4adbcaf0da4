from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

# A property that is in the JSON too. Type checkers cannot follow pydantic's decorator.
if TYPE_CHECKING:
    derived_field = property
else:
    from pydantic import computed_field as derived_field  # noqa: F401


class Frozen(BaseModel):
    """An immutable value that survives a trip through JSON."""

    # Validators are built on first use, so a command pays only for the types that it touches.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, json_schema_serialization_defaults_required=True
    )

    def replace(self, **changes: Any) -> Self:
        assert changes.keys().isdisjoint(type(self).model_computed_fields), "A derived field cannot be set."
        return self.model_copy(update=changes)


class WithDerivedFields(Frozen):
    """A value with computed fields. JSON that holds them loads again, and they are worked out anew."""

    @model_validator(mode="before")
    @classmethod
    def _without_derived_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if name not in cls.model_computed_fields}
