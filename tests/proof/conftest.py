import pytest

from gema0.core.policy import Policy
from gema0.proof.judge import Judge
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree
from tests.support.programs import require_sandbox

# Third-party plugins would triple the time of each of the many suite runs.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"


@pytest.fixture
def judge_for(home, tmp_path):
    count = 0

    async def build(repo, *, sandbox=False, **rules):
        nonlocal count
        count += 1
        if sandbox:
            require_sandbox()
        ledger = await Ledger.open(await Repository.open(repo.path), home / f"ledger{count}")
        tree = Tree(ledger, home / f"proof{count}", "proof")
        policy = Policy(**{"checks": [PYTEST], **rules})
        work = WorkTree(tree, policy, Sandbox(hidden=(home,)) if sandbox else None, home / "tools")
        return Judge(work, cache=home / "bases")

    return build


@pytest.fixture
def verdict_on(judge_for):
    """Commit these files and judge that commit."""

    async def judge(repo, files, **rules):
        base = repo.git("rev-parse", "HEAD")
        head = repo.commit(files)
        return await (await judge_for(repo, **rules)).judge(base, head)

    return judge


def blocking(verdict):
    return {finding.kind for finding in verdict.blocking}
