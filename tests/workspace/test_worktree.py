import subprocess
import sys

import pytest

from gema0.core.policy import Policy
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import SetupError, WorkTree
from tests.support.checkout import Checkout
from tests.support.programs import require, require_sandbox


async def provided(repo, home, sandbox=None, **policy):
    private_git = await PrivateGitDir.open(await Repository.open(repo.path), home / "ledger")
    rules = Policy(**{"checks": ["true"], **policy})
    work = WorkTree(Tree(private_git, home / "tree", "work"), rules, sandbox, home / "cache")
    await work.provide(repo.git("rev-parse", "HEAD"), "gema0/x")
    return work


def make_venv(path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", path], check=True)
    return next(path.glob("lib/*/site-packages"))


@pytest.mark.parametrize("install", ["editable", "copied"])
@pytest.mark.parametrize("where", ["repo/.venv", "elsewhere"])
async def test_python_imports_the_trees_code_and_the_users_packages(tmp_path, home, install, where):
    require_sandbox()
    repo = Checkout.create(tmp_path / "repo", {"src/app/__init__.py": "V = 'old'", ".gitignore": ".venv\n"})
    packages = Checkout(make_venv(tmp_path / where))
    packages.write({"dependency.py": "V = 'dep'"})
    if install == "editable":
        packages.write({"__editable__.app.pth": f"{repo.path}/src\n"})
    else:
        packages.write({"app/__init__.py": "V = 'old'"})
    python = "python" if where == "repo/.venv" else tmp_path / where / "bin" / "python"
    check = f"{python} -c 'import app, dependency; print(app.V, dependency.V)'"
    work = await provided(repo, home, Sandbox(hidden=(home,)), checks=[check])
    (work.path / "src/app/__init__.py").write_text("V = 'fresh'")
    assert (await work.exec_env.run(check)).output == "fresh dep\n"


async def test_a_node_workspace_link_leads_to_the_trees_code(tmp_path, home):
    require("node", "apt install nodejs")
    files = {"packages/a/index.js": "module.exports = 'old'", ".gitignore": "node_modules\n"}
    repo = Checkout.create(tmp_path / "repo", files)
    (repo.path / "node_modules").mkdir()
    (repo.path / "node_modules" / "a").symlink_to("../packages/a")
    work = await provided(repo, home)
    (work.path / "packages/a/index.js").write_text("module.exports = 'new'")
    assert (await work.exec_env.run("""node -p 'require("a")'""")).output == "new\n"


async def test_what_carry_and_setup_bring_is_not_work(repo, home):
    repo.write({".env": "A=1"})
    work = await provided(repo, home, carry=[".env"], setup="cp .env generated; echo x >> stats.py")
    assert (work.path / "generated").read_text() == "A=1"
    assert await work.tree.snapshot() == repo.git("rev-parse", "HEAD^{tree}")


async def test_a_failed_setup_shows_its_output(repo, home):
    with pytest.raises(SetupError, match=r"(?s)exited with 7.*no such package"):
        await provided(repo, home, setup="echo no such package; exit 7")


@pytest.mark.parametrize("quoted", [False, True])
async def test_a_script_of_the_users_environment_starts_the_trees_python(tmp_path, home, quoted):
    repo = Checkout.create(tmp_path / ("my répo" if quoted else "repo"), {".gitignore": ".venv\n"})
    make_venv(venv := repo.path / ".venv")
    start = (
        f"""#!/bin/sh\n'''exec' "{venv}/bin/python" "$0" "$@"\n' '''"""
        if quoted
        else f"#!{venv}/bin/python -I"
    )
    repo.write({".venv/bin/tool": f"{start}\nimport sys\nprint(sys.prefix, sys.argv[1:])\n"})
    (venv / "bin/tool").chmod(0o755)
    work = await provided(repo, home)
    assert (await work.exec_env.run("tool 'a b'")).output == f"{work.path}/.venv ['a b']\n"
    activated = await work.exec_env.run('. .venv/bin/activate && echo "$VIRTUAL_ENV"')
    assert activated.output == f"{work.path}/.venv\n"


async def test_the_sandbox_confines_writes_and_hides_the_home(repo, home, tmp_path):
    require_sandbox()
    Checkout(home).write({"gema0.db": "state", "../hidden/test_x.py": "answers"})
    work = await provided(repo, home, Sandbox(hidden=(home,)), hidden=str(tmp_path / "hidden"))
    allowed = [
        "touch new",
        "touch /tmp/x",
        "touch ~/x",
        "git commit -qm x --allow-empty",
        "git show HEAD^:stats.py",
    ]
    refused = [f"cat '{home}/gema0.db'", f"cat {tmp_path}/hidden/test_x.py", f"ls '{home}/ledger'"]
    refused += [f"touch '{repo.path}/{path}'" for path in ("x", ".git/config", ".git/objects/x")]
    succeeded = [
        command for command in allowed + refused if (await work.exec_env.run(command)).exit_code == 0
    ]
    assert succeeded == allowed
