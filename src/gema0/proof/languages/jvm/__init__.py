"""Java and Kotlin, with Maven and Gradle."""

import os
import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project
from gema0.proof.languages.protocol import Language

if TYPE_CHECKING:
    from gema0.proof.runners.launch import Launch
    from gema0.workspace.process import ExecEnv

_MAVEN_CACHES = (
    "maven.build.cache",
    "develocity.cache.local",
    "develocity.cache.remote",
    "gradle.cache.local",
    "gradle.cache.remote",
)


class Jvm(Language):
    name = "jvm"
    path_dependency_files = ("pom.xml", "*.gradle", "*.gradle.kts")
    suffixes = (".java", ".kt")

    test_files = r"""[^/]*Tests?\.(java|kt)
        | src/\w*[tT]est/(java|kotlin)/(.*/)?(Test(?!Util|Helper)[A-Z]\w* | \w+(Spec|IT|TestCase))\.(java|kt)"""
    support_files = r"src/(\w+Test|testFixtures)/(java|kotlin|resources)/.*"
    config_files = r"\.mvn/(maven|jvm)\.config | junit-platform\.properties"
    metadata_files = r"pom\.xml | [^/]*\.gradle | gradle\.properties | [^/]*\.versions\.toml"
    project_files = r"pom\.xml | build\.gradle(\.kts)?"

    build_caches = {"build.gradle": ".gradle", "build.gradle.kts": ".gradle"}
    cached_result = r""">\ Task\ \S*:(?:\w*[tT]est)\ (?:FROM-CACHE|UP-TO-DATE)
        | \[INFO\]\ Skipping\ plugin\ execution\ \(cached\):\ (?:surefire:test|failsafe:integration-test)"""
    no_results_causes = {
        r"\b(mvnw?|gradlew?)\b": "it wrote no JUnit file in the usual folder. Set `junit` to where it does"
    }
    import_error = r"error:\ cannot\ find\ symbol | \]\ cannot\ find\ symbol | [uU]nresolved\ reference"
    fetched_by_checks = r"pom\.xml | .*\.gradle(\.kts)? | .*\.versions\.toml | gradle\.lockfile"

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        if "pom.xml" in project.files:
            command = f"{_wrapper(project, 'mvnw') or 'mvn'} --batch-mode test"
        elif project.matching(r"(build|settings)\.gradle(\.kts)?"):
            command = f"{_wrapper(project, 'gradlew') or 'gradle'} test"
        else:
            return None
        return await project.make_target() or Detected(command)

    def prepare(self, launch: "Launch") -> None:
        launch.append("GRADLE_OPTS", "-Dorg.gradle.caching=false")
        launch.append("MAVEN_OPTS", " ".join(f"-D{cache}.enabled=false" for cache in _MAVEN_CACHES))
        launch.command = re.sub(r"(?<=\s)--build-cache\b", "--no-build-cache", launch.command)

    def test_commands(self, path: str, recipe: str, exec_env: "ExecEnv") -> Iterable[str]:
        name = shlex.quote(PurePosixPath(path).stem)
        options = {
            "mvn": f"-Dtest={name} -Dsurefire.failIfNoSpecifiedTests=false",
            "gradle": f"--tests {name}",
        }
        lines = re.findall(r"(?m)^\s*(\S*(mvn|gradle)w? [^;&|\n]*)$", recipe)
        return [f"{line} {options[tool]}" for line, tool in lines[:1]]

    def tests_sharing_helpers(self, path: str, own: Collection[str], known: Collection[str]) -> None:
        """Returns None, since all the tests of a module share one process."""


def _wrapper(project: Project, name: str) -> str | None:
    for depth, folder in enumerate(project.upwards):
        if name in folder.files:
            return ("..\\" * depth if os.name == "nt" else "../" * depth or "./") + name
    return None
