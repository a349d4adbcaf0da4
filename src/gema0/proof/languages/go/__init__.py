"""Go, with `go test`."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project
from gema0.proof.languages.protocol import Language, PackageTests
from gema0.proof.results import folder_of

if TYPE_CHECKING:
    from gema0.proof.runners.launch import Launch
    from gema0.workspace.process import ExecEnv


class Go(Language):
    name = "go"
    path_dependency_files = ("go.mod", "go.work")
    suffixes = (".go",)

    test_files = r"[^/]*_(tests?|spec)\.go"
    config_files = r"\.golangci\.\w+"
    metadata_files = r"go\.(mod|sum)"
    project_files = r"go\.mod"

    cached_result = r"ok\s+\S+\s+\(cached\).*"
    name_error = "undefined"
    downloads = {r"go\.(mod|sum)": "go mod download"}
    pinned_packages = {"go.mod": r"(?m)^(?:require |\s+)(?P<name>\S+) (?P<version>v\S+)\s*(?://.*)?$"}
    selects_functions = shows_hidden_names = True
    package_tests = PackageTests(
        "_test.go",
        re.compile(rb"(?ms)^(?=(?P<code>func .*?^})?)func (?P<name>Test\w*)\(\w+ \*testing\.T\)"),
        re.compile(r"(?m)^(?P<file>\S+\.go):\d+:\d+: (?P<message>.*)"),
    )

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        if "go.mod" not in project.files:
            return None
        vet = ("go vet ./...",) if "go vet" in await project.recipes() else ()
        lint = ("golangci-lint run",) if project.matching(r"\.golangci\.(ya?ml|toml|json)") else ()
        if shutil.which("golangci-lint"):
            return Detected("go test ./...", linters=vet + lint)
        return Detected("go test ./...", linters=vet, optional_linters=lint)

    def prepare(self, launch: "Launch") -> None:
        launch.env["GOFLAGS"] = f"-count=1 {launch.env.get('GOFLAGS') or _saved_go_flags(launch)}".strip()

    def test_commands(self, path: str, recipe: str, exec_env: "ExecEnv") -> Iterable[str]:
        tags = "".join(re.findall(r" -tags[= ][\w,]+", recipe)[:1])
        return [f"cd {shlex.quote(str(PurePosixPath(path).parent))} && go test{tags} ."]

    def tests_sharing_helpers(self, path: str, own: Collection[str], known: Collection[str]) -> Iterable[str]:
        return (test for test in known if folder_of(test) == folder_of(path))


def _saved_go_flags(launch: "Launch") -> str:
    """Returns the flags that `go env -w` stored, which the variable would replace."""
    folders = [os.environ.get("XDG_CONFIG_HOME") or "~/.config", "~/Library/Application Support"]
    folders += filter(None, [os.environ.get("APPDATA")])
    named = launch.env.get("GOENV")
    for file in [Path(named)] if named else (Path(folder, "go", "env") for folder in folders):
        with suppress(OSError, ValueError):
            return "".join(re.findall(r"(?m)^GOFLAGS=(.*)", file.expanduser().read_text())[-1:])
    return ""
