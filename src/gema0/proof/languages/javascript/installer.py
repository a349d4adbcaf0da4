"""Node packages. They are installed in the proof's tree, whose node_modules is a copy."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from semantic_version import NpmSpec, Version

from gema0.core.findings import Finding
from gema0.proof.languages.installer import Checks, ManifestEdit, Unmet, in_use, install

_INSTALLERS = {
    "pnpm-lock.yaml": "pnpm install --no-frozen-lockfile --config.confirm-modules-purge=false",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm install --no-audit --no-fund",
}
_GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_INSTALLS_ITSELF = re.compile(r"\b(npm|pnpm|yarn|bun) (ci|i|install)\b")


class NodeInstaller:
    is_per_folder = True

    async def provide(self, checks: Checks, edits: Sequence[ManifestEdit]) -> list[Finding]:
        work = checks.work
        # With the network closed, a check can install only what is in the cache.
        commands = (*(work.policy.checks if checks.has_network else ()), work.policy.setup or "")
        unmet = list(_unmet(work.path, edits))
        if any(map(_INSTALLS_ITSELF.search, commands)) or not unmet:
            return [] if unmet else _in_use(work.path, edits)
        await checks.mark_changed()
        causes = []
        for folder, command in dict(_installer(work.path, each.path) for each in unmet).items():
            place = json.dumps(f"./{folder.relative_to(work.path).as_posix()}", ensure_ascii=False)
            if re.fullmatch(r'"[\w./@ -]+"', place):
                causes.append(await install(work, work.installer_env, f"cd {place} && {command}"))
        work.tree.keep(path for path in await work.tree.untracked() if path.endswith("node_modules"))
        cause = next(filter(None, causes), "The package manager did not install it.")
        left = [each.finding(cause) for each in _unmet(work.path, edits)]
        return (
            left
            or [each.note() for each in unmet if each.path.endswith("package.json")]
            or _in_use(work.path, edits)
        )

    def declared(self, path: str, content: bytes) -> set[str]:
        package = _json(content) if path.endswith("package.json") else {}
        with suppress(TypeError):
            return {name for group in _GROUPS for name in package.get(group, {})}
        return set()

    async def modules(
        self, checks: Checks, packages: Collection[str], files: Collection[str]
    ) -> Mapping[str, list[str]]:
        return {name: [name] for name in packages}


INSTALLER = NodeInstaller()


def _installer(tree: Path, manifest: str) -> tuple[Path, str]:
    """Returns the nearest folder with a lock file, which is a workspace's root, and its install command."""
    folders = [tree / folder for folder in Path(manifest).parents]
    locked = ((f, command) for f in folders for lock, command in _INSTALLERS.items() if (f / lock).exists())
    return next(locked, (folders[0], _INSTALLERS["package-lock.json"]))


def _in_use(tree: Path, edits: Sequence[ManifestEdit]) -> list[Finding]:
    direct = [edit for edit in edits if edit.path.endswith("package.json") and _changed(edit)]
    return in_use(
        (edit.path, f"{name} {version}")
        for edit in direct or edits
        for name in _changed(edit)
        if (version := _installed(_places(tree, edit), name))
    )


def _changed(edit: ManifestEdit) -> dict[str, tuple[str, bool]]:
    return dict(_requested(edit.path, edit.after).items() - _requested(edit.path, edit.before).items())


def _places(tree: Path, edit: ManifestEdit) -> list[Path]:
    return [tree / folder / "node_modules" for folder in Path(edit.path).parents]


def _installed(places: list[Path], name: str) -> str | None:
    manifests = (place / name / "package.json" for place in places)
    return next((_json(m.read_bytes()).get("version") for m in manifests if m.is_file()), None)


def _unmet(tree: Path, edits: Sequence[ManifestEdit]) -> Iterator[Unmet]:
    for edit in edits:
        places = _places(tree, edit)
        for name, (versions, is_needed) in _changed(edit).items():
            installed = _installed(places, name)
            # With no node_modules above it, the checks do not use this package's dependencies.
            is_missing = not installed and is_needed and any(map(Path.is_dir, places))
            # Links, tags and URLs name no version.
            with suppress(ValueError, TypeError):
                allowed = NpmSpec(versions)
                if is_missing or (installed and Version(installed) not in allowed):
                    yield Unmet(edit.path, f"{name}@{versions}", installed)


def _requested(path: str, content: bytes) -> dict[str, tuple[str, bool]]:
    """Returns each package's range of versions, and whether the package has to be installed."""
    name = path.rpartition("/")[2]
    with suppress(AttributeError, KeyError, TypeError):
        if name == "package.json":
            groups = (_json(content).get(group, {}) for group in ("dependencies", "devDependencies"))
            return {package: (str(versions), True) for group in groups for package, versions in group.items()}
        if name in ("package-lock.json", "npm-shrinkwrap.json"):
            return {
                place.removeprefix("node_modules/"): (str(about["version"]), False)
                for place, about in _json(content)["packages"].items()
                if place.startswith("node_modules/") and "version" in about
            }
    text = content.decode(errors="replace") if name in ("pnpm-lock.yaml", "yarn.lock") else ""
    locked = re.findall(r"(?m)^ +'?([@\w./-]+)'?:\r?\n +specifier: .*\n +version: (\d[\w.+-]*)", text)
    locked += re.findall(r'(?m)^"?(@?[\w./-]+)@.*:\r?\n  version:? "?(\d[\w.+-]*)', text)
    by_package: dict[str, list[str]] = {}
    for package, version in locked:
        by_package.setdefault(package, []).append(version)
    return {package: (" || ".join(versions), False) for package, versions in by_package.items()}


def _json(content: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(content), dict):
            return found
    return {}
