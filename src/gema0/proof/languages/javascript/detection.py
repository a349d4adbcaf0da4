"""Finds a JavaScript project's package manager, tests, linters and type checker."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from gema0.proof.languages.project import Detected, Project, table

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_LINT_SCRIPT = re.compile(
    r"lint|(check[:-])?types|type[:-]?check|tsc|(format|fmt|prettier)[:-]check|check[:-]format"
)
_CHANGES_FILES = re.compile(r"--(fix|write|watch|apply)\b| -w\b")
_WATCHES = re.compile(r"--watch\b")
# A tool with no script of its own: its package, its configuration file and its command.
_TOOLS = (
    ("eslint", r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?", "eslint ."),
    ("@biomejs/biome", r"biome\.jsonc?", "biome check ."),
    ("typescript", r"tsconfig\.json", "tsc --noEmit"),
)
_EXEC = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bunx"}
_MOST_MEMBERS, _MOST_TESTS = 100, 50
_TEST_FILE = r"(.*[.-](test|spec)|(.*/)?(tests?|__tests?__)/.*)\.[cm]?[jt]sx?"
_BUILT_PATH = re.compile(r"""["']((?:\.\.?/)+(?:dist|lib|build|out))["'/]""")


async def detect(project: Project) -> Detected | None:
    manifest = await project.data("package.json")
    scripts = {name: text for name, text in table(manifest, "scripts").items() if isinstance(text, str)}
    if not manifest:
        return None
    manager, install, top = await manager_of(project)
    members, declared = await _members(top), _dependencies(manifest)
    tests: str | None
    if "no test specified" not in scripts.get("test", "no test specified"):
        tests = "bun run test" if manager == "bun" else f"{manager} test"
    elif name := next(filter(scripts.__contains__, ("test:unit", "test:ci", "test:run")), None):
        tests = f"{manager} run {name}"
    elif top is project and any("test" in table(member, "scripts") for member in members.values()):
        tests = _in_each_member(manager, "test", top)
    else:
        tests = await _unscripted_tests(project, manager, declared)
    has_run = _reached(scripts, "test")
    linters = [
        f"{manager} run {name}"
        for name in filter(_LINT_SCRIPT.fullmatch, scripts)
        if scripts[name] not in has_run and not _CHANGES_FILES.search(_reached(scripts, name))
    ]
    for package, configuration, command in _TOOLS:
        is_scripted = re.search(rf"\b{command.split()[0]}\b", " ".join(scripts.values()))
        if package in declared and project.matching(configuration) and not is_scripted and not members:
            linters.append(f"{_EXEC[manager]} {command}")

    def from_top(command: str) -> str:
        up = posixpath.relpath(top.folder or ".", project.folder or ".")
        return command if top is project else f"(cd {up} && {command})"

    if not tests:
        # With no tests, only the build shows that the code holds together.
        if "build" in scripts and not _WATCHES.search(_reached(scripts, "build")):
            linters.append(f"{manager} run build")
    # The build is part of the check, because one that `setup` made would be stale after any edit.
    elif "build" not in has_run and _members_need_building(top, members):
        at_top = top is project and "build" in scripts
        build = f"{manager} run build" if at_top else from_top(_in_each_member(manager, "build", top))
        tests = f"{build} && {tests}"
    elif "build" not in has_run and "build" in scripts and await _tests_use_built_files(project):
        tests = f"{manager} run build && {tests}"
    return Detected(
        tests,
        linters=tuple(linters),
        setup=from_top(install) if declared or members else None,
        manager=manager,
        declared=frozenset(declared),
        build=f"{manager} run build" if "build" in scripts else None,
    )


async def detect_loose_tests(project: Project) -> Detected | None:
    tests = await _unscripted_tests(project, "npm", ())
    return Detected(tests) if tests else None


async def _unscripted_tests(project: Project, manager: str, declared: Collection[str]) -> str | None:
    """Returns the command for test files that no script runs, from the runner that they import."""
    for file in project.matching(_TEST_FILE)[:_MOST_TESTS]:
        imported = re.search(r"""["'](bun:test|node:test|vitest)["']""", await project.text(file))
        match imported and imported[1]:
            case "bun:test":
                return "bun test"
            case "node:test":
                return "node --test"
            case "vitest" if "vitest" in declared:
                return f"{_EXEC[manager]} vitest run"
    return None


async def manager_of(project: Project) -> tuple[str, str, Project]:
    """Returns the package manager, its command to install, and the folder in which that runs."""
    for top in project.upwards:
        manifest = await top.data("package.json")
        if top is not project and not _is_workspace(top, manifest):
            continue
        named = str(manifest.get("packageManager", "")).partition("@")[0]
        locked = [manager for lock, manager in _LOCKS.items() if lock in top.files]
        if named in _LOCKS.values() or locked or _is_workspace(top, manifest):
            usual = "pnpm" if "pnpm-workspace.yaml" in top.files else "npm"
            manager = named if named in _LOCKS.values() else next(iter(locked), usual)
            return manager, _install(manager, manager in locked, top), top
    return "npm", _install("npm", False, project), project


def _install(manager: str, is_locked: bool, top: Project) -> str:
    if manager == "npm":
        return "npm ci" if is_locked else "npm install --no-package-lock"
    strict = "--immutable" if manager == "yarn" and ".yarnrc.yml" in top.files else "--frozen-lockfile"
    return f"{manager} install {strict}" if is_locked else f"{manager} install"


def _is_workspace(project: Project, manifest: Mapping[str, Any]) -> bool:
    return "workspaces" in manifest or "pnpm-workspace.yaml" in project.files


def _in_each_member(manager: str, script: str, top: Project) -> str:
    if manager == "yarn" and ".yarnrc.yml" in top.files:
        return f"yarn workspaces foreach --all --topological run {script}"
    return {
        "npm": f"npm run {script} --workspaces --if-present",
        "pnpm": f"pnpm --recursive run {script}",
        "yarn": f"yarn workspaces run {script}",
        "bun": f'bun run --filter "*" {script}',
    }[manager]


async def _members(top: Project) -> dict[str, dict[str, Any]]:
    """Returns the manifests of a workspace's packages by their folder."""
    if not _is_workspace(top, await top.data("package.json")):
        return {}
    files = top.matching(r"(?!.*\b(fixtures?|node_modules)/)([^/]+/){1,3}package\.json")[:_MOST_MEMBERS]
    return {posixpath.dirname(file): await top.data(file) for file in files}


def _members_need_building(top: Project, members: Mapping[str, dict[str, Any]]) -> bool:
    """True if one package imports another, whose entry point is not committed."""
    imported = {name for member in members.values() for name in _dependencies(member)}
    for folder, member in members.items():
        entries = list(_paths([member.get("main"), member.get("exports")]))
        is_committed = any(posixpath.normpath(f"{folder}/{entry}") in top.files for entry in entries)
        is_built = entries and not is_committed and "build" in table(member, "scripts")
        if is_built and str(member.get("name")) in imported:
            return True
    return False


async def _tests_use_built_files(project: Project) -> bool:
    for file in project.matching(_TEST_FILE)[:_MOST_TESTS]:
        for path in _BUILT_PATH.findall(await project.text(file)):
            folder = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
            if not project.matching(rf"{re.escape(folder)}[./].*"):
                return True
    return False


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, str) and not value.endswith(".json"):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _paths(inner)


def _dependencies(manifest: Mapping[str, Any]) -> set[str]:
    return {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}


def _reached(scripts: Mapping[str, str], name: str) -> str:
    """Returns the text of a package script and of the scripts that it starts."""
    names = [name]
    for current in names:
        started = re.findall(
            r"\b(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)? ([\w:.-]+)", scripts.get(current, "")
        )
        around = (f"pre{current}", f"post{current}")
        names += [
            other for other in dict.fromkeys([*started, *around]) if other in scripts and other not in names
        ]
    return "\n".join(scripts.get(each, "") for each in names)
