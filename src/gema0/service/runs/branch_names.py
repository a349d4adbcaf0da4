"""The name of a run's branch, from the user's prefix or pattern. It always holds the run's id, so no two are alike."""

import re
import time
import unicodedata
from pathlib import PurePosixPath

from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.workspace.repository import Repository

_RUN = "{run}"
_USUAL = "gema0/"


async def pattern_for(repo: Repository, given: str, run_id: str, issue: str | None) -> str:
    """Returns the pattern with all but {run} filled in. Raises InputError unless git could make that branch."""
    pattern = given if _RUN in given else given + "-" * (given[-1:] not in "/-_") + _RUN
    if "{user}" in pattern:
        pattern = pattern.replace(
            "{user}", _slug(await repo.git("config", "user.name", ok=(0, 1))) or "gema0"
        )
    pattern = pattern.replace("{date}", time.strftime("%Y-%m-%d"))
    # With no issue, its separator goes too.
    number = issue and issue.rstrip("/").rpartition("/")[2]
    pattern = pattern.replace("{issue}", number) if number else re.sub(r"\{issue\}[-_/]?", "", pattern)
    name = pattern.replace(_RUN, run_id)
    if unknown := re.search(r"\{[^}]*\}", name):
        raise _refusal(given, f"{unknown[0]} means nothing. Use {{run}}, {{user}}, {{date}} or {{issue}}")
    if "/" in pattern.partition(_RUN)[2]:
        raise _refusal(given, "{run} has to be in the last part of the name")
    if given != _USUAL and (
        "\0" in name or await repo.git("check-ref-format", "--branch", name, ok=(0, 128)) != name
    ):
        raise _refusal(given, "the name of a branch cannot begin or end so. Use letters, digits, - and /")
    for folder in PurePosixPath(name).parents[:-1]:
        if await repo.find(f"refs/heads/{folder}"):
            raise _refusal(given, f"{folder} is a branch, so git allows none below it. Choose another prefix")
    return pattern


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain))


def _refusal(given: str, why: str) -> InputError:
    return InputError(f'branch = "{one_line(given)}": {why}.', field="branch")
