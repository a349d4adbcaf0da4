"""The file system as one confined command sees it. Whatever no rule shows does not exist there."""

# A view is built for every command, from some 200 paths, so real paths are strings: pathlib is slow.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114, PTH115, PTH118, PTH119, PTH120

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from pathlib import Path

from gema0.workspace.sandbox import system, tool_settings, toolchains
from gema0.workspace.sandbox.named_paths import paths_in
from gema0.workspace.sandbox.rules import Mount, Sandbox


class Access(Enum):
    READ = auto()
    WRITE = auto()
    EMPTY = auto()  # Writable, and dropped when the command ends.
    CLOSED = auto()  # Empty and read-only.


# Bytes are the content of a file, and a string is the target of a link.
Rule = Access | Mount | bytes | str

_GEMA0 = Path(__file__).parents[2]
_TEMPORARY = ("/tmp", "/var/tmp")
_NEVER_SHOWN = ("/proc", "/dev")
# Sockets through which a confined process could start an unconfined one.
_WAYS_OUT = ("/run/user", "/run/dbus", "/run/systemd/private", "/run/docker.sock", "/run/podman")
# These variables name a folder of the whole account, so their paths are not shown.
_OF_AN_ACCOUNT = re.compile(
    r"HOME|XDG_\w+|TE?MP(DIR)?|(OLD)?PWD|GOPATH|PYTHONUSERBASE|PATH|SHELL|CLOUDSDK_CONFIG|AWS_\w+_FILE|GEMINI_CLI_HOME"
)
_SCRIPT = re.compile(r"\.(py|pyz|[cm]?[jt]s|sh|bash|rb|pl|jar)$")


class View:
    """The file system as one command sees it. No link in `tree`, where it works, is followed to the outside."""

    def __init__(self, sandbox: Sandbox, tree: Path, env: Mapping[str, str]) -> None:
        self.rules: dict[str, Rule] = {}
        self._sandbox, self._tree, self._env = sandbox, str(tree), env
        self._real: Callable[[Path | str], str] = cache(os.path.realpath)
        self._links: dict[str, str] = {}
        # The user's own temporary folder comes first.
        self.temporary = list(dict.fromkeys(map(self._real, (env.get("TMPDIR") or "/tmp", *_TEMPORARY))))
        self._home, self._checkouts = self._real(Path.home()), list(map(self._real, sandbox.checkouts))
        self._hidden = [self._real(path) for path in sandbox.hidden if self._stays_in_tree(path)]
        self._private = [self._home, *self._checkouts, *map(self._real, sandbox.emptied)]
        self._given = {
            self._real(p) for p in (*sandbox.readable, *sandbox.writable) if self._stays_in_tree(p)
        }

        settings = tool_settings.shown(env, sandbox.checkouts, mirror_logins=sandbox.mirror_logins)
        self._show(system.folders(network=sandbox.network), Access.READ)
        self._show(filter(self._may_be_implied, dict.fromkeys(self._implied(settings))), Access.READ)
        self._cover_private_folders()
        for file in settings:
            if not _is_within(self._real(file.path), self._given):
                self._show([file.path], os.fsencode(file.text))
        self._show(sandbox.readable, Access.READ)
        for mount in sandbox.mounts:
            self.rules[self._resolved(mount.path)] = mount
        self._show(sandbox.writable, Access.WRITE)
        self.rules |= {self._resolved(p): content for p, content in sandbox.files if self._stays_in_tree(p)}
        self._links |= {str(place): str(target) for place, target in sandbox.links}
        # A command's temporary folder is /tmp, so it looks there for what it was handed from the user's.
        handed = (
            path for path in self._given if os.path.dirname(path) == self.temporary[0] != self._real("/tmp")
        )
        self._links |= {os.path.join("/tmp", os.path.basename(path)): path for path in handed}
        self._hide()
        self._simplify()

    def shows(self, path: Path) -> bool:
        """True if the command finds at this path what the user does, as far as folders go."""
        return self.is_shown(self.rule_for(self._real(path)))

    def rule_for(self, path: str) -> Rule | None:
        """Returns the rule of a real path, or of the nearest folder above it that has one."""
        while path not in self.rules and path != (parent := os.path.dirname(path)):
            path = parent
        return self.rules.get(path)

    @staticmethod
    def is_shown(rule: Rule | None) -> bool:
        return rule in (Access.READ, Access.WRITE) or isinstance(rule, Mount)

    def _implied(self, settings: Iterable[tool_settings.SettingsFile]) -> Iterator[Path]:
        """Yields the paths that the user's variables, settings and commands lead to."""
        yield from (_GEMA0, *toolchains.of_managers(self._env))
        yield from toolchains.of_program(Path(sys.executable))
        for folder in map(Path, self._env.get("PATH", "").split(os.pathsep)):
            if folder.is_absolute() and not self._is_writable(folder):
                yield from toolchains.on_path(folder)
        for folder in self._sandbox.readable:
            if not self._is_writable(folder) and os.path.isfile(folder / "pyvenv.cfg"):
                yield from toolchains.of_environment(folder)
        values = [value for name, value in self._env.items() if not _OF_AN_ACCOUNT.fullmatch(name)]
        yield from paths_in(
            "\n".join([*values, *(line for file in settings for line in file.lines_with_paths)])
        )
        for path in paths_in("\n".join(self._sandbox.commands)):
            yield from self._named_by_a_command(path)

    def _named_by_a_command(self, path: Path) -> Iterator[Path]:
        """Yields what to show for a path in a command. In the home folder or a checkout, that is only a program."""
        if self._is_writable(path):
            return
        if os.path.isfile(path) and (os.access(path, os.X_OK) or _SCRIPT.search(path.name)):
            yield from toolchains.of_program(path)
        if not _is_within(self._real(path), self._private):
            is_temporary = _is_within(self._real(path), self.temporary)
            if is_temporary or os.path.exists(path):
                folder = next(filter(os.path.isdir, (path, *path.parents)))
                yield folder if self._real(folder) not in self.temporary and len(folder.parts) > 2 else path

    def _may_be_implied(self, path: Path) -> bool:
        if not os.path.exists(path) or self._is_writable(path):
            return False
        real = self._real(path)
        is_broad = real in ("/", *self._private, *self.temporary, os.path.dirname(self._home))
        if _is_within(real, self._checkouts) and not self._is_installed_or_named(Path(real)):
            return False
        return not (is_broad or _is_within(real, [*self._hidden, *_NEVER_SHOWN]))

    def _is_installed_or_named(self, path: Path) -> bool:
        """True if a path in a checkout is installed or named. The checkout's own code must run from the tree."""
        in_checkout = [each for each in (path, *path.parents) if _is_within(each, self._checkouts)]
        if any((each / name).exists() for each in in_checkout for name in ("pyvenv.cfg", "conda-meta")):
            return True
        is_named = str(path) in "\n".join([*self._env.values(), *self._sandbox.commands])
        return "node_modules" in path.parts or (is_named and (path.is_file() or path.name == "bin"))

    def _is_writable(self, path: Path) -> bool:
        """True if a command can change this path, which then must not decide what the next command sees."""
        return _is_within(path, (self._tree, *self._sandbox.writable))

    def _stays_in_tree(self, path: Path) -> bool:
        return not _is_within(path, [self._tree]) or _is_within(self._real(path), [self._real(self._tree)])

    def _cover_private_folders(self) -> None:
        self.rules |= dict.fromkeys(map(self._resolved, map(Path, _TEMPORARY)), Access.EMPTY)
        for path in (Path.home(), *self._sandbox.checkouts, *self._sandbox.emptied):
            real = self._resolved(path)
            is_closed = real in self._checkouts or (real == self._home and not self._sandbox.home_is_writable)
            # In a writable home folder, a tool makes its own. Inside a shown one, none can be mounted.
            can_be_made = not (self._sandbox.home_is_writable or self.is_shown(self.rule_for(real)))
            can_cover = can_be_made or real == self._home or os.path.exists(real)
            if real != "/" and can_cover and not _is_within(real, self._given):
                self.rules[real] = Access.CLOSED if is_closed else Access.EMPTY

    def _hide(self) -> None:
        logins = [self._real(Path.home() / name) for name in (".ssh", ".gnupg", ".gem/credentials")]
        private = (*logins, *map(self._real, _WAYS_OUT), *system.private_settings())
        unless_given = (path for path in private if path not in self._given)
        for path in (*self._hidden, *(path for path in unless_given if self.is_shown(self.rule_for(path)))):
            if os.path.exists(path):
                self.rules[path] = Access.EMPTY if os.path.isdir(path) else b""

    def _simplify(self) -> None:
        """Orders the rules for mounting, drops those that add nothing, and adds the links that lead to the rest."""
        rules, self.rules = self.rules, {}
        for path in sorted({*rules, *self._links}, key=lambda path: (path != "/", path.count("/"))):
            above = self.rule_for(os.path.dirname(path))
            if path not in rules:
                if not self.is_shown(above) or _lacks(above, path):
                    self.rules[path] = self._links[path]
            elif not (rules[path] is above and self.is_shown(above)):
                self.rules[path] = rules[path]

    def _show(self, paths: Iterable[Path], rule: Rule) -> None:
        for path in paths:
            if os.path.exists(path) and self._stays_in_tree(path):
                self.rules[self._resolved(path)] = rule

    def _resolved(self, path: Path) -> str:
        """Returns the real path. The links on the way are noted, since their folders may not be shown."""
        pending = [str(path)] if self._real(path) != str(path) else []
        while pending:
            folder, name = os.path.split(pending.pop())
            real_folder = self._real(folder)
            if folder != real_folder and os.path.dirname(folder) != folder:
                pending.append(folder)
            if (link := os.path.join(real_folder, name)) not in self._links and os.path.islink(link):
                self._links[link] = os.readlink(link)
                pending.append(os.path.join(real_folder, self._links[link]))
        return self._real(path)


def _is_within(path: Path | str, folders: Iterable[Path | str]) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") for folder in folders)


def _lacks(rule: Rule | None, path: str) -> bool:
    """True if a copy that stands in for a folder leaves out this path of it."""
    if not (isinstance(rule, Mount) and rule.store and rule.lower is None):
        return False
    return not os.path.lexists(rule.store / Path(path).relative_to(os.path.realpath(rule.path)))
