"""Finds the files that a claim's PATH names."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gema0.core.text import did_you_mean, one_line
from gema0.proof.steps.claims.protocol import Trial

_MOST_COMPARED = 5000  # Paths among which a misspelt one is looked for.


@dataclass(frozen=True)
class Named:
    label: str  # The path from the repository's root.
    files: frozenset[str]  # Of the base and of the head.


async def named_by(trial: Trial) -> Named | str:
    """Returns what the subject names, or else why it names nothing, with the remedy."""
    git, workdir = trial.delta.private_git, trial.checker.policy.workdir
    files = {*await git.files(trial.delta.base), *await git.files(trial.delta.head)}
    subject = trial.subject
    for root in (git.repo.root, trial.checker.work.path):
        subject = re.sub(rf"(?<![^\s,'\"]){re.escape(str(root))}(/|$)", "/", subject)
    return find(subject, files, workdir)


def find(subject: str, files: Collection[str], workdir: str) -> Named | str:
    """A path is tried from `workdir`, and then from the root. Several may be separated by commas or spaces."""
    if whole := _one(subject, files, workdir):
        return whole
    words = [word for word in re.split(r"[,\s]+", subject) if word not in ("", "and")] or [subject]
    found = [named for word in words if (named := _one(word, files, workdir))]
    if len(found) == len(words):
        return Named(", ".join(each.label for each in found), frozenset().union(*(e.files for e in found)))
    wrong = next(word for word in words if not _one(word, files, workdir)) if found else subject
    paths = sorted({*files, *(posixpath.dirname(file) for file in files)} - {""})
    same_name = [path for path in paths if path.endswith(f"/{_cleaned(wrong)}")]
    near = f' Did you mean "{same_name[0]}"?' if same_name else did_you_mean(wrong, paths[:_MOST_COMPARED])
    start = f"{workdir} or from the repository's root" if workdir else "the repository's root"
    return f'no file or folder "{one_line(wrong)}" is committed.{near or f" Give its path from {start}"}'


def _one(word: str, files: Collection[str], workdir: str) -> Named | None:
    # As in `app.py::parse` and `app.py:12`, which stand for their file.
    for typed in dict.fromkeys(
        [word, _cleaned(word), re.sub(r"(::.*|:\d[\d:-]*|\.\.\.)$", "", _cleaned(word))]
    ):
        for start in [""] if typed.startswith("/") else dict.fromkeys([workdir, ""]):
            path = posixpath.normpath(posixpath.join(start, typed.lstrip("/")))
            inside = [file for file in files if path in (".", file) or file.startswith(f"{path}/")]
            if not inside and "*" in path:
                patterns = (path, path.replace("**/", ""))
                inside = [file for file in files if any(fnmatchcase(file, each) for each in patterns)]
            if inside and typed:
                return Named("the repository" if path == "." else path, frozenset(inside))
    return None


def _cleaned(word: str) -> str:
    return word.strip().strip("\"'`").replace("\\", "/")
