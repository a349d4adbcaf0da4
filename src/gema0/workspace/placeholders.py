"""Stand-ins for the user's secrets, for a trial that must show whether a variable or a file matters."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from gema0.workspace import credentials, environment, local_secrets

# Places in the home folder that hold little else than logins, often in a form that cannot be recognised.
_LOGIN_STORES = """.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pgpass .my.cnf .pypirc .vault-token
.password-store .pki .terraform.d .fly .pulumi .oci .mozilla .claude .claude.json .codex .gemini .cursor .copilot .qwen
.factory .kiro .pi .vibe .config/goose .local/share/amp
.config/gh .config/glab-cli .config/gcloud .config/op .config/sops .config/rclone .config/google-chrome .config/chromium
.local/share/keyrings .local/share/opencode .bash_history .zsh_history Library/Keychains"""
_LOGIN_FOLDERS = tuple(f"{name}/" for name in _LOGIN_STORES.split())
_MOST_NAMES, _DEEPEST = 200, 3


def is_login_store(path: Path) -> bool:
    return f"{path.as_posix()}/".removeprefix(f"{Path.home().as_posix()}/").startswith(_LOGIN_FOLDERS)


def variable(name: str) -> str:
    """Returns the value of a variable without its secret. A URL keeps all but its login."""
    value = os.environ[name]
    if credentials.URL_LOGIN.search(value) or re.fullmatch(r"[\w+]+://[^?]*", value):
        rest = re.sub(r"(?<=/)[\w-]{20,}(?=/|$)", "placeholder", value)  # As a webhook's address has it.
        return re.sub(r"(?<=://)([^/:@\s]*:)?[^/\s]+@", r"\1placeholder@", rest)
    is_secret = environment.looks_secret(name) or any(credentials.secret_settings([(name, value or "/")]))
    is_opaque = credentials.is_distinctive(value) and re.fullmatch(r"[\w+=-]{20,}", value)
    in_store = any(is_login_store(Path(part)) for part in value.split(os.pathsep) if Path(part).is_absolute())
    has_secret = any(credentials.tokens(value)) or re.search(r"(?i)(password|pwd|token|key)=", value)
    return "placeholder" if is_secret or is_opaque or in_store or has_secret else value


def files(path: Path, *, public: Collection[str] = ()) -> Iterator[tuple[Path, bytes]]:
    """Yields the files at or near the top of a path that hold secrets, each with stand-ins for those not `public`."""
    for file in local_secrets.small_files(_settings_in(path)):
        with suppress(OSError):
            secrets = sorted(local_secrets.secrets_in(file) - set(public), key=len, reverse=True)
            content = file.read_bytes() if secrets else b""
            for secret in map(str.encode, secrets):
                # Of the same length and alphabet, so that a key is still accepted as one.
                content = content.replace(secret, re.sub(rb"[A-Za-z0-9]", b"a", secret))
            if secrets or is_login_store(file):
                yield file, content


def _settings_in(path: Path) -> Iterator[Path]:
    """Yields the files that may hold settings, from the top down. Outside a dot folder, they must be named so."""
    found = [path]
    for each in found:
        with suppress(OSError):
            if each.is_dir():
                is_near = len(each.parts) - len(path.parts) < _DEEPEST and (
                    each == path or not each.is_symlink()
                )
                if is_near and (room := _MOST_NAMES - len(found)):
                    # Names sort many times faster than paths.
                    found += [each / name for name in sorted(os.listdir(each))[:room]]  # noqa: PTH208
            elif (
                each == path
                or local_secrets.is_login_file(each.name)
                or is_login_store(each)
                or ("/." in path.as_posix() and local_secrets.looks_like_settings(each.name))
            ):
                yield each
