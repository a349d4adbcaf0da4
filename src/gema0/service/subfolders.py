"""Which folder of a repository the work starts in, and that folder's configuration."""

import posixpath
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path, PurePosixPath

from gema0.core import globs
from gema0.core.options import OPTIONS, Option, Value
from gema0.proof.languages import detection
from gema0.proof.languages.project import Project
from gema0.service.config import REPO_CONFIG, Layer

# Reads the configuration file at a path of the repository. None where there is no such file.
LayerReader = Callable[[str], Awaitable[Layer | None]]


def upwards(start: str) -> list[str]:
    """Returns the folder and those above it, short of the root."""
    return [folder.as_posix() for folder in (PurePosixPath(start), *PurePosixPath(start).parents)][:-1]


async def layer_for(start: str, read: LayerReader) -> Layer:
    """The root's configuration, overlaid with that of the nearest folder at or above `start` that has one."""
    root = await read(REPO_CONFIG) or {}
    for folder in upwards(start):
        if (own := await read(f"{folder}/{REPO_CONFIG}")) is not None:
            return _overlaid(root, own, folder)
    return root


async def with_manifest(project: Project) -> str:
    """The nearest folder that has a manifest and tests of its own, or else any check, or else the root."""
    untested = []
    for candidate in project.upwards if project.folder else ():
        may_count = detection.has_manifest(candidate) or not candidate.folder
        if may_count and (found := await detection.detect(candidate)):
            if found.tests:
                return candidate.folder
            untested += [candidate.folder] if found.checks else []
    return next(iter(untested), "")


def seen_from(folder: str, paths: Iterable[str]) -> tuple[str, ...]:
    """Returns the root's `readable` paths as a subfolder must name them."""
    up = "../" * len(PurePosixPath(folder).parts)
    return tuple(path if Path(path).is_absolute() or path.startswith("~") else up + path for path in paths)


def _overlaid(root: Layer, own: Layer, folder: str) -> Layer:
    def from_root(path: str) -> str:
        is_elsewhere = Path(path).is_absolute() or path.startswith("~")
        return path if is_elsewhere else posixpath.normpath(f"{folder}/{path.strip()}")

    def located(option: Option, path: str) -> str:
        if option.value is Value.FILES and globs.is_plain_path(path):
            return from_root(path.lstrip("/"))
        if option.value in (Value.GLOB, Value.FILES):
            return globs.below(folder, path.strip())
        return from_root(path) if option.value is Value.DIR else path

    layer = {
        key: value for key, value in root.items() if key not in OPTIONS or OPTIONS[key].scope != "per_folder"
    }
    if "readable" in layer:
        layer["readable"] = list(seen_from(folder, _listed(layer["readable"])))
    for key, value in own.items():
        if key == "auto_land":
            paths = _listed(value.get("paths", "/**"))
            layer[key] = value | {"paths": [globs.below(folder, each.strip()) for each in paths]}
        elif not (option := OPTIONS.get(key)):
            layer[key] = layer.get(key, {}) | value
        elif option.is_list:
            inherited = _listed(layer.get(key, [])) if option.scope == "add" else []
            layer[key] = [*inherited, *(located(option, each) for each in _listed(value))]
        else:
            layer[key] = located(option, value)
    return layer | {"workdir": folder}


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
