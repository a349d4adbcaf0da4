"""Which variables an agent or a check inherits. Anything not named here may be a secret."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from gema0.core.masking import Masker
from gema0.workspace.credentials import without_url_logins

_ORDINARY = re.compile(
    r"""PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TERM|TMPDIR|CI|NO_COLOR|XDG_\w+_(HOME|DIRS)
    |(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT|GIT_SSL_CAINFO
    |VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHON(PATH|UTF8|IOENCODING|HASHSEED|USERBASE)
    |NODE_(PATH|ENV)|NVM_(DIR|BIN)|VOLTA_HOME|PNPM_HOME|ASDF_(DATA_)?DIR
    |GO(PATH|ROOT|FLAGS|MODCACHE|TOOLCHAIN|PRIVATE)|CGO_ENABLED|(CARGO|RUSTUP|JAVA|GEM)_HOME|DOTNET_ROOT
    |CC|CXX|(C|CXX|CPP|LD)FLAGS|PKG_CONFIG_PATH|(DY)?LD_LIBRARY_PATH|SDKROOT|DEVELOPER_DIR
    |SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|TEMP|TMP|USERPROFILE|USERNAME|(LOCAL)?APPDATA
    |PROGRAM(DATA|W6432|FILES(\(X86\))?)|HOME(DRIVE|PATH)|OS|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS
    |PSMODULEPATH|MACOSX_DEPLOYMENT_TARGET|HOMEBREW_PREFIX|DYLD_FALLBACK_LIBRARY_PATH|(C|LIBRARY_)PATH
    |RUSTUP_TOOLCHAIN|RUSTFLAGS|(GRADLE_USER|MAVEN|M2|ANDROID)_HOME|ANDROID_SDK_ROOT|SDKMAN_DIR|BUN_INSTALL
    |MISE_(DATA|CONFIG)_DIR|RBENV_(ROOT|VERSION)|GEM_PATH|PLAYWRIGHT_BROWSERS_PATH|NIX_SSL_CERT_FILE
    |(ASDF|MISE)_\w+_VERSION|MISE_ENV|(NOD|GO|J)ENV_(ROOT|VERSION)|FNM_DIR|UV_PYTHON""",
    re.VERBOSE | re.IGNORECASE,
)
# Where packages come from. Settings that say where they are installed would lead out of the tree.
_PACKAGE_SOURCES = re.compile(
    r"""PIP_((EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|PROXY|CLIENT_CERT|CONFIG_FILE|CONSTRAINT
        |(DEFAULT_)?TIMEOUT|RETRIES|DISABLE_PIP_VERSION_CHECK)
    |UV_((EXTRA_)?INDEX_URL|(DEFAULT_|NO_)?INDEX|INDEX_STRATEGY|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS
        |OFFLINE|CONFIG_FILE|HTTP_\w+|EXCLUDE_NEWER|PYTHON_(INSTALL_(MIRROR|DIR)|DOWNLOADS|PREFERENCE))
    |POETRY_(REPOSITORIES_\w+_URL|CERTIFICATES_\w+|PYPI_MIRROR_URL)|PDM_PYPI_URL|PIPENV_PYPI_MIRROR
    |CONDA_CHANNEL(S|_ALIAS)|CONDARC|HF_ENDPOINT
    |P?NPM_CONFIG_((@[\w.-]+:)?REGISTRY|(USER|GLOBAL)CONFIG|CA(FILE)?|STRICT.SSL|(HTTPS.|NO)?PROXY|DISTURL
        |(PREFER.)?OFFLINE|STORE.DIR|\w+_MIRROR)
    |YARN_(REGISTRY|NPM_REGISTRY_SERVER|HTTPS?_(PROXY|CA_FILE_PATH))|(COREPACK_NPM|BUN_CONFIG)_REGISTRY
    |COREPACK_HOME|(NODEJS_ORG|ELECTRON|CYPRESS_DOWNLOAD)_MIRROR|PLAYWRIGHT_DOWNLOAD_HOST
    |GO((NO)?PROXY|(NO)?SUMDB|INSECURE|ENV)
    |CARGO_(REGISTRIES_\w+_(INDEX|PROTOCOL)|REGISTRY_DEFAULT|NET_\w+|HTTP_\w+)|RUSTUP_(DIST_SERVER|UPDATE_ROOT)
    |MAVEN_(OPTS|ARGS)|MVNW_REPOURL|GRADLE_OPTS|JAVA_TOOL_OPTIONS|BUNDLE_MIRROR__\w+""",
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|DATABASE_URL", re.IGNORECASE
)
_OF_THE_SHELL = {"_", "PWD", "OLDPWD", "SHLVL", "PYTEST_CURRENT_TEST"}
_stored_secrets: set[str] = set()
_from_files: set[str] = set()
# A password in a URL, a token in place of its user, or a password among a JVM's options.
_EMBEDDED_SECRET = re.compile(r"://[^/:@\s]*:([^/@\s]+)@|https?://([^/:@\s]{16,})@|-D\S*[pP]assword=(\S+)")


def inherited(pass_env: Iterable[str] = ()) -> dict[str, str]:
    """Ordinary variables, and those in `pass_env` (names or globs). Never Gema0's own."""
    patterns = list(pass_env)
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("GEMA0_")
        and (_is_ordinary(name) or any(fnmatchcase(name, pattern) for pattern in patterns))
    }


def package_sources(env: Mapping[str, str]) -> list[str]:
    return [value for name, value in env.items() if _PACKAGE_SOURCES.fullmatch(name)]


def without_mirror_logins(env: Mapping[str, str], pass_env: Iterable[str] = ()) -> dict[str, str]:
    """Takes mirrors' logins out of the variables, except from a proxy's and from those in `pass_env`."""
    patterns = [*pass_env, "*_PROXY", "*_proxy"]
    return {
        name: without_url_logins(value)
        if _PACKAGE_SOURCES.fullmatch(name) and not any(fnmatchcase(name, pattern) for pattern in patterns)
        else value
        for name, value in env.items()
    }


def withheld(pass_env: Iterable[str] = ()) -> list[str]:
    """The names of the user's variables that a check does not get, but could."""
    left_out = os.environ.keys() - inherited(pass_env).keys() - _OF_THE_SHELL
    return sorted(name for name in left_out if not name.upper().startswith("GEMA0_"))


def _is_ordinary(name: str) -> bool:
    return bool(_ORDINARY.fullmatch(name) or _PACKAGE_SOURCES.fullmatch(name))


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _EMBEDDED_SECRET.search(os.environ.get(name, "")))


def secret_values() -> list[str]:
    """Values in this process's environment or in the vault that must not reach a log or a prompt."""
    named = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    embedded = ["".join(found) for value in os.environ.values() for found in _EMBEDDED_SECRET.findall(value)]
    return [value for value in named if not value.startswith("/")] + embedded + list(_stored_secrets)


def secrets_from_files() -> set[str]:
    """Returns the values that the user's files hold as passwords, however short or plain they are."""
    return set(_from_files)


def keep_secret(values: Iterable[str]) -> None:
    _stored_secrets.update(values)


def keep_out_of_commits(values: Iterable[str]) -> None:
    _from_files.update(values)


def live_masker() -> Masker:
    """Returns a masker that also masks the secrets which this process learns later."""
    return Masker(secret_values(), later=_stored_secrets)
