"""Real agent programs over ACP, with a scripted model: this proves the protocol, not a model's skill."""

import json
import os
import platform
from pathlib import Path

import pytest

from tests.support.checkout import FIXED_MEDIAN
from tests.support.model_server import Call
from tests.support.offline import URL, run_offline
from tests.support.programs import require, require_sandbox

MODULES = Path(__file__).parent / "programs" / "node_modules"


def gemini(home):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    env = {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy-key", "GEMINI_MODEL": "gemini-2.5-flash"}
    return MODULES / ".bin", env, Call("write_file", file_path="stats.py", content=FIXED_MEDIAN)


def opencode(_home):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy-key"},
        "models": {"m": {}},
    }
    config = {"model": "s/m", "provider": {"s": provider}, "enabled_providers": ["s"]}
    quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), **{f"OPENCODE_DISABLE_{x}": "1" for x in quiet}}
    processor = "arm64" if platform.machine() == "aarch64" else "x64"
    folder = MODULES / f"opencode-linux-{processor}" / "bin"
    return folder, env, Call("write", filePath="stats.py", content=FIXED_MEDIAN)


@pytest.mark.parametrize("program", [gemini, opencode])
def test_a_real_agent_takes_a_failing_repository_to_done(program, repo, home, tmp_path):
    require_sandbox()
    user_home = tmp_path / "user"
    user_home.mkdir()
    folder, variables, fix = program(user_home)
    require(str(folder / program.__name__), "./dev test (it needs npm)")
    env = {
        "PATH": os.pathsep.join([str(folder), os.environ["PATH"]]),
        "HOME": str(user_home),
        "GEMA0_HOME": str(home),
        "GEMA0_SANDBOX": "on",
        "npm_config_offline": "true",
        **variables,
    }
    home.mkdir()
    (home / "config.toml").write_text('pass_env = ["npm_config_offline"]\n')
    command = ["gema0", "run", "Fix the median", "--agent", program.__name__, "--check", "pytest", "--json"]
    done, requests = run_offline(command, script=[fix, "Fixed the median."], cwd=repo.path, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    run = json.loads(done.stdout)
    assert (run["phase"], run["iteration"], run["verdict"]["proof"]) == ("done", 1, "red_to_green")
    assert repo.git("show", f"{run['branch']}:stats.py") == FIXED_MEDIAN.strip()
    assert repo.git("diff", "--name-only", "main", run["branch"]) == "stats.py"
    assert any("Fix the median" in request.text for request in requests)
