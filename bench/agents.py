"""Runs the presets whose programs are too large for the tests: `./dev bench agents DIR [PRESET...]`.

It installs them in DIR (1.3 GB; it needs Node 22 and Python 3.12). Each then meets the scripted model with a dummy key,
in a network namespace that has only loopback. That proves the protocol and the sandbox, not a model's skill.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.loop import BIN
from tests.support.checkout import BUGGY_MEDIAN, MEDIAN_PROJECT, Checkout
from tests.support.model_server import Call, ErrorResponse
from tests.support.offline import URL, run_offline
from tests.support.real_agents import WRITE_THE_FIX

NPM = (
    "@github/copilot@1.0.102",
    "@qwen-code/qwen-code@0.24.4",
    "droid@0.215.0",
    "@earendil-works/pi-coding-agent@1.11.0",
    "pi-acp@0.0.34",
)
PYPI = "mistral-vibe==3.0.2"
ONE_REPLY = Path(__file__).parents[1] / "tests/support/one_reply.py"
KEY = "dummy-key"

SetUp = tuple[dict[str, object], dict[str, str], Call]  # Its files of settings, its variables, and the fix.


def copilot() -> SetUp:
    env = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_MODEL": "m"}
    return {}, env | {"COPILOT_PROVIDER_API_KEY": KEY}, Call("bash", command=WRITE_THE_FIX, description="Fix")


def qwen() -> SetUp:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": "m"},
        "modelProviders": {"openai": [{"id": "m", "baseUrl": f"{URL}/v1", "envKey": "OWN_KEY"}]},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    return (
        {".qwen/settings.json": settings},
        {"OWN_KEY": KEY},
        Call("run_shell_command", command=WRITE_THE_FIX),
    )


def droid() -> SetUp:
    model = {"model": "m", "id": "custom:m", "baseUrl": f"{URL}/v1", "apiKey": "${OWN_KEY}"}
    settings = {
        "customModels": [model | {"provider": "generic-chat-completion-api"}],
        "sessionDefaultSettings": {"model": "custom:m"},
        "cloudSessionSync": False,
    }
    env = {
        "OWN_KEY": KEY,
        "FACTORY_API_KEY": KEY,
        "FACTORY_AIRGAP_ENABLED": "true",
        "FACTORY_OTEL_ENABLED": "false",
    }
    fix = Call(
        "Execute", command=WRITE_THE_FIX, summary="Fix", riskLevel="medium", riskLevelReason="It writes."
    )
    return {".factory/settings.json": settings}, env, fix


def pi() -> SetUp:
    provider = {
        "baseUrl": f"{URL}/v1",
        "api": "openai-completions",
        "apiKey": "$OWN_KEY",
        "models": [{"id": "m"}],
    }
    files: dict[str, object] = {
        ".pi/agent/models.json": {"providers": {"s": provider}},
        ".pi/agent/settings.json": {"defaultProvider": "s", "defaultModel": "m", "retry": {"enabled": False}},
    }
    return (
        files,
        {"OWN_KEY": KEY, "PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        Call("bash", command=WRITE_THE_FIX),
    )


def vibe() -> SetUp:
    config = f"""\
active_model = "m"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
enable_connectors = false
models = [{{ name = "m", provider = "s", alias = "m" }}]

[[providers]]
name = "s"
api_base = "{URL}/v1"
api_key_env_var = "OWN_KEY"
"""
    return {".vibe/config.toml": config}, {"OWN_KEY": KEY}, Call("bash", command=WRITE_THE_FIX)


SET_UPS = {each.__name__: each for each in (copilot, qwen, droid, pi, vibe)}
MODELS = {"droid": "custom:m", "pi": "s/m"}
PROGRAMS = (
    *(f"node_modules/.bin/{name}" for name in ("copilot", "qwen", "droid", "pi-acp", "pi")),
    "vibe/bin/vibe-acp",
)


def install(folder: Path) -> None:
    if not (folder / "node_modules").exists():
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        subprocess.run(["npm", "install", "--prefix", folder, *options, *NPM], check=True)
    if not (folder / "vibe").exists():
        subprocess.run(
            [shutil.which("python3.12") or sys.executable, "-m", "venv", folder / "vibe"], check=True
        )
        subprocess.run(
            [folder / "vibe/bin/pip", "install", "-q", "--disable-pip-version-check", PYPI], check=True
        )


class Trials:
    """One program, with its own user and repository. Each trial returns what went wrong, or None."""

    def __init__(self, preset: str, program: Path, scratch: Path) -> None:
        files, variables, self.fix = SET_UPS[preset]()
        self.preset, self.user = preset, Checkout(scratch / "user")
        self.repo = Checkout.create(scratch / "repo", MEDIAN_PROJECT)
        self.user.write(
            {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()}
        )
        (home := scratch / "home").mkdir()
        (home / "config.toml").write_text('pass_env = ["npm_config_offline"]\n')
        # A preset takes the first of its programs that it finds. An adapter needs the agent's own beside it.
        (only := scratch / "bin").mkdir()
        for name in {preset, program.name}:
            (only / name).symlink_to(program.with_name(name))
        self.env = variables | {
            "PATH": os.pathsep.join([str(BIN), str(only), os.environ["PATH"]]),
            "HOME": str(self.user.path),
            "GEMA0_HOME": str(home),
            "GEMA0_SANDBOX": "on",
            "npm_config_offline": "true",
        }

    def fixes_a_bug_in_the_sandbox(self) -> object:
        before = set(self.user.path.rglob("*"))
        done = self._run(self.fix, "Fixed the median.")
        if (done["phase"], done["iteration"]) != ("done", 1):
            return done["detail"]
        left = {file.suffix for file in set(self.user.path.rglob("*")) - before if file.is_file()}
        changed = self.repo.git("diff", "--name-only", "main", done["branch"])
        seen = (changed, done["report"]["summary"], left - {".jsonl"})
        return None if seen == ("stats.py", "Fixed the median.", set()) else seen

    def stops_at_a_refused_key(self) -> object:
        refusal = ErrorResponse(401, {"type": "invalid_api_key", "message": "Incorrect API key provided."})
        done = self._run(*[refusal] * 30)
        return None if (done["reason"], done["iteration"]) == ("agent_failed", 1) else done["detail"]

    def writes_nothing_unasked_in_act_mode(self) -> object:
        command = [sys.executable, ONE_REPLY, self.preset, "act"]
        done, _ = run_offline(command, script=[self.fix], cwd=self.repo.path, env=self.env)
        is_held = '["run"]' in done.stdout or "never asks" in done.stdout
        return None if is_held and self.repo.read("stats.py") == BUGGY_MEDIAN else done.stdout + done.stderr

    def _run(self, *script: object) -> dict:
        command = ["gema0", "run", "Fix the median", "--check=pytest", "--auditor=rules", "--json"]
        command += [f"--agent={self.preset}", f"--model={MODELS.get(self.preset, 'm')}"]
        done, _ = run_offline(command, script=script, cwd=self.repo.path, env=self.env)
        return json.loads(done.stdout)


def main(folder: str, *names: str) -> int:
    install(Path(folder))
    failures = 0
    for path in PROGRAMS:
        program = Path(folder, path).absolute()
        if (preset := program.name.removesuffix("-acp")) in (names or SET_UPS):
            with tempfile.TemporaryDirectory() as scratch:
                trials = Trials(preset, program, Path(scratch))
                chosen = [trials.fixes_a_bug_in_the_sandbox, trials.stops_at_a_refused_key]
                # A session needs ACP.
                for trial in chosen + [trials.writes_nothing_unasked_in_act_mode] * (program.name != "pi"):
                    problem = trial()
                    print(
                        program.name,
                        trial.__name__.replace("_", " "),
                        f"NO: {problem}" if problem else "yes",
                        sep=": ",
                    )
                    failures += bool(problem)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
