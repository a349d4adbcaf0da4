"""Lets toolchains write to their usual cache folders in the sandbox, while the user's own stay untouched.

Each folder is an overlay: it shows the user's packages, and what a tree adds goes to a layer of that tree's own.
Where bubblewrap or the kernel has no overlays, a private copy is mounted instead.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.workspace import browsers, platform
from gema0.workspace.files import text_or_empty, user_path
from gema0.workspace.sandbox import Mount, overlays_work

# Tools make these at their first start, for locks, logs and headers.
_OF_TOOLS = "~/.rustup ~/.npm ~/.node-gyp ~/.yarn ~/.dotnet ~/.config/go ~/.local/state/pnpm ~/.local/share/virtualenv"


@dataclass(frozen=True)
class _Cache:
    name: str
    folder: Path
    # Matches the name of a file in a project that uses it.
    used_by: str
    # The tool's own folder around it, which also holds logins and the addresses of its daemons.
    root: Path | None = None


def _users_caches() -> list[_Cache]:
    def folder(variable: str, default: str | Path) -> Path:
        return user_path(os.environ.get(variable, "").split(os.pathsep)[0] or str(default))

    def parts(name: str, root: Path, names: str, used_by: str) -> list[_Cache]:
        return [_Cache(f"{name}-{part}", root / part, used_by, root) for part in names.split()]

    home, data, go = Path.home(), folder("XDG_DATA_HOME", "~/.local/share"), folder("GOPATH", "~/go") / "pkg"
    gradle = r"(build|settings)\.gradle(\.kts)?"
    jvm = rf"pom\.xml|{gradle}|build\.sbt|deps\.edn|project\.clj"
    pnpm_home, pnpm = folder("PNPM_HOME", data / "pnpm"), r"pnpm-(lock|workspace)\.yaml"
    return [
        *parts("cargo", folder("CARGO_HOME", "~/.cargo"), "registry git", r"Cargo\.toml"),
        _Cache("go-modules", folder("GOMODCACHE", go / "mod"), r"go\.mod"),
        _Cache("go-checksums", go / "sumdb", r"go\.mod"),
        *parts("maven", home / ".m2", "repository wrapper", jvm),
        *parts("gradle", folder("GRADLE_USER_HOME", "~/.gradle"), "caches wrapper jdks", gradle),
        *parts("ivy", home / ".ivy2", "cache local", r"build\.sbt|ivy\.xml"),
        *parts("sbt", home / ".sbt", "boot launchers preloaded", r"build\.sbt"),
        # pnpm installs the release that a project asks for into its home.
        _Cache("pnpm-home", pnpm_home, pnpm),
        _Cache("pnpm", _pnpm_store(pnpm_home), pnpm),
        _Cache("yarn", home / ".yarn" / "berry", r"\.yarnrc\.yml"),
        _Cache("bun", folder("BUN_INSTALL", "~/.bun") / "install" / "cache", r"bun\.lockb?"),
        _Cache("uv-pythons", folder("UV_PYTHON_INSTALL_DIR", data / "uv" / "python"), r"uv\.lock"),
        *parts("nuget", home / ".nuget", "packages", r".*\.[cf]sproj"),
        *parts("bundler", home / ".bundle", "cache", r"Gemfile"),
        *parts("hex", home / ".hex", "packages", r"mix\.exs"),
        *parts("mix", home / ".mix", "archives elixir", r"mix\.exs"),
        *parts("pub", home / ".pub-cache", "hosted hosted-hashes git", r"pubspec\.yaml"),
    ]


def _pnpm_store(pnpm_home: Path) -> Path:
    settings = "".join(f"\n{name}={os.environ[name]}" for name in os.environ if "STORE" in name.upper())
    for file in (Path.home() / ".config" / "pnpm" / "rc", Path.home() / ".npmrc"):
        settings += "\n" + text_or_empty(file)
    chosen = re.search(r"(?im)^(?:p?npm_config_)?store[-_]dir *= *(.+)", settings)
    return Path(chosen[1].strip()).expanduser() if chosen else pnpm_home / "store"


def used_by(files: Collection[str]) -> list[str]:
    """Returns the names of the caches that a project with these files uses."""
    names = {file.rpartition("/")[2] for file in files}
    return [c.name for c in _users_caches() if any(map(re.compile(c.used_by).fullmatch, names))]


def users_folders() -> list[Path]:
    caches = dict.fromkeys(cache.root or cache.folder for cache in _users_caches())
    return [platform.user_cache(), Path.home() / ".npm", *caches]


def tool_folders() -> list[Path]:
    """The tools' folders, which a command may fill whether the user has them yet or not.

    Of one that exists only the caches are shown: Gradle would find the user's idle daemon in its own.
    """
    roots = [cache.root for cache in _users_caches() if cache.root]
    usual = (
        *(cache.folder for cache in _users_caches() if not cache.root),
        *map(user_path, _OF_TOOLS.split()),
    )
    return list(dict.fromkeys([*roots, *(folder for folder in usual if not folder.is_dir())]))


@dataclass(frozen=True)
class PackageCaches:
    layers: Path  # The folder of one tree's overlay layers.
    shared: Path  # The cache folder of all agents, or of all checks.

    @property
    def _copies(self) -> Path:
        """The folder for copies of caches. It is outside the shared one, where sandboxed code could plant a link."""
        return self.shared.with_name(f"{self.shared.name}-packages")

    def prepare(self, files: Collection[str]) -> None:
        names = used_by(files)
        used = [cache for cache in _users_caches() if cache.name in names]
        self.layers.mkdir(parents=True, exist_ok=True)
        if has_overlays := overlays_work(self.layers, to_keep=bool(used)):
            (self.layers / "overlays").touch()
        for cache in used:
            with suppress(OSError):  # A folder that cannot be made is one that the user cannot write either.
                cache.folder.mkdir(parents=True, exist_ok=True)
                for part in ("upper", "work") if has_overlays else ():
                    (self.layers / cache.name / part).mkdir(parents=True, exist_ok=True)
                if not has_overlays:
                    _copy_missing(cache.folder, self._copies / cache.name)
                    (self.layers / cache.name).mkdir(exist_ok=True)

    @property
    def has_overlays(self) -> bool:
        return (self.layers / "overlays").exists()

    def mounts(self) -> Iterator[Mount]:
        has_overlays, real_layers = self.has_overlays, self.layers.resolve()
        for cache in _users_caches():
            layer, folder = self.layers / cache.name, cache.folder
            if not folder.is_dir() or real_layers.is_relative_to(folder.resolve()):
                continue
            # Unmounting a kept layer syncs the disk, so a toolchain that the project lacks gets none.
            if has_overlays:
                yield Mount(folder, lower=folder, store=layer if layer.exists() else None, cache=self.shared)
            elif layer.exists():
                yield Mount(folder, lower=None, store=self._copies / cache.name, cache=self.shared)
            else:
                yield Mount(folder, lower=None, store=folder, is_read_only=True)
        # No package manager installs these, so they would be missing from Gema0's own XDG_CACHE_HOME.
        for name in ("ms-playwright", "Cypress", "node"):
            if (folder := platform.user_cache() / name).is_dir() and not (self.shared / name).is_symlink():
                yield from self._showing(folder, self.shared / name, has_overlays)
        for folder in filter(Path.is_dir, browsers.download_folders()):
            yield from self._showing(folder, folder, has_overlays)

    def _showing(self, folder: Path, path: Path, has_overlays: bool) -> Iterator[Mount]:
        """Shows a folder of downloaded programs at `path`, where its tool can still add another."""
        if has_overlays:
            yield Mount(path, lower=folder, store=None, cache=self.shared)
        elif folder.name != "node":  # Corepack writes beside its downloads.
            for each in folder.iterdir():
                if (
                    each.is_dir()
                    and not each.name.startswith((".", "_"))
                    and not (path / each.name).is_symlink()
                ):
                    yield Mount(path / each.name, lower=None, store=each, is_read_only=True)

    def variables(self) -> dict[str, str]:
        variables = {"XDG_CACHE_HOME": str(self.shared), "npm_config_cache": str(self.shared / "npm")}
        if (self.layers / "pnpm").exists():
            # pnpm would see that it cannot hard-link from its store, and start a new one in the tree.
            store = next(str(cache.folder) for cache in _users_caches() if cache.name == "pnpm")
            variables |= {"npm_config_store_dir": store, "pnpm_config_store_dir": store}
        return variables


def _copy_missing(source: Path, target: Path) -> None:
    """Copies the files that the target lacks. Sandboxed code writes there too, so no link is followed."""
    if target.is_symlink():
        return
    if platform.IS_MACOS and target.parent.is_dir() and not target.exists():  # A clone takes no room.
        subprocess.run(["cp", *platform.CLONE_OPTIONS, source, target], capture_output=True)
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        copy = target / entry.name
        with suppress(OSError):
            if entry.is_dir() and not entry.is_symlink():
                _copy_missing(entry, copy)
            elif not os.path.lexists(copy) or entry.lstat().st_mtime > copy.lstat().st_mtime:
                draft = copy.with_name(f".{os.urandom(6).hex()}")
                shutil.copy2(entry, draft, follow_symlinks=False)
                draft.replace(copy)
