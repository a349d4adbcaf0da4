"""Reads a model's fields from environment variables."""

from collections.abc import Mapping

from pydantic import BaseModel


def fields_from(variables: Mapping[str, str], prefix: str, model: type[BaseModel]) -> dict[str, str]:
    """Returns each field whose variable, the prefix and its name in any case, is set and not empty."""
    given = {name.upper(): value for name, value in variables.items() if value}
    return {field: given[name] for field in model.model_fields if (name := prefix + field.upper()) in given}
