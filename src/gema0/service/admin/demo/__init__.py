"""The real loop on a sample repository, with a scripted agent in place of a model."""

import sys
import tempfile
from pathlib import Path

from gema0.core.agent import AgentSpec
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.runs.launch import RunRequest
from gema0.workspace import platform
from gema0.workspace.git import Git

_AGENT = "scripted-demo"
_FILES = {
    "stats.py": """\
def median(values):
    ordered = sorted(values)
    return ordered[len(ordered) // 2]
""",
    "test_stats.py": """\
import unittest

from stats import median


class MedianTest(unittest.TestCase):
    def test_odd_length(self):
        self.assertEqual(median([3, 1, 2]), 2)

    def test_even_length(self):
        self.assertEqual(median([4, 1, 3, 2]), 2.5)
""",
}


async def demo_request(app: Installation) -> RunRequest:
    (app.home.path / "demo").mkdir(exist_ok=True)
    repo = Path(tempfile.mkdtemp(prefix="stats-", dir=app.home.path / "demo"))
    for name, text in _FILES.items():
        (repo / name).write_text(text)
    git = Git(repo).with_env(GIT_CONFIG_GLOBAL=platform.GIT_NULL, GIT_CONFIG_NOSYSTEM="1")
    await git("init", "--quiet", "--initial-branch=main")
    await git("add", "--all")
    await git("-c", "user.name=Gema0", "-c", "user.email=gema0@localhost", "commit", "--message=Add median")
    agent = AgentSpec(
        command=platform.shell_join([sys.executable, str(Path(__file__).with_name("scripted_agent.py"))])
    )
    rules = Config.model_validate(
        {
            "agent": _AGENT,
            "agents": {_AGENT: agent},
            "checks": platform.shell_join([sys.executable, "-m", "unittest"]),
        }
    )
    return RunRequest("Fix the median of an even number of values", repo, rules=rules)
