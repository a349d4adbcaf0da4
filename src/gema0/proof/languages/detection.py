"""Works out from a project's files how it is set up and checked, for a person who has not said."""

import posixpath
from collections.abc import Collection

from gema0.proof.languages import LANGUAGES, file_pattern
from gema0.proof.languages.project import Detected, Project
from gema0.workspace.private_git import PrivateGitDir


async def project_at(private_git: PrivateGitDir, commit: str, folder: str = "") -> Project:
    return Project(await private_git.files(commit), lambda path: private_git.read(commit, path), folder)


def has_manifest(project: Project) -> bool:
    pattern = file_pattern(*(language.project_files for language in LANGUAGES))
    return any(pattern.search(posixpath.join(project.folder, file)) for file in project.matching("[^/]+"))


async def detect(project: Project, *, also: Collection[str] = ()) -> Detected | None:
    """Returns the first detection that has tests, or else the one with the most checks.

    `also` names more modules that the set-up must install.
    """
    untested = []
    for attempt in [each.detect for each in LANGUAGES] + [each.detect_loose_tests for each in LANGUAGES]:
        if (found := await attempt(project, also)) and found.tests:
            return found
        untested += [found] if found else []
    return max(untested, key=lambda each: len(each.checks), default=None)


async def preview(project: Project) -> str | None:
    """Returns the first language's command that starts the project's web application."""
    for language in LANGUAGES:
        if command := await language.detect_preview(project):
            return command
    return None
