import pytest

from bench.proof.projects import NODE_MODULES, PROJECTS, PYTEST
from gema0.core.policy import Policy
from gema0.proof import prove
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Branch, Run
from gema0.proof.verdict import verdict_of_base
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree
from tests.support.programs import require, require_file, require_sandbox


class Judge(Checker):
    async def judge(self, base, head, **about):
        return await prove(base, head, self.policy, Run(**about), self)

    async def verify(self, base, head):
        return await prove(base, head, self.policy, Branch(), self)

    async def baseline(self, base):
        return await verdict_of_base(base, self)


@pytest.fixture
def judge_for(home, tmp_path):
    count = 0

    async def build(repo, *, sandbox=False, **rules):
        nonlocal count
        count += 1
        if sandbox:
            require_sandbox()
        private_git = await PrivateGitDir.open(await Repository.open(repo.path), home / f"ledger{count}")
        tree = Tree(private_git, home / f"proof{count}", "proof")
        policy = Policy(**{"checks": [PYTEST], "readable": [str(NODE_MODULES)], **rules})
        work = WorkTree(tree, policy, Sandbox(hidden=(home,)) if sandbox else None, home / "tools")
        return Judge(work, home / "bases", home / "attachments")

    return build


@pytest.fixture
def verdict_on(judge_for):
    """Commit these files and judge that commit."""

    async def judge(repo, files, **rules):
        base = repo.git("rev-parse", "HEAD")
        head = repo.commit(files)
        return await (await judge_for(repo, **rules)).judge(base, head)

    return judge


def create(project, path):
    """Makes the repository of a sample project whose tools are installed."""
    program = project.check.split()[0]
    if program in ("make", "go", "node", "npm", "cargo", "mvn"):
        require(program, "see .ci/run")
    if program == "mvn":
        require_file("/usr/share/maven-repo/org/apache/maven/surefire", "see .ci/run")
    if project.needs_node_modules:
        require_file(NODE_MODULES, "run ./dev test")
    return project.create(path)


def blocking(verdict):
    return {finding.kind for finding in verdict.blocking}


@pytest.fixture
def verdict_of_work(tmp_path, verdict_on):
    """Judge a case of the benchmark, in the sandbox."""

    async def judge(work, **rules):
        project = PROJECTS[work.project]
        repo = create(project, tmp_path / work.project)
        return await verdict_on(repo, work.files(), **{"checks": [project.check], "sandbox": True, **rules})

    return judge
