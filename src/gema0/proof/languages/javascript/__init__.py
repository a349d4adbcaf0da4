"""JavaScript and TypeScript, with Jest, Vitest, Mocha, Playwright, Bun and `node --test`."""

import json
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gema0.proof.languages.project import Detected, Project
from gema0.proof.languages.protocol import Language, TaskFile

if TYPE_CHECKING:
    from gema0.proof.runners.launch import Launch
    from gema0.workspace.process import ExecEnv

_TEST_SETTINGS = ("scripts", "jest", "vitest", "mocha", "ava", "c8", "nyc", "eslintConfig", "config")
# Vitest has no option for its list of test files, so this writes a configuration and prints its path.
_VITEST_OF_ANY_FILE = (
    "$(c=$(mktemp -d)/all.mjs; echo 'export default {test: {include: [`**/*`]}}' >$c; echo $c)"
)
_CACHES_OFF = {
    "TURBO_FORCE": "true",
    # Turborepo would otherwise drop the variables through which Gema0 asks for reports.
    "TURBO_ENV_MODE": "loose",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "WIREIT_CACHE": "none",
    "RUSH_BUILD_CACHE_ENABLED": "0",
    "MOON_CACHE": "off",
}


def _package_scripts(content: bytes) -> dict[str, str]:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        scripts = json.loads(content)["scripts"]
        return {
            name: "\n".join(scripts.get(each, "") for each in (f"pre{name}", name, f"post{name}"))
            for name in scripts
        }
    return {}


class JavaScript(Language):
    name = "javascript"
    path_dependency_files = ("package.json", "pnpm-workspace.yaml", "tsconfig*.json", "deno.json*")
    suffixes = (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts")
    data_suffixes = (".json",)

    test_files = r"""(tests?|[^/]*_(tests?|spec))\.[cm]?[jt]s | [^/]*[.-](test|spec)\.[cm]?[jt]sx?
        | test-[^/]*\.[cm]?js"""
    support_files = (
        r"__(tests|mocks|snapshots|fixtures)__/.* | setupTests\.\w+ | (jest|vitest|test)[.-]setup\.\w+"
    )
    config_files = r"""(jest|vitest|playwright|karma|ava|eslint)\.(config|conf|workspace)\.[^/]*
        | \.(mocha|eslint|nyc|c8)rc[^/]* | \.eslintignore | \.npmrc | node_modules/.*"""
    shared_config_files = r"package\.json | vite\.config\.\w+"
    non_runtime_files = r"[^/]*\.min\.js"
    metadata_files = r"package\.json | [^/]*\.d\.ts | tsconfig[^/]*"
    project_files = r"package\.json | deno\.jsonc?"
    manifest_files = r"package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-lock\.yaml | (yarn|bun)\.lock"

    task_files = (
        TaskFile(
            "package.json",
            used_by=r"\b(npm|pnpm|yarn|bun|make)\b",
            call=r"(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all) +(.*)",
            tasks=_package_scripts,
            commands=lambda text: json.loads(text)["scripts"].values(),
        ),
    )
    cached_result = r"""\S*test\S*:\ cache\ hit,\ (?:replaying|suppressing)\ logs.*
        | >\ nx\ run\ \S*:test\S*\ +\[(?:local\ cache|remote\ cache|existing\ outputs\ match).*"""
    no_results_causes = {
        r"(?s)^(?=.*\b(jest|vitest|react-scripts)\b).*--outputFile": "its own --outputFile replaces Gema0's report",
        r"\bbun test\b": "Bun before 1.2, and one that is started by its path, write no report for Gema0",
        r"(?s)^(?=.*\b(jest|vitest|mocha|react-scripts|--test)\b).*NODE_OPTIONS=": (
            "it replaces NODE_OPTIONS, through which Gema0 asks for a report. Keep $NODE_OPTIONS in the new value"
        ),
    }
    import_error = r"Cannot\ find\ module"
    name_error = r"is\ not\ a\ (function|constructor) | undefined"
    interface_error = r"is\ not\ (a\ function|a\ constructor|defined) | does\ not\ provide\ an\ export"
    missing_package = r"""(?:Cannot\ find\ (?:module|package)\ ' | Failed\ to\ (?:resolve\ import|load\ url)\ "?)
        ((?:@[\w.-]+/)?\w[\w.-]*)"""
    importing_files = ("*.*js", "*.*ts", "*.jsx", "*.tsx")

    def test_commands(self, path: str, recipe: str, exec_env: "ExecEnv") -> Iterable[str]:
        file, anywhere = shlex.quote(path), shlex.quote(f"**/{path.rpartition('/')[2]}")
        # The second of each sets aside the project's own list of test files.
        options = {
            "vitest": [f"run {file}", f'run --root . --config "{_VITEST_OF_ANY_FILE}" --globals {file}'],
            "jest": [file, f"--roots . --testMatch {anywhere}"],
            "mocha": [file, f"--no-config --no-package {file}"],
        }
        programs = dict.fromkeys(re.findall(r"((?:[\w./-]*/)?\b(vitest|jest|mocha))(?![\w./-])", recipe))
        used = [f"{program} {each}" for program, runner in programs for each in options[runner]]
        return used or [f"node --test {file}"]

    def script_runner(self, path: str, recipe: str, exec_env: "ExecEnv") -> str | None:
        return "node" if path.endswith((".js", ".cjs", ".mjs")) else None

    def test_settings(self, path: str, content: bytes) -> object:
        with suppress(ValueError, AttributeError, RecursionError):
            if path.endswith(".json"):
                return list(map(json.loads(content.decode("utf-8-sig") or "{}").get, _TEST_SETTINGS))
        return content

    def with_old_test_settings(self, path: str, before: bytes, after: bytes) -> bytes | None:
        # The new code needs the new `type` and `exports`.
        with suppress(ValueError, AttributeError, TypeError, RecursionError):
            old, new = json.loads(before), json.loads(after)
            merged = {key: value for key, value in new.items() if key not in _TEST_SETTINGS}
            return json.dumps(
                merged | {key: old[key] for key in _TEST_SETTINGS if key in old}, indent=2
            ).encode()
        return None

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        from gema0.proof.languages.javascript import detection

        return await detection.detect(project)

    async def detect_loose_tests(self, project: Project, also: Collection[str]) -> Detected | None:
        from gema0.proof.languages.javascript import detection

        return await detection.detect_loose_tests(project)

    def scripts_behind(self, recipe: str, folder: Path) -> Iterable[str]:
        from gema0.proof.languages.javascript import workspaces

        return workspaces.test_scripts(recipe, folder)

    def prepare(self, launch: "Launch") -> None:
        launch.env |= _CACHES_OFF

    def why_cannot_start(self, output: str, tree: Path) -> str | None:
        return found[0] if (found := re.search(r"Missing script: .*", output)) else None

    def failure_statuses(self, recipe: str, failures: int) -> Collection[int]:
        return [failures] if "mocha" in recipe else ()

    def package_folder_caches(self, folder: Path) -> Sequence[str] | None:
        is_own = folder.name == "node_modules" and not folder.is_symlink()
        return (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro") if is_own else None

    def install_locations(self, prefixes: Sequence[Path], env: Mapping[str, str]) -> Iterable[Path]:
        return (prefix / ".package-lock.json" for prefix in prefixes)
