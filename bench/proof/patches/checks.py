"""Chooses a task's check: the tests that are near the maintainers' fix, and that the base has already."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import PurePosixPath

_TEST_MODULE = re.compile(
    r"(xarray/tests|tests|testing)/(.*/)?(unit)?test_\w+\.py|testing/python/[a-z]\w+\.py"
)
_SAMPLES = re.compile(r"/(roots|functional|regrtest_data|example_scripts)/")


def is_test_module(path: str) -> bool:
    return bool(_TEST_MODULE.fullmatch(path)) and not _SAMPLES.search(path)


def nearby_tests(on_base: Sequence[str], changed: Sequence[str]) -> list[str]:
    """The test modules that the fix touches, or else the one whose name is most like a changed source's."""
    modules = list(filter(is_test_module, on_base))
    if touched := [path for path in modules if path in changed]:
        return touched
    sources = [path for path in changed if path.endswith(".py") and not re.search(r"\btest(s|ing)/", path)]
    return [max(modules, key=lambda module: max(_likeness(module, source) for source in sources))]


def _likeness(module: str, source: str) -> float:
    def words(path: str) -> str:
        return "_".join(PurePosixPath(path).with_suffix("").parts[1:]).removesuffix("___init__")

    return SequenceMatcher(None, re.sub(r"(unit)?test_", "", words(module)), words(source)).ratio()
