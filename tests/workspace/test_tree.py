import pytest

from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree
from tests.support.checkout import Checkout


async def checked_out(repo, tmp_path):
    private_git = await PrivateGitDir.open(await Repository.open(repo.path), tmp_path / "git")
    tree = Tree(private_git, tmp_path / "tree", "work")
    head = repo.git("rev-parse", "HEAD")
    await tree.checkout(head)
    await tree.attach_git(head, "gema0/x")
    return tree, Checkout(tree.path)


async def recorded(tree, branch=None):
    """A snapshot that the user's git can read."""
    snapshot = await tree.snapshot(branch)
    await tree.private_git.commit(snapshot, [], "Work")
    return snapshot


@pytest.fixture
async def trees(repo, tmp_path):
    return await checked_out(repo, tmp_path)


async def test_a_commit_that_is_made_again_brings_back_what_git_gc_took(repo, trees):
    tree, agent = trees
    agent.write({"new.txt": "new"})
    snapshot = await recorded(tree)
    repo.git("gc", "-q", "--prune=now")
    assert await recorded(tree) == snapshot
    assert repo.git("show", f"{snapshot}:new.txt") == "new"


async def test_a_snapshot_holds_edits_whether_or_not_the_agent_committed_them(repo, trees):
    tree, agent = trees
    agent.commit({"committed.py": "1", "pytest.ini": None})
    agent.write({"при вет.txt": "2", "__pycache__/x.pyc": "", ".gema0/cmd.md": "note"})
    assert repo.files(await recorded(tree)) == [
        "committed.py",
        "stats.py",
        "tests/test_median.py",
        "при вет.txt",
    ]
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("branch", "--format=%(refname:short)") == "main"


async def test_a_file_may_become_a_folder_and_back(repo, trees):
    tree, agent = trees
    agent.write({"stats.py": None, "stats.py/inner": "1", "tests/test_median.py": None})
    (tree.path / "tests").rmdir()
    agent.write({"tests": "now a file"})
    assert repo.files(await recorded(tree)) == ["pytest.ini", "stats.py/inner", "tests"]


async def test_the_files_of_a_nested_repository_are_recorded(repo, trees):
    tree, _ = trees
    nested = Checkout.create(tree.path / "lib", {"a.py": "1"})
    first = await recorded(tree)
    nested.write({"a.py": "2", "b.py": "3"})
    second = await recorded(tree)
    assert repo.git("show", f"{first}:lib/a.py") == "1"
    assert repo.git("show", f"{second}:lib/a.py", f"{second}:lib/b.py") == "23"


async def test_work_in_a_submodule_is_committed_there(repo, tmp_path):
    library = Checkout.create(tmp_path / "library", {"a.py": "1"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    repo.commit({})
    tree, agent = await checked_out(repo, tmp_path)
    assert await recorded(tree, "gema0/x") == repo.git("rev-parse", "HEAD^{tree}")
    agent.write({"lib/a.py": "2"})
    snapshot = await recorded(tree, "gema0/x")
    inner = Checkout(repo.path / "lib")
    assert repo.git("rev-parse", f"{snapshot}:lib") == inner.git("rev-parse", "gema0/x")
    assert (inner.git("show", "gema0/x:a.py"), inner.read("a.py")) == ("2", "1")
    other = Tree(tree.private_git, tmp_path / "other", "other")
    await other.checkout(snapshot)
    assert (other.path / "lib" / "a.py").read_text() == "2"


async def test_no_command_that_an_agent_configured_is_run(repo, trees, tmp_path):
    tree, agent = trees
    trap = f"touch {tmp_path / 'sprung'}"
    for checkout in (agent, repo):
        checkout.git("config", "filter.trap.clean", trap)
        checkout.git("config", "core.fsmonitor", trap)
        checkout.write({".git/hooks/reference-transaction": f"#!/bin/sh\n{trap}\n"})
        (checkout.path / ".git/hooks/reference-transaction").chmod(0o755)
    agent.git("config", "--global", "filter.trap.clean", trap)
    agent.write({".gitattributes": "* filter=trap\n", "stats.py": "changed"})
    commit = await tree.private_git.commit(await recorded(tree), [], "Work")
    await tree.private_git.repo.set_branch("gema0/x", commit)
    assert not (tmp_path / "sprung").exists()
    assert repo.git("cat-file", "blob", "gema0/x:stats.py") == "changed"


async def test_a_checkout_removes_leftovers_but_not_kept_paths(repo, trees):
    tree, agent = trees
    agent.write({"stats.py": "edited", "junk/x": "", "__pycache__/x.pyc": "", "deps [1]/y": "kept"})
    tree.keep(["deps [1]"])
    await tree.checkout(repo.git("rev-parse", "HEAD"))
    assert sorted(p.name for p in tree.path.iterdir()) == [
        ".git",
        "deps [1]",
        "pytest.ini",
        "stats.py",
        "tests",
    ]
    assert await recorded(tree) == repo.git("rev-parse", "HEAD^{tree}")


async def test_an_index_whose_objects_were_pruned_is_rebuilt_from_the_files(repo, trees):
    tree, agent = trees
    agent.write({"new.py": "same"})
    repo.git("hash-object", "-w", str(agent.path / "new.py"))  # Git will not write what is there already.
    await tree.git("add", "new.py")
    repo.git("gc", "-q", "--prune=now")
    assert repo.git("show", f"{await recorded(tree)}:new.py") == "same"
