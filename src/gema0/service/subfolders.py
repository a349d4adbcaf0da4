"""Which folder of a repository the work starts in, and that folder's configuration."""

import posixpath
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath

from gema0.core import globs
from gema0.proof.languages import detection
from gema0.proof.languages.project import Project
from gema0.service.config import REPO_CONFIG, Layer

# Reads the configuration file at a path of the repository. None where there is no such file.
LayerReader = Callable[[str], Awaitable[Layer | None]]

# The root's commands are written for the root, so a subfolder does not inherit them.
_OF_ONE_FOLDER = ("checks", "setup", "teardown", "junit", "coverage", "must_pass", "hidden")
_PATHS = ("junit", "coverage", "hidden")
_PATH_LISTS = ("carry", "allow_test_changes", "allow_test_edits", "sensitive_paths")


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
    """The nearest folder that has a manifest and a check of its own, or else the root."""
    for candidate in project.upwards[:-1]:
        if detection.has_manifest(candidate) and await detection.detect(candidate):
            return candidate.folder
    return ""


def _overlaid(root: Layer, own: Layer, folder: str) -> Layer:
    def from_root(path: str) -> str:
        is_elsewhere = Path(path).is_absolute() or path.startswith("~")
        return path if is_elsewhere else posixpath.normpath(f"{folder}/{path.strip()}")

    def located(key: str, glob: str) -> str:
        names_a_file = key in ("junit", "coverage", "carry") and globs.is_plain_path(glob)
        return from_root(glob.lstrip("/")) if names_a_file else globs.below(folder, glob.strip())

    layer = {key: value for key, value in root.items() if key not in _OF_ONE_FOLDER}
    for key, value in own.items():
        if key in _PATHS:
            layer[key] = from_root(value) if key == "hidden" else located(key, value)
        elif key in _PATH_LISTS:
            layer[key] = [*_listed(layer.get(key, [])), *(located(key, glob) for glob in _listed(value))]
        elif key in ("invariants", "pass_env", "readable", "writable"):
            layer[key] = [*_listed(layer.get(key, [])), *_listed(value)]
        else:
            layer[key] = layer.get(key, {}) | value if isinstance(value, dict) else value
    return layer | {"workdir": folder}


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
