"""Built-in agent definitions, and the lookup of an agent by name."""

import re
import shutil
from collections.abc import Iterable, Mapping

from gema0.agents import logins, providers
from gema0.agents.catalog import PROGRAMS
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.text import did_you_mean


def resolve(name: str, configured: Mapping[str, AgentSpec]) -> AgentSpec:
    """Finds an agent by name: a configured one, a preset, `manual`, `desktop`, or a `provider:model`."""
    name = name.strip()
    lowered = name.lower()
    if own := next(
        (key for key in (name, *configured) if key in configured and key.lower() == lowered), None
    ):
        spec = configured[own].replace(name=own)
    elif lowered in PROGRAMS:
        if not (found := _find(lowered)):
            raise InputError(
                f'The agent "{lowered}" is not installed. To get it: {PROGRAMS[lowered].install}'
            )
        spec = found
    elif lowered in ("manual", "desktop"):
        spec = AgentSpec.model_validate({"name": lowered, "kind": lowered})
    elif ":" in name:
        spec = AgentSpec(name=name, kind="builtin", model=name)
    else:
        known = [*configured, *PROGRAMS, "manual", "desktop"]
        raise InputError(
            f'Unknown agent "{name}".{did_you_mean(name, known)} '
            f"Use one of {', '.join(known)}, or a model such as openai:gpt-5."
        )
    if spec.kind == "builtin":
        providers.endpoint(spec, "looked up later" if spec.key_is_stored else None)
    return spec


def installed() -> list[AgentSpec]:
    return [
        spec
        for name, program in PROGRAMS.items()
        if (spec := _find(name))
        and (not program.has_namesake or any(path.exists() for path in program.paths))
    ]


def available(configured: Mapping[str, AgentSpec]) -> dict[str, AgentSpec]:
    """Returns the user's own agents, and then the installed presets whose names they have not taken."""
    own = {name: spec.replace(name=name) for name, spec in configured.items()}
    return own | {spec.name: spec for spec in installed() if spec.name not in own}


def reports_cost(spec: AgentSpec) -> bool:
    """True if every turn comes with a price, so that a cost limit can be relied on."""
    if spec.kind == "builtin":
        from gema0.agents.prices import is_priced  # The price table is slow to import.

        return is_priced(*providers.split_model(spec))
    command = spec.command or ""
    return command.startswith("claude-agent-acp") or (
        prints_stream_json(spec) and command.startswith("claude ")
    )


def prints_stream_json(spec: AgentSpec) -> bool:
    """True if the agent prints stream-json, by its preset or its command. Output that is piped on does not count."""
    is_asked = re.search(r"--output-format[ =]stream-json\b[^|>]*$", spec.command or "")
    return spec.output == "stream-json" or (spec.output == "text" and bool(is_asked))


def is_preset(spec: AgentSpec) -> bool:
    return spec.name in PROGRAMS and any(
        option.command == spec.command for option in _launch_specs(spec.name)
    )


def as_installed_here(spec: AgentSpec) -> AgentSpec:
    """Returns the spec for this machine, where a preset may start in another way and keep its login elsewhere."""
    here = _find(spec.name) if is_preset(spec) and not spec.key_is_stored else None
    return here.replace(model=spec.model) if here else spec


def installed_elsewhere(names: Iterable[str]) -> dict[str, AgentSpec]:
    return {name: _find(name) or _launch_specs(name)[0] for name in names if name in PROGRAMS}


def _find(name: str) -> AgentSpec | None:
    return next(
        (option for option in _launch_specs(name) if shutil.which((option.command or "").split()[0])), None
    )


def _launch_specs(name: str) -> list[AgentSpec]:
    preset = PROGRAMS[name]
    options = [{"kind": "acp", "command": command} for command in preset.acp]
    if preset.headless:
        options.append(
            {"kind": "command", "command": preset.headless.command, "output": preset.headless.output}
        )
    variables = logins.provider_variables(name)
    access = {
        "pass_env": [*preset.pass_env, *variables],
        "readable": logins.cloud_files(name),
        # The AWS SDK saves a renewed single-sign-on token.
        "writable": ["~/.aws/sso/cache"] if "AWS_*" in variables else [],
    }
    return [AgentSpec.model_validate({"name": name, **option, **access}) for option in options]
