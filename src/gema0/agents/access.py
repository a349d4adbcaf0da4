"""What an agent's program is given besides its tree: its own code, settings and login."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from gema0.agents import model_choice, private_settings, profiles
from gema0.core.agent import AgentSpec
from gema0.workspace import local_secrets, platform
from gema0.workspace.process import ExecEnv
from gema0.workspace.sandbox.seatbelt import KEYCHAINS

_KEYCHAIN = ("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
# The neutral content with which a missing file is created, by the end of its path.
# Any other path is a folder.
_EMPTY_CONTENT = {
    "/.env": None,  # Not created: even an empty .env hides the next one in the search path.
    ".json": "{}\n",
    ".toml": "",
    ".md": "",
}


@asynccontextmanager
async def for_program(exec_env: ExecEnv, spec: AgentSpec) -> AsyncIterator[ExecEnv]:
    """Yields the environment for the agent's program. A known agent has a private copy of its settings in it."""
    known = profiles.of(spec)
    fixed = {name: value for program in known for name, value in program.env.items()}
    exec_env = with_own_files(exec_env, spec).with_env(fixed | model_choice.variables(spec))
    if exec_env.sandbox is None:
        # A login in the desktop's keychain is reached over D-Bus, which would also be a way out of the sandbox.
        yield exec_env.with_env({name: os.environ[name] for name in _KEYCHAIN if name in os.environ})
    elif known:
        # On a Mac, a known agent may have its login in the Keychain, and renews it there.
        keychains = [Path(KEYCHAINS).expanduser()] * platform.IS_MACOS
        async with private_settings.provided(
            exec_env.sandbox.plus(writable=keychains), known, exec_env.cwd
        ) as sandbox:
            yield replace(exec_env, sandbox=sandbox)
    else:
        yield exec_env


def with_own_files(exec_env: ExecEnv, spec: AgentSpec) -> ExecEnv:
    """Shows the programs and paths that the agent's configuration names."""
    if exec_env.sandbox is None:
        return exec_env
    known = profiles.of(spec)
    copied = [
        path for each in known for path in (*each.paths, *(folder.path for folder in each.shown_folders))
    ]

    def own(names: tuple[str, ...]) -> list[Path]:
        paths = (Path(name).expanduser() for name in names)
        return [path for path in paths if not any(map(path.is_relative_to, copied))]

    readable, writable, protected = own(spec.readable), own(spec.writable), own(spec.protected)
    for path in (*writable, *protected):  # The sandbox cannot mount a path that does not exist.
        with suppress(OSError):
            _create(path)
    for path in (*readable, *writable):
        local_secrets.learn_login(path)
    commands = filter(None, [spec.command, *(server.command for server in spec.mcp.values())])
    sandbox = exec_env.sandbox.plus(readable=[*readable, *protected], writable=writable, commands=commands)
    return replace(exec_env, sandbox=sandbox)


def read_only(exec_env: ExecEnv) -> ExecEnv:
    """Makes the working directory read-only, if there is a sandbox."""
    if exec_env.sandbox is None:
        return exec_env
    elsewhere = tuple(path for path in exec_env.sandbox.writable if not path.is_relative_to(exec_env.path))
    return replace(exec_env, sandbox=replace(exec_env.sandbox, writable=elsewhere)).with_access(
        readable=[exec_env.path]
    )


def _create(path: Path) -> None:
    ending = next(filter(path.as_posix().endswith, _EMPTY_CONTENT), None)
    (path.parent if ending else path).mkdir(mode=0o700, parents=True, exist_ok=True)
    if ending and (content := _EMPTY_CONTENT[ending]) is not None:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(content)
