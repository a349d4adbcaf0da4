from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable value that survives a trip through JSON."""

    # Validators are built on first use, so a command pays only for the types that it touches.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, json_schema_serialization_defaults_required=True
    )

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
