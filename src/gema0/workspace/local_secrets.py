"""Learns the secrets in the user's own files, so that they are masked in output and kept out of commits.

That happens before any command runs, and in every process: a secret is known because the user's file holds it, not
because this process has seen it used.
"""

import base64
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote
from weakref import WeakKeyDictionary

from gema0.workspace import credentials, environment
from gema0.workspace.files import text_or_empty
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.sandbox import tool_settings

_SETTINGS_FILE = re.compile(
    r"(?i)\.(json|ya?ml|toml|ini|cfg|conf|properties|txt|key|pem|tfvars|xml)$|^\.?[^.]*$|secret|credential|settings|config"
)
_SECRET_FILE = re.compile(
    r"(?i)(secrets?|credentials?)[^/.]*(\.(json|ya?ml|toml|ini|txt|env|xml|properties))?$"
    r"|\.(pem|key|p12|pfx|tfvars)$|(^|/)id_(rsa|ed25519|ecdsa)$"
)
_GENERATED = re.compile(
    r"node_modules|site-packages|\.egg-info|version_*\.py|cache_*$|^(target|dist|build|vendor|\.(gradle|git|gema0|tox))$"
)
_PASSWORD_NAME = re.compile(
    r"(?i)passw(or)?d|passphrase|secret|token|(?<![a-z])(pass|pwd|pw|auth)(?![a-z])|(pass|pwd)$|(api|access|private)_?key"
)
# Passwords that people type where secrecy does not matter.
_STOCK_PASSWORD = re.compile(
    r"(?i)(my|test|dev|local|demo|super|top|not)?[-_]?"
    r"(pass(word)?|secret([-_]?key)?|token|postgres(ql)?|mysql|mariadb|mongo|admin|guest|root|minioadmin|default"
    r"|test(ing)?|development|false|undefined|disabled|enabled|required)?\d{0,6}"
)
_LOGIN_IN_GIT = re.compile(
    r"://(?:[^/:@\s]*:([^/@\s]+)|([^/:@\s]{16,}))@|(?i:authorization: *\w+ +([\w+/=.-]+))"
)
_LARGEST_SETTINGS, _MOST_FILES, _MOST_VALUES, _SHORTEST_PASSWORD = 256 * 1024, 500, 500, 6


@dataclass
class _Checkout:
    ignored: list[str]
    secret_files: list[str]
    # For each short password, whether the project's committed files hold it too.
    is_committed: dict[str, bool] = field(default_factory=dict)


_checkouts: WeakKeyDictionary[PrivateGitDir, _Checkout] = WeakKeyDictionary()


async def learn(private_git: PrivateGitDir, given: Iterable[Path] = ()) -> None:
    """Reads the checkout's ignored logins, its remotes, the mirrors' logins, and the files or folders in `given`."""
    repo, checkout = private_git.repo, await _checkout(private_git)
    files = {*small_files(given), *small_files(repo.root / path for path in checkout.secret_files)}
    found = [pair for file in files for pair in _in_file(file)]
    found += [("password", value) for value in _in_git_settings(repo.git_dir)]
    found += [
        ("login", value) for value in tool_settings.logins(os.environ) if credentials.is_distinctive(value)
    ]
    sure = {value for _, value in found if credentials.is_distinctive(value)}
    short = {value for name, value in found if value not in sure and _may_be_a_password(name, value)}
    environment.keep_out_of_commits(_spellings(sure | short))
    # A password that is also the project's name would shred the logs.
    if unknown := sorted(short - checkout.is_committed.keys()):
        checkout.is_committed |= {value: bool(await committed_in(private_git, value)) for value in unknown}
    environment.keep_secret(_spellings(sure | {value for value in short if not checkout.is_committed[value]}))
    environment.keep_secret(_spellings(v for _, v in found if len(v) >= 8 and not v.isalpha()))


def learn_remotes(git_dir: Path) -> None:
    """Learns the logins in a repository's git settings, so that they are masked."""
    environment.keep_secret(
        _spellings(v for v in _in_git_settings(git_dir) if len(v) >= 8 and not v.isalpha())
    )


def learn_login(file: Path) -> None:
    """Learns the tokens in an agent's own login file, so that they are masked."""
    values = {
        value
        for each in small_files([file])
        for _, value in _in_file(each)
        if credentials.is_distinctive(value)
    }
    environment.keep_secret(_spellings(values))


def in_files(paths: Iterable[Path]) -> set[str]:
    """All that may be secret in these files and folders, as written and as test runners escape it."""
    return _spellings(value for file in small_files(paths) for _, value in _in_file(file))


def secrets_in(file: Path) -> set[str]:
    """The values in a file that are tokens or passwords, as they are written there."""
    found = _in_file(file)
    return {v for name, v in found if credentials.is_distinctive(v) or _may_be_a_password(name, v)}


async def committed_in(private_git: PrivateGitDir, value: str) -> set[str]:
    """The files of the user's HEAD that hold this text."""
    # A partial clone would fetch every file that it lacks.
    query = ("grep", "-z", "-l", "-F", "-f", "-", *([] if private_git.is_partial else ["HEAD"]), "--")
    found = await private_git.repo.git(*query, stdin=value.encode(errors="replace"), ok=(0, 1, 128))
    return {path.removeprefix("HEAD:") for path in found.split("\0")[:-1]}


async def secret_files(private_git: PrivateGitDir) -> list[str]:
    """The checkout's ignored files that hold logins, by their names or by what they set."""
    root, checkout = private_git.repo.root, await _checkout(private_git)
    others = small_files(root / path for path in checkout.ignored if looks_like_settings(Path(path).name))
    with_a_password = (file for file in others if any(_may_be_a_password(*pair) for pair in _in_file(file)))
    return sorted({*checkout.secret_files, *(file.relative_to(root).as_posix() for file in with_a_password)})


def small_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yields the files to search for secrets: each named file, and in a folder those that look like settings."""
    for path in paths:
        with suppress(OSError):
            if _GENERATED.search(path.name) or (path / "pyvenv.cfg").exists():
                continue
            inside = (file for file in _files_under(path) if looks_like_settings(file.name))
            for file in inside if path.is_dir() else [path]:
                if file.is_file() and file.stat().st_size <= _LARGEST_SETTINGS:
                    yield file


def is_login_file(path: str) -> bool:
    """True for a name under which people keep secrets. If git tracks such a file, it is a sample."""
    return any(each.search(path) for each in (credentials.ENV_FILE, credentials.LOGIN_FILE, _SECRET_FILE))


async def _checkout(private_git: PrivateGitDir) -> _Checkout:
    if private_git not in _checkouts:
        root, ignored = private_git.repo.root, await private_git.repo.ignored_paths()
        # Git names a folder that is ignored as a whole, and not its files.
        inside = small_files(folder for path in ignored if (folder := root / path).is_dir())
        paths = [*ignored, *(file.relative_to(root).as_posix() for file in inside)]
        _checkouts[private_git] = _Checkout(ignored, [path for path in paths if is_login_file(path)])
    return _checkouts[private_git]


def _in_file(file: Path) -> list[tuple[str, str]]:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return []
    if "\0" in text:
        return []
    settings = credentials.settings(file.name, text)
    found = [*credentials.secret_settings(settings), *credentials.tokens(text)]
    in_urls = credentials.URL_PASSWORD.findall(text)
    found += [("password", form) for value in in_urls for form in (value, unquote(value))]
    found += [("password", value) for value in re.findall(r"(?i)<[\w.-]*password>([^<]+)<", text)]
    if credentials.LOGIN_FILE.search(file.name):
        found += [("password", value) for value in re.findall(r"\bpassword[ \t]+([^\s=:]\S*)", text)]
    if "PRIVATE KEY" in text:
        found += [("key", line) for line in re.findall(r"[A-Za-z0-9+/]{40,}", text.replace("\\n", "\n"))]
    is_one_word = len(text.split()) == 1 and not settings
    if is_one_word and credentials.SECRET_NAME.search(f"{file.parent.name}/{file.name}"):
        found.append(("password", text.strip()))
    return found if len(found) <= _MOST_VALUES else []  # More are the keys of a data set.


def _in_git_settings(git_dir: Path) -> Iterator[str]:
    for file in (git_dir / "config", Path.home() / ".gitconfig"):
        yield from map("".join, _LOGIN_IN_GIT.findall(text_or_empty(file)))


def _may_be_a_password(name: str, value: str) -> bool:
    is_other = re.search(r"\n|://", value)
    is_stock = _STOCK_PASSWORD.fullmatch(value) or credentials.PLACEHOLDER.search(value)
    return (
        len(value) >= _SHORTEST_PASSWORD and bool(_PASSWORD_NAME.search(name)) and not (is_other or is_stock)
    )


def looks_like_settings(name: str) -> bool:
    return bool(credentials.ENV_FILE.search(name) or _SETTINGS_FILE.search(name))


def _files_under(folder: Path) -> Iterator[Path]:
    def walk() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not _GENERATED.search(name))
            yield from (Path(parent, name) for name in sorted(names))

    return itertools.islice(walk(), _MOST_FILES)


def _spellings(values: Iterable[str]) -> set[str]:
    found = set()
    for value in values:
        raw = value.encode(errors="replace")
        found |= {value, value.encode("unicode_escape").decode(), repr(raw)[2:-1], json.dumps(value)[1:-1]}
        found |= {quote(raw, ""), quote_plus(raw)}
        found.add(value.replace(" ", "_"))  # As Go spells a test's name.
        # In Base64 it has three forms, by where it begins in a group of three bytes.
        groups = (raw[skip : skip + (len(raw) - skip) // 3 * 3] for skip in range(3) if len(raw) >= 12)
        found |= {base64.b64encode(group).decode() for group in groups}
    return found
