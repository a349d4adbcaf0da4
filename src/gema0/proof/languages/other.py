"""What belongs to no language with a folder of its own: make, Bazel, and the usual commands of other toolchains."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project, table
from gema0.proof.languages.protocol import Language, TaskFile
from gema0.workspace.platform import PYTHON

if TYPE_CHECKING:
    from gema0.proof.runners.launch import Launch
    from gema0.workspace.process import ExecEnv

_SIMPLE = {
    r"[^/]+\.(sln|[cf]sproj)": Detected("dotnet test"),
    r"mix\.exs": Detected("mix test", setup="mix deps.get", manager="mix"),
    r"Package\.swift": Detected("swift test"),
    r"deno\.jsonc?": Detected("deno test --allow-all"),
    r"phpunit\.xml(\.dist)?": Detected("vendor/bin/phpunit", setup="composer install", manager="composer"),
    r"\.rspec": Detected("bundle exec rspec"),
}
_SCRIPT_RUNNERS = {"sh": "bash", "bats": "bats"}
_BAZEL = """#!/bin/sh
for word; do
  shift
  set -- "$@" "$word"
  case $seen$word in test | coverage) set -- "$@" --nocache_test_results; seen=1 ;; esac
done
exec {program} "$@"
"""
_RULE = re.compile(r"(?m)^([\w./ -]+?) *:(?!=)([^\n;]*);?(.*(?:\n(?:[ \t]+.*)?)*)")


def _targets(content: bytes) -> dict[str, str]:
    rules = _RULE.findall(content.decode(errors="replace").replace("\r", ""))
    known = {name for names, _, _ in rules for name in names.split()}
    return {
        name: "\n".join([*(f"make {each}" for each in needs.split() if each in known), body])
        for names, needs, body in rules
        for name in names.split()
    }


_CALL = r"(?:make|just|\$[({]MAKE[)}]) +(.*)"


class Other(Language):
    name = "other"
    path_dependency_files = (
        "Gemfile",
        "*.gemspec",
        "composer.json",
        "mix.exs",
        "pubspec.yaml",
        "Package.swift",
        "*.[cf]sproj",
    )
    suffixes = tuple(
        """.kts .scala .groovy .clj .c .cc .cpp .cxx .h .hpp .m .cs .fs .swift .rb .php .ex .exs .erl .dart .lua
        .pl .pm .r .R .jl .hs .ml .zig .sol .vue .svelte""".split()  # noqa: SIM905
    )

    test_files = r"""test_[^/]*\.(sh|c|cc|cpp|rb|lua) | (tests?|test-[^/]*)\.sh | [^/]*\.bats
        | [^/]*_(tests?|spec)\.(rb|sh|c|cc|cpp|exs|dart) | [^/]*Tests?\.(cs|php|swift|scala)"""
    config_files = r"""(GNUm|[Mm])akefile | [^/]*\.mk | [Jj]ustfile | Taskfile\.ya?ml | Rakefile | \.rspec
        | phpunit\.xml[^/]* | run[-_]?tests?\.\w+"""
    non_runtime_files = r"[^/]*(package|lock|config)[^/]*\.json"
    metadata_files = r"\.[^/]* | gema0\.toml | [^/]*[.-]lock(\.\w+)?"
    project_files = r"Gemfile | composer\.json | mix\.exs | Package\.swift | [^/]+\.(sln|[cf]sproj)"

    task_files = (
        TaskFile("Makefile", r"\bmake\b", _CALL, _targets, aliases=("GNUmakefile",)),
        TaskFile("justfile", r"\bjust\b", _CALL, _targets),
    )
    cached_result = r"//\S+\s+\(cached\)\ PASSED.*"
    no_results_causes = {
        r"\b(ava|tap|karma|rspec|phpunit|ctest|nextest|bats|(dotnet|mix|deno|swift) test)\b": (
            "Gema0 has no reader for its runner. Have it write JUnit XML, and set `junit` to that file"
        ),
    }
    fetched_by_checks = r"Gemfile.* | composer\..*"

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        usual = (found for marker, found in _SIMPLE.items() if project.matching(marker))
        return await project.make_target() or next(usual, None)

    async def detect_preview(self, project: Project) -> str | None:
        # Beside a package.json, the page is most likely a template that a bundler fills in.
        if "package.json" in project.files and table(
            await project.data("package.json"),
            "scripts",
        ).get("build"):
            return None
        for folder in ("", "public/", "site/", "www/"):
            if f"{folder}index.html" in project.files:
                directory = f" --directory {folder.rstrip('/')}" if folder else ""
                return f"{PYTHON} -m http.server $GEMA0_PORT --bind 127.0.0.1{directory}"
        return None

    def script_runner(self, path: str, recipe: str, exec_env: "ExecEnv") -> str | None:
        return _SCRIPT_RUNNERS.get(path.rpartition(".")[2])

    def prepare(self, launch: "Launch") -> None:
        launch.env["PANTS_TEST_FORCE"] = "true"
        launch.add_wrapper("bazel", _BAZEL)
        launch.add_wrapper("bazelisk", _BAZEL)
