from functools import partial

import pytest

from gema0.core.errors import LeaseLostError
from gema0.workspace import environment, remote
from gema0.workspace.fence import Fence
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository
from tests.support.checkout import Checkout


async def holder(origin, folder, generation):
    origin.git("clone", "-q", ".", str(folder))
    private_git = await PrivateGitDir.open(await Repository.open(folder), folder.with_suffix(".private"))
    call = partial(remote.call, ExecEnv(folder, environment.inherited()), "local", anonymous=True)
    fence = Fence(
        private_git,
        lambda options, refs: call([*options, str(origin.path), *refs]),
        "gema0/r",
        generation,
        "h",
    )
    await fence.look()
    return fence, Checkout(folder)


async def test_the_remote_refuses_an_earlier_holder_even_before_the_new_one_has_moved_the_branch(
    repo, tmp_path
):
    old, old_tree = await holder(repo, tmp_path / "old", 1)
    await old.set(saved := old_tree.commit({"a": "1"}), move_branch=True)
    new, new_tree = await holder(repo, tmp_path / "new", 2)
    await new.set(saved)

    with pytest.raises(LeaseLostError):
        await old.set(old_tree.commit({"a": "late"}), move_branch=True)
    assert repo.git("rev-parse", "gema0/r") == saved

    new_tree.git("checkout", "-q", saved)
    await new.set(newest := new_tree.commit({"a": "2"}), move_branch=True)
    assert repo.git("rev-parse", "gema0/r") == newest
