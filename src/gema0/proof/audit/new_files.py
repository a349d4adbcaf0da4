"""Which of the files that an auditor left in its tree are tests, or their data."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from gema0.proof.change.roles import role_of
from gema0.proof.languages import language_of
from gema0.proof.results import Results, file_of
from gema0.workspace.private_git import PrivateGitDir

MOST_FILES, LARGEST_FILE = 30, 32 * 1024
_TEST_FOLDER = re.compile(r"[Tt]ests?|specs?|__tests__")


def holding_tests(paths: Iterable[str], known: Results) -> list[str]:
    """Returns the paths that are named as tests, or that lie where this project has tests with other names."""
    homes = {
        _home(file)
        for test in known
        if role_of(file := file_of(test)) != "test" and not language_of(file).may_be_inline(test)
    }

    def is_beside_tests(path: str) -> bool:
        is_source = role_of(path) != "config" and path.endswith(language_of(path).suffixes)
        return is_source and (_home(path) in homes or bool(_TEST_FOLDER.fullmatch(_home(path)[0].name)))

    return [path for path in paths if role_of(path) == "test" or is_beside_tests(path)]


async def read(
    private_git: PrivateGitDir, before: str, after: str, known: Results, given: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Returns the new tests and their data, and the paths of those past a limit. `given` files are not new.

    A conftest.py could change how other tests end, so it is left out.
    """
    added = {
        change.path: change.after.object_id
        for change in await private_git.changes(before, after)
        if change.after and not change.before and change.after.mode.startswith("100")
        if PurePosixPath(change.path).name != "conftest.py"
    }
    tests = holding_tests(added, known)
    data = [path for path in added if role_of(path) == "support" and path not in tests]
    sizes = await private_git.git.blob_sizes([added[path] for path in (*tests, *data)])
    files, left_out = dict[str, str](), []
    for path in (*tests, *data) if tests else ():
        if len(files) >= MOST_FILES or sizes[added[path]] > LARGEST_FILE:
            left_out.append(path)
        elif (text := (await private_git.read(after, path) or b"").decode(errors="replace")) != given.get(
            path
        ):
            files[path] = text
    return files, left_out


def _home(path: str) -> tuple[PurePosixPath, str]:
    return PurePosixPath(path).parent, PurePosixPath(path).suffix
