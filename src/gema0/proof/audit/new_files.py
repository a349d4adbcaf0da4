"""Which of the files that an auditor left in its tree are tests, or their data."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from gema0.proof.change.roles import role_of
from gema0.proof.languages import language_of
from gema0.proof.results import Results, file_of
from gema0.workspace.private_git import PrivateGitDir

MOST_FILES, LARGEST_FILE = 30, 32 * 1024
_SET_UP = re.compile(r"(^|/)(conftest|__init__)\.py$")
_TEST_FOLDER = re.compile(r"[Tt]ests?|specs?|__tests__")


def holding_tests(paths: Iterable[str], known: Results) -> list[str]:
    """Returns the paths that are named as tests, or that lie where this project has tests with other names."""
    named_otherwise = {file for file in set(map(file_of, known)) if role_of(file) != "test"}
    homes = {
        _home(file)
        for test in known
        if (file := file_of(test)) in named_otherwise and not language_of(file).may_be_inline(test)
    }

    def is_beside_tests(path: str) -> bool:
        is_source = (
            not _SET_UP.search(path)
            and role_of(path) != "config"
            and path.endswith(language_of(path).suffixes)
        )
        return is_source and (_home(path) in homes or bool(_TEST_FOLDER.fullmatch(_home(path)[0].name)))

    return [path for path in paths if role_of(path) == "test" or is_beside_tests(path)]


def is_named_in(code: str, path: str) -> bool:
    """True if the code may import or read this file."""
    return re.search(rf"\b{re.escape(PurePosixPath(path).name.partition('.')[0])}\b", code) is not None


async def read(
    private_git: PrivateGitDir, before: str, after: str, known: Results, given: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Returns the new tests and their data, and the paths of those that cannot be kept. `given` files are not new."""
    added = {
        change.path: change.after.object_id
        for change in await private_git.changes(before, after)
        if change.after and not change.before and change.after.mode.startswith("100")
    }
    tests = holding_tests(added, known)
    data = [path for path in added if role_of(path) == "support" and path not in tests]
    sizes = await private_git.git.blob_sizes([added[path] for path in (*tests, *data)])
    files = dict[str, str]()
    for path in (*tests, *data):
        if tests and len(files) < MOST_FILES + len(given) and sizes[added[path]] <= LARGEST_FILE:
            with suppress(UnicodeDecodeError):
                files[path] = (await private_git.read(after, path) or b"").decode()
    left_out = [path for path in (*tests, *data) if tests and path not in files]
    # Without its data, a test would fail whatever the code does.
    left_out += [
        path for path in tests if any(PurePosixPath(p).name in files.get(path, "") for p in left_out)
    ]
    return {
        path: text for path, text in files.items() if path not in left_out and text != given.get(path)
    }, left_out


def _home(path: str) -> tuple[PurePosixPath, str]:
    return PurePosixPath(path).parent, PurePosixPath(path).suffix
