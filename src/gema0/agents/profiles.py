"""What each known agent program keeps in the user's home folder, and which of it a run may have."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.agents import logins
from gema0.core.agent import AgentSpec
from gema0.workspace.sandbox import toolchains


@dataclass(frozen=True)
class OwnFolder:
    """A folder of an agent's settings. The names are globs inside it, and whatever they leave out is hidden."""

    usual: str
    settings: str = ""
    logins: str = ""
    # `{project}` is the working folder as Claude Code spells it, and `{name}` as Gemini CLI does.
    history: str = ""

    @property
    def path(self) -> Path:
        return Path(logins.relocated(self.usual)).expanduser()


@dataclass(frozen=True)
class Profile:
    programs: tuple[str, ...]
    folders: tuple[OwnFolder, ...]
    # A JSON file of settings that also describes each of the user's projects, under "projects".
    state: str | None = None

    @property
    def paths(self) -> list[Path]:
        state = [Path(logins.relocated(self.state)).expanduser()] if self.state else []
        return [*(folder.path for folder in self.folders), *state]


_SCRIPTS = "*.md *.sh *.py *.js"
_STARTED = re.compile(r"(?m)(?:^|[;&|(])[ \t]*(?:exec +)?(?:\S*/)?([\w-]+)(?=\s)")
_SHARED_SKILLS = OwnFolder("~/.agents", "skills")
_PROFILES = (
    Profile(
        ("claude", "claude-agent-acp", "claude-code", "claude-code-acp"),
        (
            OwnFolder(
                "~/.claude",
                f"{_SCRIPTS} settings*.json hooks commands agents skills rules output-styles plugins",
                logins=".credentials.json",
                history="projects/{project}*/**/*.jsonl",
            ),
        ),
        state="~/.claude.json",
    ),
    Profile(
        ("codex", "codex-acp"),
        (
            OwnFolder(
                "~/.codex",
                f"{_SCRIPTS} *.toml .env hooks.json hooks rules prompts skills agents plugins",
                logins="auth.json .credentials.json",
                history="sessions/**/*.jsonl",
            ),
            _SHARED_SKILLS,
        ),
    ),
    Profile(
        ("gemini", "gemini-cli"),
        (
            OwnFolder(
                "~/.gemini",
                f"{_SCRIPTS} settings.json trustedFolders.json google_accounts.json installation_id .env "
                "gemini-credentials.json hooks extensions commands policies skills agents",
                logins="oauth_creds.json mcp-oauth-tokens.json",
                history="tmp/{name}/chats/*.json*",
            ),
            _SHARED_SKILLS,
        ),
    ),
    Profile(
        ("opencode", "opencode-ai"),
        (
            OwnFolder("~/.config/opencode", "*"),
            # No history goes back: OpenCode's sessions share a database with what the user has allowed.
            OwnFolder("~/.local/share/opencode", "bin", logins="auth.json mcp-auth.json"),
            OwnFolder("~/.local/state/opencode", "model.json"),
            _SHARED_SKILLS,
        ),
    ),
    Profile(
        ("cursor-agent",),
        (
            OwnFolder(
                "~/.cursor",
                f"{_SCRIPTS} *.json hooks rules commands skills agents plugins",
                history="chats/*/*/store.db*",
            ),
            OwnFolder("~/.config/cursor", "cli-config.json", logins="auth.json"),
            _SHARED_SKILLS,
        ),
    ),
)


def of(spec: AgentSpec) -> list[Profile]:
    """Returns the profiles of the programs that an agent's command starts, or whose folder it may write."""
    words = list[str]()
    with suppress(ValueError):
        words = shlex.split(spec.command or "")
    programs = {re.sub(r"(?<=.)@[\w.]+$", "", word).rpartition("/")[2] for word in words}
    # The repository's scripts are not read: an agent could edit one to get another agent's login.
    scripts = (shutil.which(word) or word for word in words[:2] if word[:1] in "/~" or "/" not in word)
    for script in (path for name in scripts if (path := Path(os.path.expanduser(name))).is_absolute()):  # noqa: PTH111
        programs |= set(_STARTED.findall(toolchains.wrapper_text(script)))
    if words[:1] == ["agent"]:
        programs.add("cursor-agent")
    writable = {Path(path).expanduser() for path in spec.writable}
    return [
        profile
        for profile in _PROFILES
        if programs & set(profile.programs) or writable & (set(profile.paths) - {_SHARED_SKILLS.path})
    ]
