"""The settings of package managers and of git, as the sandbox shows them: with mirrors, and without logins.

An installer also gets the logins of the mirrors that those settings name, and never a token for publishing.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.workspace import environment
from gema0.workspace.credentials import URL_LOGIN, without_url_logins
from gema0.workspace.files import user_path

# A variable in front stands for its value, or else for the usual place that follows.
_SETTINGS = """~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml ~/.pip/pip.conf ~/.condarc ~/.mambarc ~/.gemrc
~/.bundle/config ~/.m2/settings.xml ~/.m2/toolchains.xml ~/.sbt/repositories ~/.nuget/NuGet/NuGet.Config
~/.tool-versions ~/.python-version ~/.nvmrc ~/.node-version ~/.ruby-version ~/.asdfrc ~/Library/Preferences/pnpm/rc
$CONFIG/pip/pip.conf $CONFIG/uv/uv.toml $CONFIG/uv/.python-version $CONFIG/pypoetry/config.toml $CONFIG/pdm/config.toml
$CONFIG/pnpm/rc $CONFIG/pnpm/config.yaml $CONFIG/go/env $CONFIG/mise/config.toml $CONFIG/composer/config.json
$CARGO/config $CARGO/config.toml $GRADLE/gradle.properties $GRADLE/init.gradle $GRADLE/init.gradle.kts"""
_LOGINS = "~/.netrc $CARGO/credentials.toml $CONFIG/pypoetry/auth.toml"
_GIT = "~/.gitconfig $CONFIG/git/config"
_FOLDERS = {
    "$CONFIG": ("XDG_CONFIG_HOME", "~/.config"),
    "$CARGO": ("CARGO_HOME", "~/.cargo"),
    "$GRADLE": ("GRADLE_USER_HOME", "~/.gradle"),
}
_NAMES_A_FILE = re.compile(r"(?i)P?NPM_CONFIG_(USER|GLOBAL)CONFIG|(PIP|UV)_CONFIG_FILE|CONDARC|GOENV")
_OF_A_PROJECT = (".npmrc", ".yarnrc.yml", "pyproject.toml", "uv.toml", "requirements.txt", "Pipfile")
_LARGEST = 256 * 1024

_SECRET = (
    r"(?:token|pass(?!ive)|pwd|[._]pat\b|secret|credential|_auth|authident|key(?![\w.-]*(?:file|store)\b))"
)
_SECRET_LINE = re.compile(rf"""(?im)^[^\n=#<]*?{_SECRET}[^\n=:]*[=: ][ \t]*([^\s{{(\[].*)\n?""")
# A host's login is under its name, with two underscores for each dot.
_SECRET_IN_BUNDLER = re.compile(r"(?m)^BUNDLE_(?!(?:MIRROR|BUILD|LOCAL)__)\w*__\S*: *(\S.*)\n?")
_TOKEN_IN_CHANNEL = re.compile(r"(?<=\w)/t/[\w-]+(?=/)")
_PLAIN_PROPERTY = re.compile(
    r"(?i)(org\.gradle|systemProp|kotlin|android)\.|[^=:]*[=:] *(\w+://|true\b|false\b|[\d.]{1,8}\s*$)"
)
_SECRET_ELEMENT = re.compile(r"(?is)<(server|packageSourceCredentials|apikeys)>.*?</\1>")
_SECRET_PROPERTY = re.compile(rf"(?i)<([\w.-]*{_SECRET}[\w.-]*)>([^<]+)</\1>")
_FOR_PUBLISHING = re.compile(r"(?i)sign|gpg|publish|deploy|ossrh|sonatype|central|pypi-token")
_OF_A_PROXY = re.compile(r"(?i)^[^=:]*(?<!go)proxy")
_NAMES_A_MIRROR = re.compile(r"(?im)^.*(?:registry|index|mirror|goproxy|url\b|channel|source).*$")
_NAMES_A_PATH = re.compile(
    r"(?im)^(?!\s*[#;]).*(?:\bca[-_]?(?:file|info|bundle)|sslcainfo|cafilepath|(?<!client.)\bcert\b|ssl_verify|truststore"
    r"|find-links|file://|local-?re(?:gistry|pository)|jdkhome|java\.home).*$"
)
_HOST = re.compile(r"\w://(?:[^/@\s]*@)?([\w.-]+)")
_PLAIN_GIT_LINE = re.compile(
    r"(?i)\s*(\[[^]]*\]\s*$|(name|email|defaultbranch|autocrlf|eol|directory|insteadof|sslcainfo|proxy)\s*=)"
)


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str

    @property
    def lines_with_paths(self) -> list[str]:
        """Returns the lines that name a certificate, a local mirror or a toolchain. Another path may be a key's."""
        return _NAMES_A_PATH.findall(self.text)


def shown(env: Mapping[str, str], checkouts: Iterable[Path], *, mirror_logins: bool) -> list[SettingsFile]:
    """Each file that exists, with the text that the sandbox gives it."""
    scripts = sorted(_located("$GRADLE/init.d", env)[0].glob("*.gradle*"))
    settings = list(_read([*_located(_SETTINGS, env), *_named(env), *scripts]))
    hosts = set[str]()
    if mirror_logins:
        own = _read(checkout / name for checkout in checkouts for name in _OF_A_PROJECT)
        lines = [line for file in (*settings, *own) for line in _NAMES_A_MIRROR.findall(file.text)]
        hosts = set(_HOST.findall("\n".join([*lines, *environment.package_sources(env)])))
        settings += _read(_located(_LOGINS, env))
    files = [SettingsFile(file.path, _without_logins(file, hosts)) for file in settings]
    return files + [
        SettingsFile(file.path, _plain_git(file.text, file.path.parent))
        for file in _read(_located(_GIT, env))
    ]


def logins(env: Mapping[str, str]) -> set[str]:
    """The passwords and tokens in those files, which an installer may print."""
    found = set[str]()
    for file in _read([*_located(f"{_SETTINGS} {_LOGINS}", env), *_named(env)]):
        found |= {login.rpartition(":")[2] for login in URL_LOGIN.findall(file.text)}
        found |= {value for _, value in _SECRET_PROPERTY.findall(file.text)}
        lines = (
            line
            for line in _SECRET_LINE.finditer(file.text)
            if not re.search(r"(?i)(alias|id|file)\W*=", line[0])
        )
        found |= {line[1].strip(" \r\"',") for line in lines}
        found |= {part[3:] for part in _TOKEN_IN_CHANNEL.findall(file.text)}
        found |= set(re.findall(r"\bpassword\s+(\S+)", file.text))
    return found


def _without_logins(file: SettingsFile, mirrors: set[str]) -> str:
    text = file.text
    if file.path.name == ".netrc":
        entries = re.split(r"(?=\b(?:machine|default|macdef)\s)", text)
        return "".join(e for e in entries if e.split()[:1] == ["machine"] and mirrors & set(e.split()[1:2]))
    if file.path.name == "credentials.toml":  # `[registry]` is the token with which crates are published.
        return "".join(part for part in re.split(r"(?m)^(?=\[)", text) if part.startswith("[registries"))
    if file.path.parent.name == "mise":
        return "".join(
            part for part in re.split(r"(?m)^(?=\[)", text) if re.match(r"\[(tools|settings)", part)
        )
    if file.path.parent.name == "composer":
        text = _only_repositories(text)
    if file.path.name == "gradle.properties":
        return "".join(_property_for(line, mirrors) for line in text.splitlines(keepends=True))
    if text.lstrip("\ufeff \r\n").startswith("<"):
        return _xml_without_logins(text, mirrors)

    def line_for(found: re.Match[str]) -> str:
        if _OF_A_PROXY.search(found[0]) or re.match(r"(?i)(true|false)\b|.*\$\{", found[1]):
            return found[0]
        host = re.match(r"\s*\"?//([\w.-]+)", found[0])
        is_for_a_mirror = host[1] in mirrors if host else mirrors and not _FOR_PUBLISHING.search(found[0])
        return found[0] if is_for_a_mirror else ""

    text = _SECRET_IN_BUNDLER.sub(line_for, _SECRET_LINE.sub(line_for, text))
    lines = (text if mirrors else _TOKEN_IN_CHANNEL.sub("", text)).splitlines(keepends=True)
    return "".join(
        line if mirrors or _OF_A_PROXY.search(line) else without_url_logins(line) for line in lines
    )


def _only_repositories(text: str) -> str:
    try:
        return json.dumps({"repositories": json.loads(text)["repositories"]}, indent=1)
    except (ValueError, KeyError, TypeError):
        return "{}"


def _property_for(line: str, mirrors: set[str]) -> str:
    """Returns a line of properties with a stand-in for a possible login. A build fails on one that is not set."""
    name = re.match(r"[^=:\s#!]+", line.lstrip())
    if name is None or _OF_A_PROXY.search(line) or (mirrors and not _FOR_PUBLISHING.search(name[0])):
        return line if name else ""
    is_plain = _PLAIN_PROPERTY.match(line.lstrip()) and not re.search(_SECRET, name[0], re.IGNORECASE)
    return without_url_logins(line) if is_plain else f"{name[0]}=hidden\n"


def _xml_without_logins(text: str, mirrors: set[str]) -> str:
    def element_for(found: re.Match[str]) -> str:
        # Maven ties a server's login to a mirror or a repository by its id.
        name = re.search(r"<id>[^<]*</id>", found[0])
        is_for_a_mirror = text.count(name[0]) > 1 if name else found[1].lower() != "apikeys"
        return found[0] if mirrors and is_for_a_mirror else ""

    parts = re.split(
        r"(?s)(<(?:servers|proxies)>.*?</(?:servers|proxies)>)", _SECRET_ELEMENT.sub(element_for, text)
    )
    text = "".join(part if index % 2 else _SECRET_PROPERTY.sub("", part) for index, part in enumerate(parts))
    return text if mirrors else without_url_logins(text)


def _plain_git(text: str, folder: Path) -> str:
    """Returns git's settings with the files that they always include, where people keep their identity."""
    blocks = re.findall(r"(?is)\[include\]([^[]*)", text)
    names = [name.strip('" \r') for block in blocks for name in re.findall(r"(?i)path\s*=(.*)", block)]
    included = (file.text for file in _read(folder / Path(name).expanduser() for name in names))
    lines = "\n".join([text, *included]).splitlines(keepends=True)
    return without_url_logins("".join(filter(_PLAIN_GIT_LINE.match, lines)))


def _named(env: Mapping[str, str]) -> list[Path]:
    files = [value for name, value in env.items() if _NAMES_A_FILE.fullmatch(name)]
    files += re.findall(r"(?:^| )(?:-s|--settings)[ =](\S+)", env.get("MAVEN_ARGS", ""))
    return [Path(file) for file in files if file.startswith("/")]


def _located(names: str, env: Mapping[str, str]) -> list[Path]:
    folders = {short: env.get(variable) or usual for short, (variable, usual) in _FOLDERS.items()}
    parts = (name.partition("/") for name in names.split())
    return [user_path(f"{folders.get(first, first)}/{rest}") for first, _, rest in parts]


def _read(paths: Iterable[Path]) -> Iterator[SettingsFile]:
    for path in paths:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _LARGEST:
                yield SettingsFile(path, os.fsdecode(path.read_bytes()))
