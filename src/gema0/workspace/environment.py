"""Which variables an agent or a check inherits. Anything not named here may be a secret."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_ORDINARY = re.compile(
    r"""PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TERM|TMPDIR|CI|NO_COLOR|XDG_\w+_(HOME|DIRS)
    |(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT|GIT_SSL_CAINFO
    |VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(PATH|UTF8|IOENCODING|HASHSEED|USERBASE)
    |NODE_(PATH|ENV)|NVM_(DIR|BIN)|VOLTA_HOME|PNPM_HOME|ASDF_(DATA_)?DIR
    |GO(PATH|ROOT|FLAGS|MODCACHE|TOOLCHAIN|PRIVATE)|CGO_ENABLED|(CARGO|RUSTUP|JAVA|GEM)_HOME|DOTNET_ROOT
    |CC|CXX|(C|CXX|CPP|LD)FLAGS|PKG_CONFIG_PATH|(DY)?LD_LIBRARY_PATH|SDKROOT|DEVELOPER_DIR
    |SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|TEMP|TMP|USERPROFILE|USERNAME|(LOCAL)?APPDATA
    |PROGRAM(DATA|FILES)""",
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|DATABASE_URL", re.IGNORECASE
)
_stored_secrets: set[str] = set()
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


def inherited(pass_env: Iterable[str] = ()) -> dict[str, str]:
    """Ordinary variables, and those in `pass_env` (names or globs). Never Gema0's own."""
    patterns = list(pass_env)
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("GEMA0_")
        and (_ORDINARY.fullmatch(name) or any(fnmatchcase(name, pattern) for pattern in patterns))
    }


def secret_values() -> list[str]:
    """Values in this process's environment or in the vault that must not reach a log or a prompt."""
    named = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    in_urls = [found for value in os.environ.values() for found in _URL_PASSWORD.findall(value)]
    return [value for value in named if not value.startswith("/")] + in_urls + list(_stored_secrets)


def keep_secret(values: Iterable[str]) -> None:
    _stored_secrets.update(values)
