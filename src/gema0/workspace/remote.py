"""Git calls that reach another repository. A URL is only ever an address, and nothing prompts."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gema0.core.errors import InputError
from gema0.core.project import RepoType
from gema0.core.text import clip, one_line, printable
from gema0.workspace.cancelling import with_grace
from gema0.workspace.git import HARMLESS
from gema0.workspace.platform import GIT_NULL
from gema0.workspace.process import ExecEnv

TIMEOUT = 3600
# A signal can leave a ref's lock behind, which then refuses everybody. So a cancelled call gets time to end.
_WRITES_REFS, _GRACE = ("push", "fetch"), 3.0
_HOST = r"(?:\w[\w.+-]*@)?(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_FORMS: dict[RepoType, re.Pattern[str]] = {
    "https": re.compile(rf"https?://{_HOST}(?::\d+)?/\S+", re.IGNORECASE),
    "ssh": re.compile(rf"ssh://{_HOST}(?::\d+)?/[^-\s]\S*|(?![A-Za-z]:){_HOST}:(?!//|[:-])\S+"),
}
_CAUSES = {
    "HOST IDENTIFICATION HAS CHANGED": (
        "The host's key has changed since it was first seen, so someone may be posing as it. "
        "If the change is expected, run `gema0 key forget-host HOST`."
    ),
    "Permission denied (": "The server refused the SSH key. Add its public key to the repository or the account there.",
    "terminal prompts disabled": "There is no such public repository. For a private one, use SSH and a key.",
    "Could not resolve host": "The host was not found. Check the URL.",
    "certificate": "The server's certificate is not trusted. Name its authority's file in GIT_SSL_CAINFO.",
}


def type_of(url: str) -> RepoType:
    if without_login(url) != url:
        raise InputError("The URL holds a login, which would be stored and shown. Use the SSH URL and a key.")
    for kind, form in _FORMS.items():
        if form.fullmatch(url):
            return kind
    if local_path(url).is_absolute():
        return "local"
    raise InputError(
        f'"{one_line(url)}" is not a repository\'s URL. Write it like https://host/name.git or git@host:name.git.'
    )


def local_path(url: str) -> Path:
    return Path(unquote(urlsplit(url).path) if url.startswith("file:///") else url)


def without_login(url: str) -> str:
    """Removes a password or a token from a URL. An SSH user stays, since the address needs it."""
    return re.sub(r"^(https?://)[^/]*@|^([\w+]+://)[^/@]*:[^/@]*@", r"\1\2", url, flags=re.IGNORECASE)


def usual_folder(url: str) -> str:
    return re.split(r"[/:\\]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]


async def call(
    exec_env: ExecEnv,
    kind: RepoType | None,
    args: Sequence[str],
    *,
    anonymous: bool,
    progress: Callable[[str], None] | None = None,
) -> str:
    """Makes a git call to a remote. `anonymous` keeps the logins of the user who runs Gema0 out of it."""
    env = {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GCM_INTERACTIVE": "never",
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": "120",
        "LC_ALL": "C",
    }
    if kind:
        env["GIT_ALLOW_PROTOCOL"] = {"https": "https:http", "ssh": "ssh", "local": "file"}[kind]
    if anonymous:
        env |= {"HOME": "/nonexistent", "GIT_CONFIG_GLOBAL": GIT_NULL, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *HARMLESS, *(["-c", "credential.helper="] if anonymous else []), *args]
    running = exec_env.with_env(env).run(command, timeout=TIMEOUT, on_output=progress)
    done = await (with_grace(running, _GRACE) if args[0] in _WRITES_REFS else running)
    said = "\n".join(
        printable(line.rstrip("\r").rpartition("\r")[2]) for line in done.output.strip().split("\n")
    )
    if done.timed_out:
        raise InputError(f"git {args[0]} did not finish within an hour. Do it by hand, then rescan.")
    if done.exit_code:
        cause = next((text for sign, text in _CAUSES.items() if sign in said), None)
        raise InputError(
            cause or f"git {args[0]} failed. Check the URL and your rights there.\n{clip(said, 1000)}"
        )
    return said
