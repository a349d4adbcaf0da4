"""Configuration: flags, then GEMA0_* variables, then the repository's gema0.toml, then the home's config.toml."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gema0.core.agent import AgentSpec
from gema0.core.auto_land import AutoLandRule
from gema0.core.errors import InputError
from gema0.core.limits import Limits
from gema0.core.notify import Notify
from gema0.core.option_types import WithCheckedOptions
from gema0.core.options import OPTIONS, ProofOptions, WorkOptions
from gema0.core.policy import Policy
from gema0.core.text import did_you_mean
from gema0.workspace.files import read_typed

REPO_CONFIG = "gema0.toml"
LARGEST_CONFIG = 256 * 1024
# The parser slows down with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
# What comes along when a file is copied from a web page or a chat.
_PASTED = {
    "(?m)^```": "Remove the ``` lines",
    "[“”‘’]": "Use straight quotes",
    "\N{NO-BREAK SPACE}": "Replace the no-break spaces with plain ones",
}

Layer = dict[str, Any]
_TABLES: Mapping[str, type[BaseModel]] = {"limits": Limits, "notify": Notify, "auto_land": AutoLandRule}


class Config(WorkOptions, ProofOptions, WithCheckedOptions):
    # No key: it is the folder whose gema0.toml or manifest is in use.
    workdir: str = ""
    # No key either: the manifests name them.
    neighbours: tuple[str, ...] = ()
    limits: Limits = Limits()
    agents: dict[str, AgentSpec] = {}
    notify: Notify = Notify()
    auto_land: AutoLandRule | None = None  # It counts only as committed: see `rules.committed`.

    def policy(self) -> Policy:
        shared = {name: getattr(self, name) for name in Policy.model_fields if name in Config.model_fields}
        return Policy(**shared, check_timeout=self.limits.check_timeout)


def combined(*layers: Layer) -> Config:
    """Combines the layers, of which later ones win. A list replaces a list; limits and agents merge by name."""
    merged: Layer = {}
    for layer in layers:
        merged |= {
            key: {**merged.get(key, {}), **value}
            if isinstance(value, dict)
            else added_to(merged.get(key), key, value)
            for key, value in layer.items()
        }
    return Config.model_validate(merged)


def added_to(earlier: Any, key: str, value: Any) -> Any:
    """Returns the value of a key that is given again. That is the new one, unless the option accumulates."""
    if not (earlier and key in OPTIONS and OPTIONS[key].accumulates):
        return value
    return tuple(
        dict.fromkeys(one for each in (earlier, value) for one in ([each] if isinstance(each, str) else each))
    )


def file_layer(path: Path) -> Layer:
    return toml_layer(read_typed(path, LARGEST_CONFIG), str(path)) if path.exists() else {}


def toml_layer(text: str, source: str) -> Layer:
    if _DEEP_KEY.search(text):
        raise InputError(f"{source} is nested too deeply. Flatten it.")
    try:
        return checked(tomllib.loads(text), source)
    except tomllib.TOMLDecodeError as error:
        pasted = (remedy for sign, remedy in _PASTED.items() if re.search(sign, text))
        hint = next(pasted, 'Text needs quotes, as in agent = "claude"')
        raise InputError(f"{source} is not valid TOML: {error}. Mend that line. {hint}.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply. Flatten it.") from None


def variables_layer() -> Layer:
    """Reads GEMA0_AGENT, GEMA0_MAX_ITERATIONS and so on. A list is one value, or a JSON array."""
    layer: Layer = {}
    for key in OPTIONS:
        if text := os.environ.get(name := f"GEMA0_{key.upper()}"):
            value: object = text
            with suppress(ValueError):
                value = json.loads(text) if text.startswith("[") else text
            one = checked(_nested({key: value}), name)
            layer |= {"limits": layer.get("limits", {}) | one.pop("limits", {})} | one
    for key in ("webhook", "command"):
        if text := os.environ.get(name := f"GEMA0_NOTIFY_{key.upper()}"):
            layer["notify"] = layer.get("notify", {}) | checked({"notify": {key: text}}, name)["notify"]
    return layer


def flags_layer(flags: Mapping[str, object]) -> Layer:
    """Flags carry the names of the keys, with limits among the rest. An unset flag is None or empty."""
    given = {key: value for key, value in flags.items() if value is not None and value not in ([], ())}
    for key, value in given.items():
        try:
            checked(_nested({key: value}), "the options")
        except InputError as error:
            flag = OPTIONS[key].flag if key in OPTIONS else key
            raise InputError(str(error), advice=f"Correct {flag}.", field=key) from None
    return checked(_nested(given), "the options")


def checked(raw: Mapping[str, Any], source: str) -> Layer:
    """One layer, with its keys in their plain spelling. Raises InputError that names the source and the key."""
    layer = _plain(raw, source)
    if "workdir" in layer:
        raise InputError(
            f'{source}: unknown key "workdir". Give that folder a {REPO_CONFIG}, and start there.'
        )
    if "neighbours" in layer:
        raise InputError(f'{source}: unknown key "neighbours". Name them in `readable`, as in "../money".')
    for table in _TABLES:
        if isinstance(layer.get(table), dict):
            layer[table] = _plain(layer[table], source)
    if isinstance(layer.get("agents"), dict):
        layer["agents"] = {name: _agent(table, source) for name, table in layer["agents"].items()}
    try:
        parsed = Config.model_validate(layer)
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one.
        first = min(invalid.errors(), key=lambda error: error["type"] == "missing")
        raise InputError(f"{source}: {_explained(first)}") from None
    for command in filter(None, (*parsed.checks, parsed.setup, parsed.teardown)):
        if "\N{NO-BREAK SPACE}" in command.partition(" ")[0]:
            raise InputError(f"{source}: `{command}` has a no-break space. Replace it with a plain one.")
    return layer


def _nested(flat: Mapping[str, object]) -> Layer:
    limits = {key: value for key, value in flat.items() if key in Limits.model_fields}
    return {key: value for key, value in flat.items() if key not in limits} | (
        {"limits": limits} if limits else {}
    )


def _plain(table: Mapping[str, Any], source: str) -> Layer:
    plain: Layer = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in plain:
            raise InputError(f'{source}: "{name}" is set twice. Keep one.')
        plain[name] = value
    return plain


def _agent(table: object, source: str) -> object:
    if not isinstance(table, dict):
        return table
    plain = _plain(table, source)
    if isinstance(plain.get("kind"), str):
        plain["kind"] = plain["kind"].strip().lower()
    return plain | {
        key: [plain[key]] for key in ("pass_env", "readable", "writable") if isinstance(plain.get(key), str)
    }


def _explained(error: ErrorDetails) -> str:
    *table, key = (str(part) for part in error["loc"] if isinstance(part, str))
    name = ".".join([*table, key])
    if name == "auto_land.to" or (name == "auto_land" and error["type"] == "model_type"):
        return '[auto_land] needs to = "branch", "pull_request" or "nowhere".'
    if error["type"] != "extra_forbidden":
        message = error["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
        message = "it cannot be empty" if error["type"] == "string_too_short" else message
        return f'"{name}": {message}' + "." * (not message.endswith((".", "?")))
    model: type[BaseModel] = Config if not table else _TABLES.get(table[0], AgentSpec)
    if model is Config and key in Limits.model_fields:
        return f'unknown key "{name}". Put it under [limits].'
    if model is Config and key in AutoLandRule.model_fields:
        return f'unknown key "{name}". Put it under [auto_land].'
    if model is not Config and key in Config.model_fields:
        return f'unknown key "{name}". Move "{key}" above the first [section].'
    keys = [known for known in model.model_fields if known not in ("workdir", "neighbours")]
    remedy = did_you_mean(key, keys) or f" The keys are: {', '.join(keys)}."
    return f'unknown key "{name}".{remedy}'
