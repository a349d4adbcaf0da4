"""What Gema0 knows of each agent program. The facts are in catalog.toml."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import BeforeValidator

from gema0.core.frozen import Frozen
from gema0.core.session import Mode

# Lists that catalog.toml names with a $.
_SHARED = {
    "SCRIPTS": "*.md *.sh *.py *.js",
    # These choose an account or a model service, and give no access to the rest of a cloud.
    "CLOUD_SETTINGS": """AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE
        AWS_SHARED_CREDENTIALS_FILE AWS_BEARER_TOKEN_BEDROCK AWS_ENDPOINT_URL_BEDROCK* CLOUD_ML_REGION VERTEX_*
        GOOGLE_CLOUD_* GCLOUD_PROJECT CLOUDSDK_CONFIG""",
    "MODEL_KEYS": """ANTHROPIC_* OPENAI_* AZURE_OPENAI_* GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY
        AI_GATEWAY_API_KEY CEREBRAS_API_KEY DEEPSEEK_API_KEY FIREWORKS_API_KEY GROQ_API_KEY KIMI_API_KEY
        MINIMAX_API_KEY MISTRAL_API_KEY MOONSHOT_API_KEY OPENCODE_API_KEY TOGETHER_API_KEY XAI_API_KEY ZAI_API_KEY""",
}
_MOVED_FOR_ALL = {
    "~/.config": "$XDG_CONFIG_HOME",
    "~/.local/share": "$XDG_DATA_HOME",
    "~/.local/state": "$XDG_STATE_HOME",
}

Globs = Annotated[tuple[str, ...], BeforeValidator(lambda text: Template(text).substitute(_SHARED).split())]


class OwnFolder(Frozen):
    """A folder of an agent's settings. The names are globs inside it, and whatever they leave out is hidden."""

    usual: str
    settings: Globs = ()
    logins: Globs = ()  # JSON, whose tokens the program renews.
    encrypted_logins: Globs = ()
    # `{project}` is the working folder as Claude Code spells it, and `{name}` as Gemini CLI does.
    history: str = ""

    @property
    def path(self) -> Path:
        return Path(relocated(self.usual)).expanduser()


class LoginSigns(Frozen):
    """There is a login if one of the variables is set, or one of the files matches its pattern."""

    variables: Globs
    files: dict[str, str] = {}


class Keychain(LoginSigns):
    """Where a login is that the sandbox hides. The signs are those of one that it shows."""

    place: str = "the desktop's keychain"
    remedy: str


class Headless(Frozen):
    command: str
    output: str = "text"
    takes_model: bool = False  # As `--model NAME`, after the command's first two words.
    # Without one it would open a browser, and take the instruction for the code from there.
    needs_login: LoginSigns | None = None


class Program(Frozen):
    install: str
    login: str  # What to do when it is not logged in.
    acp: tuple[str, ...]  # The first whose program is installed is used.
    headless: Headless | None = None  # For a program whose ACP server is installed separately.
    programs: tuple[str, ...]  # The words by which a user's own command is known to start it.
    # Another program has its name, so it is found unasked only if it has a folder of settings too.
    has_namesake: bool = False
    pass_env: Globs
    env: dict[str, str] = {}  # Keeps it from updating itself, which the sandbox would undo at each turn.
    model_variable: str | None = None
    asks_permission: bool = True
    modes: dict[Mode, str] = {}  # Its ACP mode for each of Gema0's, where the usual names do not fit.
    # How a piece of a message begins that is the program's own failure or remark, and not the model's answer.
    error_chunk: str | None = None
    notice_chunk: str | None = None
    hides_errors: bool = False  # When its model fails, it ends the turn as usual, with nothing said.
    # The settings, and the start of the variables, that choose a provider or name its key.
    provider_files: tuple[str, ...] = ()
    provider_prefix: str | None = None
    moved_by: dict[str, str] = {}  # A usual path, and where it is if the variable is set.
    folders: tuple[OwnFolder, ...]
    reads_shared_skills: bool = True
    # A JSON file of settings that also describes each of the user's projects, under "projects".
    state: str | None = None
    keychain: Keychain | None = None

    @property
    def paths(self) -> list[Path]:
        state = [Path(relocated(self.state)).expanduser()] if self.state else []
        return [*(folder.path for folder in self.folders), *state]

    @property
    def shown_folders(self) -> tuple[OwnFolder, ...]:
        return (*self.folders, *[_SHARED_SKILLS] * self.reads_shared_skills)


_SHARED_SKILLS = OwnFolder.model_validate({"usual": "~/.agents", "settings": "skills"})
PROGRAMS: Mapping[str, Program] = {
    name: Program.model_validate(table)
    for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}


def relocated(path: str) -> str:
    for moves in (*(program.moved_by for program in PROGRAMS.values()), _MOVED_FOR_ALL):
        for usual, moved in moves.items():
            variable, slash, inside = moved.removeprefix("$").partition("/")
            if f"{path}/".startswith(f"{usual}/") and (folder := os.environ.get(variable)):
                return folder + slash + inside + path.removeprefix(usual)
    return path
