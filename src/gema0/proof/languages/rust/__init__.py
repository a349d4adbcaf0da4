"""Rust, with `cargo test`."""

import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project
from gema0.proof.languages.protocol import Language

if TYPE_CHECKING:
    from gema0.workspace.process import ExecEnv


class Rust(Language):
    name = "rust"
    path_dependency_files = ("Cargo.toml",)
    suffixes = (".rs",)

    test_files = r"(tests?|[^/]*_(tests?|spec))\.rs"
    config_files = r"\.cargo/config(\.toml)?"
    metadata_files = project_files = r"Cargo\.toml"

    build_caches = {"Cargo.toml": "target"}
    downloads = {r"Cargo\.(toml|lock)": "cargo fetch"}
    pinned_packages = {"Cargo.lock": r'name = "(?P<name>.+)"\s+version = "(?P<version>.+)"\s+source'}
    selects_functions = has_inline_tests = True

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        if "Cargo.toml" not in project.files:
            return None
        manifest, recipes = await project.text("Cargo.toml"), await project.recipes()
        # With a package at its top, a workspace would test that one alone.
        scope = " --workspace" if "[workspace]" in manifest and "[package]" in manifest else ""
        linters = []
        if project.matching(r"\.?clippy\.toml") or "lints.clippy" in manifest or "cargo clippy" in recipes:
            linters.append(f"cargo clippy{scope}")
        if project.matching(r"\.?rustfmt\.toml") or "cargo fmt" in recipes:
            linters.append("cargo fmt --all --check")
        return Detected(f"cargo test{scope}", linters=tuple(linters))

    def test_commands(self, path: str, recipe: str, exec_env: "ExecEnv") -> Iterable[str]:
        file = PurePosixPath(path)
        return [f"cd {shlex.quote(str(file.parent))} && cargo test --test {shlex.quote(file.stem)}"]

    def tests_sharing_helpers(self, path: str, own: Collection[str], known: Collection[str]) -> Iterable[str]:
        return own
